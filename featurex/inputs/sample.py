"""The usable inputs of one kind, and their arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from featurex.errors import InputError, listing
from featurex.faces.features import FEATURES
from featurex.inputs.photos.descriptors import Describer, stored_descriptors
from featurex.inputs.photos.standardised import standardised_points, turns_of
from featurex.pose.limits import FRONTAL_TURN
from featurex.schemes import Scheme
from featurex.store.index import DAMAGE, Entry, Index, read_arrays
from featurex.store.state import Collection

_POINTS, _NONE = ("landmarks", "standardised"), np.empty(0)


@dataclass(frozen=True)
class Sample:
    study: Path
    kind: str
    collection: Collection
    index: Index
    rows: np.ndarray  # the inputs' rows in the index's arrays
    ids: list[str]
    subjects: list[str]
    is_standardised: bool = False  # whether `points` and `shapes` are without the photos' pose and smile

    @property
    def scheme(self) -> Scheme | None:
        return self.collection.point_scheme if self.collection.scheme else None

    @property
    def named(self) -> "Sample":
        """The same sample with only the named points, without the points of a lab's own template."""
        if not self.collection.own_template:
            return self
        arrays, scheme = self.index.arrays, self.collection.point_scheme
        named = {name: scheme.named_points(arrays[name]) for name in _POINTS if arrays.get(name, _NONE).size}
        return replace(
            self,
            collection=replace(self.collection, own_template=None),
            index=replace(self.index, arrays={**arrays, **named}),
        )

    @property
    def standardised(self) -> "Sample":
        """The same inputs, with `points` that face the camera, level and not smiling. Only photos are changed."""
        if self.kind != "photos":
            return self
        if lacking := [entry.id for entry in self.entries if "turn" not in entry.facts]:
            raise InputError(
                f"The study holds no standardised shape of {listing(lacking)}, because their aligned faces are "
                "missing. Add those photos again, exclude them, or give `as_photographed`."
            )
        if self.collection.own_template and not (turns_of(self.index) <= FRONTAL_TURN).any():
            raise InputError(
                f"Your own template can be standardised only if some photos are turned by under {FRONTAL_TURN}°. "
                "Add such photos, or give `as_photographed`."
            )
        arrays = {
            **self.index.arrays,
            "standardised": standardised_points(self.index, self.collection.point_scheme),
        }
        return replace(self, index=replace(self.index, arrays=arrays), is_standardised=True)

    @property
    def points(self) -> np.ndarray:
        """All the (inputs, points, dims) landmarks, standardised if this sample is."""
        return self.array("standardised" if self.is_standardised else "landmarks")

    def facts(self, name: str) -> np.ndarray:
        """Return one numeric fact of every input, such as `turn`, with NaN where an input lacks it."""
        return np.array([entry.facts.get(name) for entry in self.entries], float)

    @property
    def triangles(self) -> np.ndarray | None:
        return self.index.common.get("triangles")

    @property
    def shapes(self) -> np.ndarray:
        """The (inputs, points, dims) landmarks, without the points that are off the face."""
        return self.points[:, self.scheme.on_face] if self.scheme else self.points

    def of(self, subjects: Sequence[str]) -> "Sample":
        """Return the sample of these subjects' inputs."""
        wanted = set(subjects)
        return self.take([place for place, subject in enumerate(self.subjects) if subject in wanted])

    def take(self, places: Sequence[int] | np.ndarray) -> "Sample":
        return replace(
            self,
            rows=self.rows[places],
            ids=[self.ids[place] for place in places],
            subjects=[self.subjects[place] for place in places],
        )

    def subject_numbers(self, subjects: Sequence[str]) -> np.ndarray:
        """Return, for each input, the index of its subject in `subjects`."""
        places = {subject: place for place, subject in enumerate(subjects)}
        return np.array([places[subject] for subject in self.subjects])

    def array(self, name: str) -> np.ndarray:
        """Stack one named array of every input. The result may be read-only."""
        if name in self.index.arrays:
            whole = self.index.arrays[name]
            # A sample of dense meshes is too large to copy without need.
            if np.array_equal(self.rows, np.arange(len(whole))):
                return np.broadcast_to(whole, whole.shape)
            return whole[self.rows]
        if self.kind == "photos" and name in FEATURES:
            return np.array([self._descriptor(row, name) for row in self.rows])
        return np.array([self._read(entry, name) for entry in self.entries])

    @property
    def entries(self) -> list[Entry]:
        return [self.index.made[row] for row in self.rows]

    def _descriptor(self, row: int, name: str) -> np.ndarray:
        """Read a photo's descriptor, or compute it from the stored crop if `extract` skipped it."""
        entry = self.index.made[row]
        if name in stored_descriptors(entry):
            return self._read(entry, name)
        landmarks, segmented = self.index.arrays["landmarks"][row], self._read(entry, "segmented")
        return self._describer(landmarks, segmented, [name])[name]

    @cached_property
    def _describer(self) -> Describer:
        return Describer.of(self.collection)

    def _read(self, entry: Entry, name: str) -> np.ndarray:
        path = self.study / entry.record
        try:
            return read_arrays(path, [name])[name]
        except DAMAGE as error:
            # Without the damaged file, the next command makes the record again.
            path.unlink(missing_ok=True)
            raise InputError(f"{path} was damaged or missing. Run `featurex update`.") from error
