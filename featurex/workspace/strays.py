"""The user's decisions that fit no input now. They are kept, in case it comes back."""

from featurex.errors import listing
from featurex.inputs.following import excluded_as_subject
from featurex.inputs.snapshot import Snapshot
from featurex.store.corrections import FOLDER, Corrections


def stray_decisions(snapshot: Snapshot) -> list[str]:
    """A sentence each on the corrections, the exclusions and the erasures, if there are such."""
    folder, notices = snapshot.folder, []
    digests = {
        digest for index in snapshot.indexes.values() for entry in index.entries for digest in entry.digests
    }
    photos = folder.state.inputs.get("photos")
    if corrections := Corrections.load(folder.path).unmatched(
        digests, photos.point_scheme.name if photos and photos.scheme else None
    ):
        names = listing(f"{id} ({FOLDER}/{file})" for file, id in corrections.items())
        notices.append(
            f"The corrected landmarks of {names} fit no photo now: it was edited or removed, or has another "
            "template. They are kept, and apply again if it comes back."
        )
    inputs = (each for each in folder.decisions.exclusions if not each.of_subject)
    if names := listing(each.name for each in inputs if digests.isdisjoint(each.digests)):
        notices.append(
            f"What was excluded as {names} is no longer in the study, and stays out if it comes back. Any other "
            "file of that name is used."
        )
    owners = (row["subject"] for roster in snapshot.rosters.values() for row in roster.rows)
    by_name = excluded_as_subject(folder.decisions, owners)
    if names := listing(sorted(owner for owner, each in by_name.items() if each.erased)):
        notices.append(
            f"`id_pattern` now gives files to erased subjects: {names}. They are not used. If they are theirs, "
            "erase those subjects again, which removes their pictures too."
        )
    return notices
