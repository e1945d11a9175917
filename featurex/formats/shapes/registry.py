"""List the reader for each suffix and the writer for each format."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from featurex.formats.shapes import columns, imglab, npz, nts, pts, slicer, surfaces, tem, tps, txt
from featurex.formats.shapes.specimens import Shapes, Specimen

READERS: dict[str, Callable[[Path], list[Specimen]]] = {
    ".tem": tem.read,
    ".tps": tps.read,
    ".pts": pts.read,
    ".npz": npz.read,
    ".nts": nts.read,
    ".txt": txt.read,
    ".xml": imglab.read,
    ".fcsv": slicer.read_fcsv,
    ".mrk.json": slicer.read_json,
    ".json": slicer.read_other_json,
    ".csv": columns.read,
    ".tsv": columns.read,
    ".xlsx": columns.read,
    ".obj": surfaces.read,
    ".ply": surfaces.read,
}
SPECIMEN_ENCODERS: dict[str, Callable[[Specimen], str | bytes]] = {
    "tem": tem.encode,
    "pts": pts.encode,
    "obj": partial(surfaces.encode, suffix=".obj"),
    "ply": partial(surfaces.encode, suffix=".ply"),
    "fcsv": slicer.encode_fcsv,
    "mrk.json": slicer.encode_json,
}
FILE_WRITERS: dict[str, Callable[[Path, Shapes], None]] = {
    "tps": tps.write,
    "csv": columns.write,
    "npz": npz.write,
}
EXPORT_FORMATS = (*SPECIMEN_ENCODERS, *FILE_WRITERS)
