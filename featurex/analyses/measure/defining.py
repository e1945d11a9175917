"""Giving a study a table of the lab's own measures."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from featurex.analyses import standardising
from featurex.analyses.measure.settings import MeasureSettings
from featurex.analyses.own_measures import Measurer
from featurex.errors import InputError
from featurex.inputs.snapshot import Snapshot
from featurex.tracking.own_measures import read_own_measures

log = logging.getLogger("featurex")


@contextmanager
def defining(snapshot: Snapshot, settings: MeasureSettings) -> Iterator[None]:
    """Store the table of `own_measures` in the study, unless the table or the command is refused."""
    if settings.own_measures is None:
        yield
        return
    kind, state = snapshot.shape_kind(settings.source), snapshot.folder.state
    table, before = read_own_measures(settings.own_measures), state.own_measures
    for name in (definition.name for definition in table.definitions):
        if (subjects := snapshot.joined.table) and subjects.find(name):
            raise InputError(
                f"{table.file} defines {name!r}, which is also a column of {subjects.source}. Rename one of them."
            )
    Measurer(standardising.for_analysis(snapshot.sample(kind), settings.as_photographed), table).all()
    state.own_measures = before | {kind: table}
    try:
        yield
    except InputError:
        state.own_measures = before
        raise
    finally:
        snapshot.folder.save()
    if kind in before and before[kind].file != table.file:
        log.warning("%s takes the place of %s in this study.", table.file, before[kind].file)
