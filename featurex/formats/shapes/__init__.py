"""Read and write landmark files, and meshes that share a topology. docs/landmark-files.md has the conventions."""

from featurex.formats.shapes.reading import read_photo_landmarks, read_shapes
from featurex.formats.shapes.registry import EXPORT_FORMATS
from featurex.formats.shapes.specimens import PhotoLink, Shapes, Specimen
from featurex.formats.shapes.writing import write_shapes

__all__ = [
    "EXPORT_FORMATS",
    "PhotoLink",
    "Shapes",
    "Specimen",
    "read_photo_landmarks",
    "read_shapes",
    "write_shapes",
]
