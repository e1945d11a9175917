"""What a study has to tell or ask about the user's decisions and its missing inputs."""

from featurex.errors import counted, listing
from featurex.inputs.snapshot import Snapshot
from featurex.store.corrections import FOLDER, Corrections


def open_questions(snapshot: Snapshot) -> list[str]:
    """Return a question on the files that an exclusion may or may not cover, if there are any."""
    rows = (row for roster in snapshot.rosters.values() for row in roster.rows)
    if not (ids := [row["id"] for row in rows if row["review"] == "undecided"]):
        return []
    return [
        f"These inputs have the name or the look of one that you excluded, but other content: {listing(ids, 12)}. "
        "They stay out until you decide. To keep one out, give its id to `featurex exclude`. To use it, add `undo`."
    ]


def stray_decisions(snapshot: Snapshot) -> list[str]:
    """Return a sentence each on the corrections, exclusions and erasures that fit no input that is in use."""
    folder, notices = snapshot.folder, []
    digests = {digest for each in snapshot.inputs if not each.entry.gone for digest in each.entry.digests}
    photos = folder.state.inputs.get("photos")
    if corrections := Corrections.load(folder.path).unmatched(
        digests, photos.point_scheme.name if photos and photos.scheme else None
    ):
        names = listing(f"{id} ({FOLDER}/{file})" for file, id in corrections.items())
        notices.append(
            f"The corrected landmarks of {names} fit no photo or scan now: it was edited or removed, or has another "
            "template. They are kept, and apply again if it comes back."
        )
    inputs = (each for each in folder.decisions.exclusions if each.name and not each.of_subject)
    if names := listing(each.name for each in inputs if digests.isdisjoint(each.digests)):
        notices.append(
            f"What was excluded as {names} is not among the files now, and stays out if it comes back."
        )
    by_name = folder.decisions.of_subjects(each.subject for each in snapshot.inputs)
    if names := listing(sorted(owner for owner, each in by_name.items() if each.erased)):
        notices.append(
            f"Some files now have the names of erased subjects: {names}. These files are not used. If they show the "
            "erased subjects, erase those subjects again, which removes these pictures too."
        )
    return notices


def kept_records(snapshot: Snapshot) -> list[str]:
    """Return a sentence for each kind of input that has records whose files are gone."""
    return [
        f"The study keeps {counted(len(index.missing), 'record')} of {kind} that were deleted or replaced: "
        f"{listing((entry.name for entry in index.missing), 12)}. `featurex forget` deletes those that you name."
        for kind, index in snapshot.indexes.items()
        if index.missing
    ]
