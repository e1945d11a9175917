"""Adding deep features to the records of photos, when a command first asks for them.

They are part of the record, so they are erased with it, and are dropped when new points make it anew.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from featurex.descriptors.dinov2 import load_network
from featurex.errors import InputError
from featurex.faces.alignment import aligned_from
from featurex.faces.deep import DEEP_FEATURES, deep_features
from featurex.formats.files import read_bytes
from featurex.inputs.photos.settings import PhotoSettings
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.schemes import Scheme
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index
from featurex.store.records import read_record, write_record

# Raise it when the same aligned face would give other values. Stored ones are then computed again.
REVISION = 1
# Fewer photos than this do not repay starting processes.
_LEAST_PARALLEL = 40


def lacking_deep(entry: Entry, names: Iterable[str]) -> list[str]:
    """List the deep features among these names that a photo's record does not hold."""
    held = entry.facts.get("deep", {})
    return [name for name in names if name in DEEP_FEATURES and held.get(name) != REVISION]


def store_deep_features(
    folder: Folder, ids: Iterable[str], names: Sequence[str], model: Path | None, workers: Workers
) -> None:
    """Give these photos the deep features among `names`. The study must be locked.

    `model` is the folder of the weights, which are not needed if every record has its features.
    """
    index, wanted = folder.index("photos") or Index([], {}), set(ids)
    if not (lacking := [entry for entry in index.made if entry.id in wanted and lacking_deep(entry, names)]):
        return
    load_network(model)  # Otherwise every process would download it.
    collection = folder.state.inputs["photos"]
    pupil_distance = PhotoSettings.from_json(collection.settings).pupil_distance
    add = _Adder(folder.path.resolve(), collection.point_scheme, pupil_distance, names, model)
    done = {entry.id: entry for entry in workers.map(add, lacking, "Deep features", _LEAST_PARALLEL)}
    folder.save_index(
        "photos", replace(index, entries=[done.get(entry.id, entry) for entry in index.entries])
    )


@dataclass(frozen=True)
class _Adder:
    study: Path
    scheme: Scheme
    pupil_distance: int
    names: Sequence[str]
    model: Path | None

    def __call__(self, entry: Entry) -> Entry:
        """Complete one record, and return its new entry."""
        saved, arrays = read_record(self.study / entry.record)
        if saved is None:
            raise InputError(f"{self.study / entry.record} was damaged or missing. Run `featurex update`.")
        # A command that was interrupted has left the record ahead of the index.
        if names := lacking_deep(saved, self.names):
            try:
                picture = read_bytes(self.study / entry.outputs[0])
                face = aligned_from(picture, arrays["landmarks"], self.scheme, self.pupil_distance)
            except InputError as error:
                raise InputError(
                    f"The deep features of {entry.id} need its aligned face, which is missing or damaged. Run "
                    "`featurex update` with its photo in reach, or exclude it."
                ) from error
            with opencv_on_one_thread():
                arrays |= deep_features(face, load_network(self.model), names)
        held = saved.facts.get("deep", {}) | dict.fromkeys(names, REVISION)
        return write_record(self.study, replace(entry, facts=entry.facts | {"deep": held}), arrays)
