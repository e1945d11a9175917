"""All that is made of one scan."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from featurex.errors import InputError
from featurex.formats.meshes import decode_mesh
from featurex.study.inputs.intake import Made
from featurex.study.inputs.sources import Source

if TYPE_CHECKING:
    from featurex.scans.scan import Scan

# Raise it when the same scan and atlas would give another record.
_REVISION = 2


@dataclass(frozen=True)
class Beside:
    """A source's `given`: its guide points or the error of their file, and its texture files' names and sizes."""

    guides: np.ndarray | InputError | None
    textures: list[tuple[str, int]]


@dataclass(frozen=True)
class ScanRecipe:
    kind: ClassVar[str] = "scans"
    indexed: ClassVar[tuple[str, ...]] = ("landmarks",)
    least_parallel: ClassVar[int] = 8

    study: Path
    atlas: str | None  # the stamp of the study's atlas; None if no scan could give one
    models: str  # stands for the networks' weights

    def settings(self, source: Source, digest: str) -> Any:
        guides = source.given.guides
        placed = guides.tolist() if isinstance(guides, np.ndarray) else str(guides)
        return _REVISION, self.atlas, self.models, placed, source.given.textures

    def make(self, source: Source, data: bytes, digest: str, old: Mapping[str, np.ndarray]) -> Made:
        from featurex.formats.photos import encode
        from featurex.scans.registration import register
        from featurex.scans.scan import UNITS
        from featurex.study.inputs.scans_atlas import load_atlas

        guides = source.given.guides
        if isinstance(guides, InputError):
            raise guides
        scan = read_scan(source.path, data, guides)
        if self.atlas is None:
            raise InputError("No atlas could be built from these scans. Give one with --atlas.")
        found = register(scan, load_atlas(self.study, self.atlas))
        arrays = {"landmarks": found.original, "symmetric": found.symmetric}
        if found.colours is not None:
            arrays["colours"] = found.colours
        facts = {
            "unit": scan.unit,
            "unit_mm": UNITS[scan.unit],
            "guides": "automatic" if guides is None else "file",
            "textured": found.colours is not None,
            **found.measures,
            "marks": found.marks.round(1).tolist(),
            "picture": found.picture.shape[1::-1],
        }
        return Made(arrays, facts, {picture_name(source.id): encode(found.picture, ".jpg")})


def picture_name(id: str) -> str:
    return f"fits/{id}.jpg"


def read_scan(path: Path, data: bytes, guides: np.ndarray | None) -> "Scan":
    from featurex.scans.scan import Scan

    try:
        mesh = decode_mesh(data, path, colours=True)
    except InputError as error:
        cause = str(error).replace(f"{path}: ", "").replace(str(path), "The file")
        raise InputError(cause[0].upper() + cause[1:]) from error
    return Scan.of(mesh, guides)
