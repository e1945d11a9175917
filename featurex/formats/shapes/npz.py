"""Read and write NumPy archives of `points` (or `vertices`, or `landmarks`), `ids` and `triangles`."""

import math
import zipfile
from pathlib import Path

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.files import write_arrays
from featurex.formats.shapes.specimens import MAX_COORDINATES, NotLandmarks, Shapes, Specimen, check_size


def read(path: Path) -> list[Specimen]:
    try:
        with zipfile.ZipFile(path) as archive:
            held = [name.removesuffix(".npy") for name in archive.namelist()]
            points = _first_array(archive, "points", "vertices", "landmarks")
            triangles = _first_array(archive, "triangles", "faces")
            ids = _first_array(archive, "ids")
    except InputError:
        raise
    except Exception as error:  # zipfile, its decompressors and NumPy's header parser share no error class.
        raise InputError(f"{path} cannot be read ({error}). Save it again with numpy.savez.") from error
    if points is None:
        raise NotLandmarks(f"{path} holds {listing(held)}. Save the coordinates under the name 'points'.")
    if points.ndim not in (2, 3) or points.dtype.kind not in "fiu":
        raise InputError(
            f"{path} holds {points.dtype} {points.shape}. Give an array of numbers (specimens, points, dims)."
        )
    sample = points[None] if points.ndim == 2 else points
    check_size(path, *sample.shape)
    if ids is not None and (ids.size != len(sample) or ids.dtype.kind not in "Uiu"):
        raise InputError(f"{path} has {len(sample)} specimens. Give 'ids' one string or integer for each.")
    if triangles is not None:
        whole = triangles.dtype.kind in "iu" and triangles.shape[1:] == (3,) and triangles.size
        if not whole or triangles.min() < 0 or triangles.max() >= sample.shape[1]:
            raise InputError(f"{path}: 'triangles' must be rows of three vertex numbers. Count them from 0.")
        triangles = triangles.astype(np.int32)
    names = [""] * len(sample) if ids is None else map(str, ids.ravel())
    return [Specimen(shape, name, triangles=triangles) for shape, name in zip(sample, names, strict=True)]


def write(path: Path, shapes: Shapes) -> None:
    mesh = {} if shapes.triangles is None else {"triangles": shapes.triangles}
    write_arrays(path, {"ids": np.array(shapes.ids, str), "points": shapes.points, **mesh})


def _first_array(archive: zipfile.ZipFile, *names: str) -> np.ndarray | None:
    return next((_array(archive, name) for name in names if f"{name}.npy" in archive.namelist()), None)


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as file:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
        most = 4 * MAX_COORDINATES // (4 if dtype == np.float32 else max(dtype.itemsize, 8))
        if math.prod(shape) > most:
            raise InputError(
                f"{archive.filename}: {name} is {dtype} {shape}, past the limit of {most:,} numbers. Give "
                f"fewer, or up to {MAX_COORDINATES:,} as float32."
            )
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
