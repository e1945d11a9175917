"""The choice of inputs or subjects for `accept` and `exclude`, by name or by a condition."""

import logging
from typing import NamedTuple

from featurex.analyses.choice import Choice
from featurex.analyses.comparisons import UNKNOWN
from featurex.analyses.runs import track_results
from featurex.analyses.variables import Variables
from featurex.commands.settings import AcceptSettings, ExcludeSettings
from featurex.errors import InputError, counted, listing
from featurex.inputs.roster import KEPT_OUT
from featurex.inputs.snapshot import Snapshot

log = logging.getLogger("featurex")


class Chosen(NamedTuple):
    names: list[str]  # as a user would type them
    are_subjects: bool


def chosen_names(snapshot: Snapshot, settings: AcceptSettings | ExcludeSettings) -> Chosen:
    """Return the names that were given, or the names of the inputs or subjects that meet the condition.

    A condition that reads only variables of subjects excludes whole subjects. Inputs to which the command does
    not apply are passed over, such as a failed photo for `accept`.
    """
    is_excluding = isinstance(settings, ExcludeSettings)
    as_subjects = isinstance(settings, ExcludeSettings) and settings.subject
    if not settings.where:
        return Chosen(list(settings.ids), as_subjects)
    choice = Choice(Variables(track_results(snapshot), None), settings.where)
    kinds = choice.kinds or list(snapshot.rosters)
    if isinstance(settings, ExcludeSettings) and settings.erase and choice.kinds and not as_subjects:
        raise InputError(
            f"`where` chooses single {kinds[0]}, but `erase` removes all that the study has of their "
            "subjects. Give `subject` too if you want to erase those subjects completely."
        )
    rows = [row for kind in kinds for row in choice.rows(kind)]
    if lacking := [row["id"] for kind in kinds for row in choice.rows(kind, UNKNOWN)]:
        log.warning(
            "These inputs were not chosen, since a value that `where` needs is missing: %s.", listing(lacking)
        )
    if settings.undo:
        rows = [row for row in rows if row["review"] in (KEPT_OUT if is_excluding else ("accepted",))]
    elif not is_excluding:
        rows = [row for row in rows if row["status"] != "failed"]
    log.info("`where` chose %s.", counted(len(rows), "input"))
    if is_excluding and (as_subjects or not choice.kinds):
        return Chosen(sorted({row["subject"] for row in rows}), True)
    # A photo and a scan may have the same id.
    return Chosen([row["id" if len(snapshot.named(row["id"])) == 1 else "file"] for row in rows], False)
