"""Which descriptors a photo's record holds, and making the others from the crop that it always holds."""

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

# Raise it when the same crop and points would give other values. Stored ones then count as skipped, so that
# no study mixes two definitions, even while its photos are out of reach.
DEFINITIONS = 2


def stored_descriptors(entry: Entry) -> list[str]:
    """Those in its record that are of today's definitions."""
    return entry.facts["descriptors"] if entry.facts.get("definitions") == DEFINITIONS else []


def facts_of(names: Iterable[str]) -> dict[str, Any]:
    """What says that a record holds these descriptors."""
    return {"descriptors": sorted(names), "definitions": DEFINITIONS}


@dataclass(frozen=True)
class Describer:
    """Computes descriptors outside `extract`'s own pass, to the same last digit."""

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
    """Finding them takes longer than a descriptor does."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
