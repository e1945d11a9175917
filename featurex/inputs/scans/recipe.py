"""Make one scan's record: its fit, its named points and its picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from featurex.errors import InputError
from featurex.formats.meshes import Mesh
from featurex.formats.photos import encode
from featurex.inputs.recipe import InputFile, Record
from featurex.inputs.scans.atlas import load_atlas
from featurex.inputs.scans.correcting import corrected_points
from featurex.inputs.scans.reading import LEAST_PARALLEL, decode_scan
from featurex.store.corrections import Corrections
from featurex.store.documents import digest_of
from featurex.store.index import Entry

# Raise this number when the same scan and atlas would give another fit or other named points.
REVISION = 4


@dataclass(frozen=True)
class ScanRecipe:
    kind: ClassVar[str] = "scans"
    label: ClassVar[str] = "Registering"
    indexed: ClassVar[tuple[str, ...]] = ("landmarks",)
    least_parallel: ClassVar[int] = LEAST_PARALLEL

    study: Path
    atlas: str | None  # the id of the study's atlas; None if no scan could give one
    models: str  # stands for the networks' weights
    corrections: Corrections

    def dependencies(self, file: InputFile, entry: Entry) -> Any:
        guides = file.points.points.tolist() if hasattr(file.points, "points") else str(file.points)
        saved = self.corrections.saved(entry.digests)
        corrected = saved and (saved.names, saved.landmarks)
        return REVISION, self.atlas, self.models, guides, file.textures, file.scale, corrected

    def fill(
        self, record: Record, file: InputFile, data: bytes, entry: Entry, old: Mapping[str, Any]
    ) -> None:
        from featurex.scans.registration import register
        from featurex.scans.scan import Scan

        mesh = decode_scan(file.path, data)
        record.contents = [_digest(mesh)]
        if isinstance(file.points, InputError):
            raise file.points
        guides = None if file.points is None else file.points.points
        scan = Scan.of(mesh, guides, file.scale)
        if self.atlas is None:
            raise InputError("No atlas could be built from these scans. Give one with `atlas`.")
        corrected = corrected_points(self.corrections, [entry.short_digest, *record.contents], scan.unit_mm)
        found = register(scan, load_atlas(self.study, self.atlas), corrected)
        record.arrays = {"landmarks": found.original, "symmetric": found.symmetric, "missing": found.missing}
        if found.colours is not None:
            record.arrays["colours"] = found.colours
        record.facts = {
            "unit": scan.unit,
            "unit_mm": scan.unit_mm,
            "guides": "automatic" if guides is None else "file",
            "textured": found.colours is not None,
            **found.measures,
            "missing_vertices": int(found.missing.sum()),
            "widths": found.widths,
            "points": plain_points(found.points),
            "corrected": plain_points(corrected),
            "guessed": found.guessed,
            # From millimetres in the scan's pose to the standard frame, as rows for x, y, z and the shift.
            "frame": np.vstack(
                [scan.pose.rotation * scan.pose.scale / scan.unit_mm, scan.pose.shift]
            ).tolist(),
            "picture": found.picture.shape[1::-1],
        }
        record.pictures = {f"fits/{file.stem}.jpg": encode(found.picture, ".jpg")}


def plain_points(points: Mapping[str, np.ndarray]) -> dict[str, list[float]]:
    """Return named points as a record holds them."""
    return {name: point.round(3).tolist() for name, point in points.items()}


def _digest(mesh: Mesh) -> str:
    return digest_of(mesh.vertices.astype(np.float32, "C"), mesh.triangles.astype(np.int64, "C"))
