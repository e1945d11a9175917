"""Maps of one person's asymmetry, and of the difference between two scans. The report never shows them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from featurex.analyses.anatomy import Anatomy
from featurex.analyses.drawing import upright_rotation
from featurex.analyses.measure.settings import MeasureSettings
from featurex.analyses.naming import rows_named
from featurex.errors import InputError
from featurex.formats.meshes import Mesh, encode_mesh
from featurex.formats.tables.writing import encode_table
from featurex.inputs.sample import Sample
from featurex.report import plates
from featurex.report.style import styled
from featurex.scans.differences import outward_gaps, signed_asymmetry
from featurex.scans.render import Camera, render, turn
from featurex.scans.surface import vertex_areas

_VIEWS = {"Right side": 40, "Front": 0, "Left side": -40}
_PICTURE = 440, 540
# The colours span at least this share of a face's radius, about 2 mm, so that a scanner's noise stays pale.
_LEAST_RANGE = 0.03
_UNSCANNED = (120, 120, 120)


@dataclass(frozen=True)
class SurfaceMap:
    """How far each vertex of one input stands out from its mirror image, or from an `earlier` input."""

    own: Sample
    earlier: Sample | None
    gaps: np.ndarray

    @property
    def name(self) -> str:
        if self.earlier:
            return f"difference_{self.earlier.ids[0]}_to_{self.own.ids[0]}"
        return f"asymmetry_{self.own.ids[0]}"


def surface_maps(anatomy: Anatomy, settings: MeasureSettings) -> list[SurfaceMap]:
    """Work out the maps that the settings ask for."""
    sample, maps = anatomy.sample, list[SurfaceMap]()
    if not (settings.asymmetry_of or settings.between):
        return maps
    if (triangles := sample.triangles) is None or anatomy.is_flat:
        raise InputError(
            f"`asymmetry_of` and `between` map a surface, and the study's {sample.kind} have none. Use them on "
            "scans or on imported meshes."
        )
    for place in dict.fromkeys(p for n in settings.asymmetry_of for p in _places(sample, n, "asymmetry_of")):
        if anatomy.mirror is None:
            raise InputError("The mesh's vertices do not come in mirror pairs. Leave out `asymmetry_of`.")
        own = sample.take([place])
        maps.append(
            SurfaceMap(own, None, signed_asymmetry(_shape(own), anatomy.mirror, triangles, _known(own)))
        )
    ends = [_one_place(sample, name) for name in settings.between]
    for first, second in dict.fromkeys(zip(ends[::2], ends[1::2], strict=True)):
        earlier, own = sample.take([first]), sample.take([second])
        if first == second:
            raise InputError(f"`between` compares {own.ids[0]!r} with itself. Give two different ids.")
        gaps = outward_gaps(_shape(own), _shape(earlier), triangles, _known(own) & _known(earlier))
        maps.append(SurfaceMap(own, earlier, gaps))
    return maps


def _places(sample: Sample, name: str, setting: str) -> list[int]:
    """Return the places in the sample of the input with this id, or else of this subject's inputs."""
    if len(rows := rows_named(sample, name)):
        return rows.tolist()
    if setting == "asymmetry_of" and name.casefold() == "all":
        return list(range(len(sample.ids)))
    raise InputError(
        f"`{setting}` cannot be {name!r}, since none of the {sample.kind} that are measured has this id or subject. "
        f"Give an id such as {sample.ids[0]!r}. {sample.kind}.csv says which are used."
    )


def _one_place(sample: Sample, name: str) -> int:
    place, *others = _places(sample, name, "between")
    if others:
        raise InputError(
            f"{name!r} has several {sample.kind}. Give `between` their ids, such as "
            f"{sample.ids[place]},{sample.ids[others[0]]}."
        )
    return place


def _shape(own: Sample) -> np.ndarray:
    return own.points[0].astype(float)


def _known(own: Sample) -> np.ndarray:
    """Tell which vertices of one input lie on its scan. Over a hole, a fit is only a guess."""
    if own.entries[0].facts.get("missing_vertices"):
        return ~own.array("missing")[0]
    return np.ones(own.points.shape[1], bool)


def maps_table(maps: Sequence[SurfaceMap]) -> pd.DataFrame:
    """Summarise each map in a row. Every part of the surface counts by its area."""
    rows = []
    for each, stem in zip(maps, _stems(maps), strict=True):
        own, earlier, known = each.own, each.earlier, np.isfinite(each.gaps)
        gaps, areas = each.gaps[known], vertex_areas(_shape(own), own.index.common["triangles"])[known]
        rows.append(
            {
                "map": "difference" if earlier else "asymmetry",
                "id": own.ids[0],
                "subject": own.subjects[0],
                "other_id": earlier.ids[0] if earlier else "",
                "other_subject": earlier.subjects[0] if earlier else "",
                "rms": np.sqrt(np.average(gaps**2, weights=areas)),
                "lowest": gaps.min(),
                "highest": gaps.max(),
                "file": f"{stem}.jpg",
            }
        )
    return pd.DataFrame(rows)


def map_files(maps: Sequence[SurfaceMap], anatomy: Anatomy) -> Iterator[tuple[str, bytes | str]]:
    """Yield each map as a picture, as a coloured mesh and as a table of its vertices."""
    for each, stem in zip(maps, _stems(maps), strict=True):
        shape, triangles = _shape(each.own), each.own.index.common["triangles"]
        scale = _scale(each, anatomy.unit)
        colours = _colours(scale, each.gaps)
        if each.earlier:
            title, rows = f"{each.own.ids[0]} compared with {each.earlier.ids[0]}", {"": colours}
        else:
            title = f"The asymmetry of {each.own.ids[0]}"
            rows = {"Both sides": colours, "The fuller side alone": _colours(scale, each.gaps.clip(0))}
        rotation = upright_rotation(anatomy, shape)
        cameras = [Camera.framing(shape, rotation @ turn(yaw), _PICTURE) for yaw in _VIEWS.values()]
        zoom = min(camera.scale for camera in cameras)
        cameras = [Camera(camera.rotation, camera.centre, zoom, _PICTURE) for camera in cameras]
        panels = [
            plates.Panel(name, list(_VIEWS), [[render(shape, triangles, at, tints, 0.6) for at in cameras]])
            for name, tints in rows.items()
        ]
        with styled():
            picture = plates.plate(panels, title, scales=[scale])
        yield f"{stem}.jpg", picture
        # In the scan's own unit, the mesh lies on the scan in a viewer.
        vertices = shape / each.own.entries[0].facts.get("unit_mm", 1)
        yield f"{stem}.ply", encode_mesh(Mesh(vertices, triangles, colours), ".ply")
        values = pd.DataFrame({"point": range(1, len(shape) + 1), "outward": each.gaps})
        yield f"{stem}.csv", encode_table(values)


def _stems(maps: Sequence[SurfaceMap]) -> list[str]:
    return [f"maps/{stem}" for stem in plates.stems(each.name for each in maps)]


def _scale(surface_map: SurfaceMap, unit: str) -> plates.Scale:
    radius = np.sqrt(_shape(surface_map.own).var(axis=0).sum())
    top = float(max(np.nanmax(abs(surface_map.gaps)), _LEAST_RANGE * radius))
    other = "the first scan" if surface_map.earlier else "the other side"
    label = f"Further in (blue) or out (red) than {other} ({unit})"
    return plates.Scale(ScalarMappable(Normalize(-top, top), "RdBu_r"), label)


def _colours(scale: plates.Scale, gaps: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(gaps)[:, None], _UNSCANNED, scale(gaps)).astype(np.uint8)
