"""A toolkit that turns face photos into landmarks, descriptors, taxonomies and trait tables."""

import importlib
from typing import TYPE_CHECKING, Any

from featurex.errors import InputError
from featurex.lazy import submodule

if TYPE_CHECKING:
    from featurex.study import Study
    from featurex.transformer import FaceFeatures

__version__ = "0.3.0"
__all__ = ["FaceFeatures", "InputError", "Study", "__version__"]

_PACKAGES = ("analyses", "descriptors", "faces", "formats", "landmarks", "scans", "schemes", "shape", "stats")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `featurex --help` and worker processes start quickly.
    if name == "Study":
        return importlib.import_module("featurex.study").Study
    if name == "FaceFeatures":
        return importlib.import_module("featurex.transformer").FaceFeatures
    return submodule(__name__, name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_PACKAGES})
