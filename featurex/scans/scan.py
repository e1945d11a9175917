"""A raw scan, made ready for a fit."""

from dataclasses import dataclass, replace

import numpy as np

from featurex.errors import InputError
from featurex.formats.lengths import ALL_UNITS, UNITS
from featurex.formats.meshes import Mesh
from featurex.scans.cleaning import cleaned, outward, part_of
from featurex.scans.guides import Guides, find_guides
from featurex.scans.painting import has_texture
from featurex.scans.pose import Pose
from featurex.scans.surface import areas

# From a newborn's face to a giant's, against a typical adult's.
_SIZES = (0.48, 1.6)
# Two corners of the box that holds a head and its ears.
_HEAD = np.array([[-120, -150, -125], [120, 90, 70]])


@dataclass(frozen=True, eq=False)
class Scan:
    """A cleaned scan and its guide points in the standard frame. `pose` took them there from the file's frame."""

    mesh: Mesh
    guides: dict[str, np.ndarray]
    pose: Pose
    unit_mm: float  # the length of the file's unit

    @classmethod
    def of(cls, mesh: Mesh, guide_points: np.ndarray | None = None, scale: float | None = None) -> "Scan":
        """Prepare a mesh in any pose and unit. Raise InputError if the mesh has no face.

        `scale` is the millimetres in a unit, if the user gave it. It is ignored if no face could be of that size.
        """
        mesh, pieces = cleaned(mesh)
        if not has_texture(mesh):
            mesh = replace(mesh, colours=None, textures=())
        guides = (
            find_guides(mesh.vertices, mesh.triangles)
            if guide_points is None
            else Guides.from_points(guide_points)
        )
        pose, vertices = guides.pose, guides.pose(mesh.vertices)
        placed = replace(mesh, vertices=vertices, triangles=outward(vertices, mesh.triangles, pieces))
        points = {name: pose(point) for name, point in guides.points.items()}
        return cls(placed, points, pose, _unit_mm(pose, scale))

    @property
    def unit(self) -> str:
        names = {millimetres: name for name, millimetres in ALL_UNITS.items()}
        return names.get(self.unit_mm, f"{self.unit_mm:g} mm")

    def near(self, points: np.ndarray, margin: float = 30) -> Mesh:
        """Return the part of the scan that lies in the box around some points."""
        return _within(self.mesh, points.min(axis=0) - margin, points.max(axis=0) + margin)

    def in_millimetres(self, points: np.ndarray) -> np.ndarray:
        """Take points from the standard frame to the scan's own pose, at its true size."""
        return self.pose.undo(points) * self.unit_mm


def head_of(mesh: Mesh) -> Mesh:
    """Return the part of a scan in the standard frame that has its named points. It is the same for any atlas."""
    return _within(mesh, *_HEAD)


def _within(mesh: Mesh, low: np.ndarray, high: np.ndarray) -> Mesh:
    inside: np.ndarray = (mesh.vertices > low) & (mesh.vertices < high)
    part = part_of(mesh, inside.sum(axis=1) == 3)
    if not areas(part.vertices, part.triangles).any():
        raise InputError("Its guide points are not on its surface. Give them in the scan's own coordinates.")
    return part


def _unit_mm(pose: Pose, stated: float | None) -> float:
    for millimetres in filter(None, [stated, *UNITS.values()]):
        if _SIZES[0] < millimetres / pose.scale < _SIZES[1]:
            return millimetres
    raise InputError(
        f"Its face is about {140 / pose.scale:.3g} units wide, which is no face's width in millimetres, "
        f"centimetres or metres{f', or at {stated:g} mm a unit' if stated else ''}. Give its `unit`, or its `scale`: "
        f"{pose.scale:.3g} mm a unit would make it a typical adult's."
    )
