"""Where a command may write: not among a study's inputs, and not over its own files."""

from collections.abc import Iterable
from pathlib import Path

from featurex.errors import InputError
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.photos.templates import COPY
from featurex.inputs.registry import KINDS
from featurex.inputs.snapshot import Snapshot
from featurex.store.outputs import check_not_input, is_within
from featurex.store.results import EARLIER, MANIFEST, PENDING, RECEIVED, Manifest
from featurex.workspace.pages import PAGES

# At the top of a study, besides the results.
# fmt: off
OWN_FILES = (
    "study.json", "subjects.json", "review.json", "atlas.ply", COPY, "arrays", "corrections", "faces", "crops", "parts",
    "fits", "minutiae", *PAGES,
)
# fmt: on


def check_output(snapshot: Snapshot, path: Path, other_inputs: Iterable[object] = ()) -> None:
    """Raise InputError for an output path that is among the study's inputs or its own files."""
    folder = snapshot.folder
    inputs = [*other_inputs, *(each.file for each in snapshot.subjects.tables)]
    inputs += [each.file for each in folder.state.own_measures.values()]
    for kind, collection in folder.state.inputs.items():
        inputs += [collection.settings.get(name) for name in ("atlas", "atlas_landmarks", "dlib_model")]
        inputs.append(PhotoSettings.from_json(collection.settings).model)
        inputs += KINDS[kind].described_in(collection)
        for source in collection.sources:
            inputs += collection.points_for(source)
            # A table beside photos or scans is no input.
            if not (KINDS[kind].has_records and path.suffix.lower() in (".csv", ".xlsx")):
                inputs.append(source.path)
    if is_within(path, folder.path):
        # A study may lie inside its own source, which then does not see it.
        inputs = [
            each for each in inputs if not (isinstance(each, str) and is_within(folder.path, Path(each)))
        ]
    check_not_input(path, inputs)
    own = [*OWN_FILES, EARLIER, PENDING, RECEIVED]
    for name in folder.state.runs:
        manifest = Manifest.load(folder / name)
        own += [f"{name}/{file}" for file in (MANIFEST, *(manifest.checksums if manifest else ()))]
    if is_within(folder.path, path) or any(is_within(path, folder / name) for name in own):
        raise InputError(f"{path} is among the study's own files, or holds them. Write to another place.")
