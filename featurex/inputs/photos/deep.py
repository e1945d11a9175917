"""Deep features, which are added to the records of photos when a command first asks for them.

The features are part of a record. They are erased with the record, and dropped when it is made again for new points.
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

# Raise this number when the same aligned face would give other values. Stored values are then computed again.
REVISION = 1
# For fewer photos than this, starting processes takes more time than it saves.
_LEAST_PARALLEL = 40


def lacking_deep(entry: Entry, names: Iterable[str]) -> list[str]:
    """List the deep features among these names that a photo's record does not hold."""
    held = entry.facts.get("deep", {})
    return [name for name in names if name in DEEP_FEATURES and held.get(name) != REVISION]


def store_deep_features(
    folder: Folder, ids: Iterable[str], names: Sequence[str], model: Path | None, workers: Workers
) -> None:
    """Compute and store the deep features among `names` for these photos. The study must be locked.

    `model` is the folder of the weights, which are not needed if every record has its features.
    """
    index, wanted = folder.index("photos") or Index([], {}), set(ids)
    if not (lacking := [entry for entry in index.made if entry.id in wanted and lacking_deep(entry, names)]):
        return
    load_network(model)  # Otherwise every process would download it.
    collection = folder.state.inputs["photos"]
    pupil_distance = PhotoSettings.from_json(collection.settings).pupil_distance
    add = _DeepFeatureWriter(folder.path.resolve(), collection.point_scheme, pupil_distance, names, model)
    done = {entry.id: entry for entry in workers.map(add, lacking, "Deep features", _LEAST_PARALLEL)}
    folder.save_index(
        "photos", replace(index, entries=[done.get(entry.id, entry) for entry in index.entries])
    )


@dataclass(frozen=True)
class _DeepFeatureWriter:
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
        # After an interrupted command, the record may hold features that the index does not list yet.
        if names := lacking_deep(saved, self.names):
            try:
                picture = read_bytes(self.study / entry.outputs[0])
                face = aligned_from(picture, arrays["landmarks"], self.scheme, self.pupil_distance)
            except InputError as error:
                raise InputError(
                    f"The deep features of {entry.id} need its aligned face, which is missing or damaged. "
                    "Make the photo available and run `featurex update`, or exclude the photo."
                ) from error
            with opencv_on_one_thread():
                arrays |= deep_features(face, load_network(self.model), names)
        held = saved.facts.get("deep", {}) | dict.fromkeys(names, REVISION)
        return write_record(self.study, replace(entry, facts=entry.facts | {"deep": held}), arrays)
