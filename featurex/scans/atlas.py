"""The mesh that is fitted to every scan."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featurex.errors import InputError
from featurex.formats.meshes import Mesh
from featurex.scans.anatomy import anatomy
from featurex.scans.anchoring import anchored
from featurex.scans.cleaning import outward, wound_alike
from featurex.scans.fitting import Fitter, one_thread
from featurex.scans.guides import OTHER_SIDE, find_guides, standard_pose
from featurex.scans.mirror import find_mirror
from featurex.schemes.anthropometry import other_side
from featurex.shape.anchors import Anchors

FEWEST_VERTICES, MOST_VERTICES = 500, 100_000
MIDLINE_REACH = 5  # millimetres


@dataclass(frozen=True, eq=False)
class Atlas:
    """A face in the standard frame, with the vertex of each anatomical name.

    The named vertices serve only to check a fit. Each scan's own named points are found on that scan. `mirror` is the
    order that relabels a mirrored fit, or None if the vertices do not come in pairs.
    """

    vertices: np.ndarray
    triangles: np.ndarray
    mirror: np.ndarray | None
    points: dict[str, int]
    # Scans may have been cut to a lab's atlas, but not to one that was built from them.
    built: bool = False

    @classmethod
    @one_thread()
    def of(cls, mesh: Mesh) -> "Atlas":
        """Make an atlas from a face in any pose and unit. The vertices and triangles keep their order."""
        if not FEWEST_VERTICES <= len(mesh.vertices) <= MOST_VERTICES:
            raise InputError(
                f"It has {len(mesh.vertices):,} vertices. Give an atlas with {FEWEST_VERTICES:,} to "
                f"{MOST_VERTICES:,}."
            )
        try:
            named = np.array(list(find_guides(mesh.vertices, mesh.triangles).points.values()))
        except InputError:
            raise InputError("No face was found on it from any side. Give a mesh of one face.") from None
        mirror = find_mirror(mesh.vertices, mesh.triangles)
        paired = mirror.paired > 0.9
        if paired:
            named = (named + mirror.plane.reflect(named)[OTHER_SIDE]) / 2
        placed = replace(mesh, vertices=standard_pose(named)[0](mesh.vertices))
        return cls.named(placed, mirror.order if paired else None)

    @classmethod
    def named(cls, mesh: Mesh, mirror: np.ndarray | None, built: bool = False) -> "Atlas":
        """Make an atlas from a face that is already in the standard frame."""
        vertices, places = mesh.vertices, anatomy(mesh).places
        points = {name: int(((vertices - place) ** 2).sum(axis=1).argmin()) for name, place in places.items()}
        if mirror is not None:
            # A vertex near the midline that found no partner is its own partner too.
            midline = np.flatnonzero(
                (mirror == np.arange(len(mirror))) & (abs(vertices[:, 0]) < MIDLINE_REACH)
            )
            for name, place in places.items():
                if name.startswith("left_"):
                    points[name] = int(mirror[points[other_side(name)]])
                elif not name.startswith("right_") and len(midline) > 20:
                    points[name] = int(midline[((vertices[midline] - place) ** 2).sum(axis=1).argmin()])
        return cls(vertices, mesh.triangles, mirror, points, built)

    @cached_property
    def outward_triangles(self) -> np.ndarray:
        return outward(self.vertices, *wound_alike(self.triangles, len(self.vertices)))

    @cached_property
    def anchors(self) -> Anchors:
        """The atlas's own named points. They are found in the same way as a scan's, and are pulled to those."""
        mesh = Mesh(self.vertices, self.triangles)
        return anchored(anatomy(mesh).shown, mesh)

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(self.vertices, self.outward_triangles, use_outline=not self.built)
