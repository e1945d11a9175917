"""Generated scans in files, and a study's named points."""

import numpy as np
import pandas as pd

from benchmarks.simulated_scans import any_pose
from featurex.formats.meshes import Mesh, write_mesh
from tests.generated import face_mesh

ROTATION, SHIFT = any_pose(np.random.default_rng(1))


def write_face(path, seed, unit_mm=1.0, spacing=2.0):
    """Gives its five points, as they lie in the file."""
    mesh, guides = face_mesh(seed, spacing)
    write_mesh(path, Mesh((mesh.vertices @ ROTATION + SHIFT) / unit_mm, mesh.triangles))
    return (guides @ ROTATION + SHIFT) / unit_mm


def named(study, path):
    study.export(path, "csv", points="named")
    return pd.read_csv(path, index_col=["id", "point"]).sort_index()
