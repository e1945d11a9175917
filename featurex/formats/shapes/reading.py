"""A file or a folder of files to one sample."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.files import find_files, printable
from featurex.formats.shapes.names import id_of
from featurex.formats.shapes.registry import READERS
from featurex.formats.shapes.specimens import NotLandmarks, Placed, Shapes, check_size, check_total
from featurex.formats.suffixes import MESH_SUFFIXES, without_photo_suffix
from featurex.parallel import Workers

_LARGEST_COORDINATE = 1e30
_ALWAYS_DOUBLE = 50_000_000  # coordinates
# So many specimens show whether a folder holds raw scans, which need not all be read to be refused.
_ENOUGH_TO_COMPARE = 10
_WORTH_PROCESSES = 50_000_000  # bytes of files


def read_shapes(path: Path, workers: Workers | None = None) -> Shapes:
    """Every specimen in a file, or in a folder at any depth. They must have the same points and triangles."""
    found: dict[str, tuple[Path, Placed]] = {}
    triangles, coordinates, double = None, 0, False
    files = _files(path, READERS)
    meshes = sum(_suffix(file) in MESH_SUFFIXES for file in files)
    slow = sum(file.stat().st_size for file in files if file.exists()) > _WORTH_PROCESSES
    tasks = [(file, stem, file != path) for file, stem in files.items()]
    readers = workers if workers and slow else Workers()
    for file, specimens in zip(files, readers.map(_read_task, tasks, "Reading"), strict=True):
        for specimen in specimens:
            if specimen.name in found:
                raise _repeated(specimen.name, found[specimen.name], (file, specimen))
            # One copy of the triangles is enough, however many meshes there are.
            if triangles is None:
                triangles = specimen.triangles
            elif specimen.triangles is not None and _equal(specimen.triangles, triangles):
                specimen = replace(specimen, triangles=triangles)
            specimen = replace(specimen, points=_compact(specimen.points))
            double |= specimen.points.dtype != np.float32
            found[specimen.name] = file, specimen
            coordinates += specimen.points.size
            # Every mesh must be of this size, so the first tells whether they will fit.
            check_total(path, len(found), max(coordinates, meshes * specimen.points.size), double)
            if len(found) == _ENOUGH_TO_COMPARE and meshes:
                _check_alike(list(found.values()))
    if not found:
        raise _nothing_in(path)
    _check_alike(list(found.values()))
    dtype = np.float64 if double or coordinates <= _ALWAYS_DOUBLE else np.float32
    points = np.array([specimen.points for _, specimen in found.values()], dtype)
    return Shapes(list(found), points, triangles, [str(file) for file, _ in found.values()])


def _compact(points: np.ndarray) -> np.ndarray:
    """In single precision, if that loses nothing. A view is kept, since a copy would free no memory."""
    if points.dtype == np.float32 or (points.base is not None and np.size(points.base) > points.size):
        return points
    single = points.astype(np.float32)
    return single if np.array_equal(single, points, equal_nan=True) else points


def read_photo_landmarks(path: Path) -> Mapping[str, Placed | InputError]:
    """Each photo's landmarks by id. In a folder, a file that cannot be used has its error under its id."""
    found: dict[str, Placed | InputError] = {}
    origins: dict[str, tuple[Path, Placed]] = {}
    for file, stem in _files(path, READERS.keys() - set(MESH_SUFFIXES)).items():
        try:
            specimens = _read(file, stem, in_folder=file != path)
        except InputError as error:
            if file == path:
                raise
            found[without_photo_suffix(stem)] = InputError(str(error))
            continue
        for specimen in specimens:
            name = specimen.photo or without_photo_suffix(specimen.name)
            found[name] = _repeated(name, origins[name], (file, specimen)) if name in origins else specimen
            origins[name] = file, specimen
    if not found:
        raise _nothing_in(path)
    return found


def _files(path: Path, suffixes: Collection[str]) -> dict[Path, str]:
    """Each file with one of these suffixes, and the id that its path gives."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a landmark file, or a folder of them.")
    folder = path if path.is_dir() else path.parent
    files = find_files(path, {*suffixes, ".json"}) if path.is_dir() else [path]
    return {
        file: printable(id_of(file.relative_to(folder).as_posix()[: -len(suffix)]))
        for file in files
        if (suffix := _suffix(file)) in suffixes and not file.name.startswith("~$")  # Excel's lock files.
    }


def _suffix(file: Path) -> str:
    return ".mrk.json" if file.name.lower().endswith(".mrk.json") else file.suffix.lower()


def _read_task(task: tuple[Path, str, bool]) -> list[Placed]:
    return _read(*task)


def _read(file: Path, stem: str, in_folder: bool) -> list[Placed]:
    """A file's specimens, each with a name."""
    try:
        specimens = READERS[_suffix(file)](file)
    except NotLandmarks:
        if in_folder:
            return []
        raise
    if len(specimens) == 1 and (not specimens[0].name or (in_folder and specimens[0].name == "0")):
        specimens = [replace(specimens[0], name=stem)]  # tpsDig calls the first specimen of every file 0.
    named = []
    for number, specimen in enumerate(specimens, 1):
        points = specimen.points
        check_size(_place(file, specimen), len(specimens), *points.shape)
        if float(np.fmax.reduce(np.abs(points), axis=None)) > _LARGEST_COORDINATE:
            raise InputError(
                f"{_place(file, specimen)} has an infinite or huge coordinate. Correct the file."
            )
        if (missing := np.isnan(points)).any():
            points = np.where(missing.any(axis=1, keepdims=True), np.nan, points)
        named.append(replace(specimen, points=points, name=specimen.name or f"{stem}_{number}"))
    return named


def _check_alike(found: list[tuple[Path, Placed]]) -> None:
    first_mesh = next((specimen.triangles for _, specimen in found if specimen.triangles is not None), None)
    aspects = (
        (
            lambda specimen: f"{counted(len(specimen.points), 'point')} in {specimen.points.shape[1]}D",
            "Import only specimens with the same points, and put raw scans through `featurex register`",
        ),
        (
            lambda specimen: (
                "one set of triangles" if specimen.triangles is first_mesh else "other triangles"
            ),
            "Import only meshes that share a topology, and put raw scans through `featurex register`",
        ),
        (
            lambda specimen: "a SCALE" if specimen.scale else "no SCALE",
            "Give all specimens a scale or none, so that their sizes compare",
        ),
    )
    for describe, remedy in aspects:
        kinds = [describe(specimen) for _, specimen in found]
        usual = Counter(kinds).most_common(1)[0][0]
        odd = [
            f"{specimen.name!r} ({_place(file, specimen)}) has {kind}"
            for (file, specimen), kind in zip(found, kinds, strict=True)
            if kind != usual
        ]
        if odd:
            example = _place(*found[kinds.index(usual)])
            raise InputError(f"{listing(odd, 4)}, but {example} has {usual}. {remedy}.")


def _equal(first: np.ndarray, second: np.ndarray) -> bool:
    return first is second or np.array_equal(first, second)


def _place(file: Path, specimen: Placed) -> str:
    return f"{file}, line {specimen.line}" if specimen.line else str(file)


def _repeated(name: str, first: tuple[Path, Placed], second: tuple[Path, Placed]) -> InputError:
    return InputError(
        f"The id {name!r} is in {_place(*first)} and again in {_place(*second)}. Rename or remove one."
    )


def _nothing_in(path: Path) -> InputError:
    return InputError(f"{path} holds no landmarks that featurex reads. Give files of: {', '.join(READERS)}.")
