"""`featurex accept`."""

import logging

from featurex.commands.choosing import chosen_names
from featurex.commands.settings import AcceptSettings
from featurex.errors import InputError, counted
from featurex.inputs.subjects.matching import loose
from featurex.workspace.opening import Workspace

log = logging.getLogger("featurex")


def accept(workspace: Workspace, settings: AcceptSettings) -> None:
    with workspace.locked() as (folder, stored):
        snapshot = workspace.refresh(folder, stored)
        inputs = [
            pair
            for kind, index in snapshot.indexes.items()
            for pair in zip(index.entries, snapshot.rosters[kind].rows, strict=True)
        ]
        digests: set[tuple[str, ...]] = set()  # A photo and a scan may have one id.
        for name in chosen_names(snapshot, settings).names:
            named = [(entry, row) for entry, row in inputs if name in (entry.id, entry.file)]
            named = named or [(entry, row) for entry, row in inputs if name == row["subject"]]
            # macOS spells an accent otherwise than a keyboard does, and Excel drops leading zeros.
            alike = [(entry, row) for entry, row in inputs if loose(name) == loose(row["subject"])]
            if not named and len({row["subject"] for _, row in alike}) == 1:
                named = alike
            if not named:
                raise InputError(
                    f"{folder.path} has no input or subject {name!r}. Give ids as in photos.csv."
                )
            if not settings.undo and all(row["status"] == "failed" for _, row in named):
                raise InputError(f"{name} has failed, so it cannot be accepted. {named[0][1]['reason']}")
            digests |= {tuple(entry.digests) for entry, _ in named}
        folder.decisions.accept([digest for each in digests for digest in each], not settings.undo)
        workspace.refresh(folder, snapshot.subjects)
    verb = "no longer accepted" if settings.undo else "accepted"
    log.info("%s %s. `featurex update` runs the analyses again.", counted(len(digests), "input"), verb)
