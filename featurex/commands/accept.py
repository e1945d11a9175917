"""The `accept` command, which clears the flags of inputs."""

import logging

from featurex.commands.choosing import chosen_names
from featurex.commands.settings import AcceptSettings
from featurex.errors import InputError, counted
from featurex.workspace.opening import Workspace

log = logging.getLogger("featurex")


def accept(workspace: Workspace, settings: AcceptSettings) -> None:
    with workspace.locked() as (folder, stored):
        snapshot, done = workspace.refresh(folder, stored), set()
        for name in chosen_names(snapshot, settings).names:
            named = snapshot.named(name) or snapshot.of_subject(snapshot.subject_called(name))
            if not named:
                raise InputError(f"{name} has a row in the table but no file, so there is nothing to accept.")
            if not settings.undo and all(each.row["status"] == "failed" or each.entry.gone for each in named):
                raise InputError(f"{name} is not used, so it cannot be accepted. {named[0].row['reason']}")
            for each in named:
                if settings.undo:
                    folder.decisions.withdraw_acceptance(each.entry.digests)
                elif not each.entry.gone:
                    folder.decisions.accept(each.entry, snapshot.indexes[each.kind].points_of(each.entry))
                done.add((each.kind, each.entry.id))
        workspace.refresh(folder, snapshot.subjects)
    verb = "no longer accepted" if settings.undo else "accepted"
    log.info("%s %s. `featurex update` runs the analyses again.", counted(len(done), "input"), verb)
