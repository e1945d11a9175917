"""The descriptors that a photo's record holds, and the computation of the others from the stored crop."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from featurex.faces.features import face_features
from featurex.inputs.photos.settings import PhotoSettings
from featurex.parallel import opencv_on_one_thread
from featurex.schemes import Scheme
from featurex.store.index import Entry
from featurex.store.state import Collection

# Raise this number when the same crop and points would give other values. Stored values then count as skipped, so
# that no study mixes two definitions, even while its photos are unavailable.
DEFINITIONS = 2


def stored_descriptors(entry: Entry) -> list[str]:
    """List the descriptors in a photo's record that follow the current definitions."""
    return entry.facts["descriptors"] if entry.facts.get("definitions") == DEFINITIONS else []


def facts_of(names: Iterable[str]) -> dict[str, Any]:
    """Return the facts that mark a record as holding these descriptors."""
    return {"descriptors": sorted(names), "definitions": DEFINITIONS}


@dataclass(frozen=True)
class Describer:
    """A function that computes descriptors after `extract`, with exactly the values that `extract` would give."""

    scheme: Scheme
    mean: np.ndarray
    levels: int

    @classmethod
    def of(cls, collection: Collection) -> "Describer":
        levels = PhotoSettings.from_json(collection.settings).levels
        return cls(collection.point_scheme, np.reshape(collection.mean, (-1, 2)), levels)

    def __call__(
        self, landmarks: np.ndarray, segmented: np.ndarray, names: Iterable[str]
    ) -> Mapping[str, np.ndarray]:
        with opencv_on_one_thread(), _blas_on_one_thread():
            return face_features(landmarks, self.scheme, segmented, self.mean, self.levels, names)


def _blas_on_one_thread() -> AbstractContextManager[Any]:
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> Any:
    """Find the thread pools once, since finding them takes longer than computing a descriptor."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
