"""Read a landmark file, or a folder of them, as one sample."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.files import find_files, printable
from featurex.formats.shapes.gaps import with_gaps, without_corner_points
from featurex.formats.shapes.ids import IsKnown, identified, photo_ids
from featurex.formats.shapes.images import PhotoFinder, Size, in_proportion
from featurex.formats.shapes.matching import in_label_order, with_curves
from featurex.formats.shapes.names import id_of
from featurex.formats.shapes.registry import READERS
from featurex.formats.shapes.specimens import (
    NotLandmarks,
    PhotoLink,
    Say,
    Shapes,
    Specimen,
    check_size,
    check_total,
)
from featurex.formats.suffixes import MESH_SUFFIXES, is_plainly_no_input, without_photo_suffix
from featurex.parallel import Workers
from featurex.schemes import scheme_of_size

log = logging.getLogger("featurex")
_LARGEST_COORDINATE = 1e30
_ALWAYS_DOUBLE = 50_000_000  # coordinates
# So many specimens show whether a folder holds raw scans, which need not all be read to be refused.
_ENOUGH_TO_COMPARE = 10
_WORTH_PROCESSES = 50_000_000  # bytes of files


def _nothing_known(name: str) -> bool:
    return False


def read_shapes(
    path: Path,
    workers: Workers | None = None,
    is_known: IsKnown = _nothing_known,
    photo_size: Size | None = None,
    say: Say = log.warning,
) -> Shapes:
    """Read every specimen in a file, or in a folder at any depth. All must have the same points and triangles.

    `is_known` tells whether the table of subjects has an id, which helps to choose the field that holds the ids.
    `photo_size` is the width and height of the photos, for points that are given as fractions of them.
    """
    stems = _files(path, READERS)
    by_file = _read_all(path, stems, workers)
    specimens = _identified(path, by_file, stems, is_known, say, photo_first=False)
    seen: dict[str, Specimen] = {}
    for each in specimens:
        if seen.setdefault(each.name, each) is not each:
            raise _repeated(each.name, seen[each.name], each)
    specimens, curves = with_curves(without_corner_points(in_label_order(specimens, say)), say)
    digitised = [each for each in specimens if not each.is_blank] or [
        each for each in specimens if each.points.size
    ]
    if not digitised:
        raise _nothing_in(path)
    _check_alike(digitised)

    size = digitised[0].points.shape
    coordinates = len(specimens) * digitised[0].points.size
    double = any(each.points.dtype != np.float32 for each in digitised)
    check_total(path, len(specimens), coordinates, double)
    points = np.empty(
        (len(specimens), *size), np.float64 if double or coordinates <= _ALWAYS_DOUBLE else np.float32
    )
    finder = PhotoFinder()
    for row, each in enumerate(specimens):
        points[row] = in_proportion(each, finder, photo_size) if each.points.shape == size else np.nan
    photos = {
        each.name: PhotoLink(each.image, scale=each.scale, from_bottom=each.from_bottom)
        for each in specimens
        if each.image and size[1] == 2
    }
    files = [str(each.file) for each in specimens]
    first, labels = digitised[0], _labels(digitised, size[0])
    return Shapes(
        list(seen), points, first.triangles, files, curves, photos, labels=labels, has_scale=bool(first.scale)
    )


def _labels(specimens: list[Specimen], count: int) -> tuple[str, ...]:
    """Return the points' names, if the specimens agree on them. Any semilandmarks go by their numbers."""
    named = {each.labels for each in specimens if each.labels and len(each.points) == count}
    labels = named.pop() if len(named) == 1 else ()
    if all(label.isdigit() for label in labels) or not all(labels) or len(set(labels)) < len(labels):
        return ()
    return (*labels, *map(str, range(len(labels) + 1, count + 1)))


def read_photo_landmarks(
    path: Path, is_known: IsKnown = _nothing_known, say: Say = log.warning
) -> Mapping[str, Specimen | InputError]:
    """Read the landmarks of each photo or scan, by id.

    In a folder, a file that cannot be used gives an error in place of its specimen. `is_known` tells whether a
    photo has an id, which helps to choose the field that holds the ids.
    """
    found: dict[str, Specimen | InputError] = {}
    by_file = {}
    stems = _files(path, READERS.keys() - set(MESH_SUFFIXES))
    for file, stem in stems.items():
        try:
            by_file[file] = _read((file, file != path))
        except InputError as error:
            if file == path:
                raise
            found[without_photo_suffix(stem)] = InputError(str(error))
    seen: dict[str, Specimen] = {}
    specimens = _identified(path, by_file, stems, is_known, say, photo_first=True)
    for each in without_corner_points(in_label_order(specimens, say)):
        name = without_photo_suffix(each.name)
        if name in seen:
            found[name] = _repeated(name, seen[name], each)
        elif each.is_blank:
            found[name] = InputError(
                f"{each.place} has no points for this specimen. Place the points, or remove that specimen."
            )
        elif each.curves and not scheme_of_size(len(each.points)):
            found[name] = replace(each, points=np.vstack([each.points, *(c.points for c in each.curves)]))
        else:
            found[name] = each
        seen[name] = each
    if not found:
        raise _nothing_in(path)
    return found


def _files(path: Path, suffixes: Collection[str]) -> dict[Path, str]:
    """Return each file that has one of these suffixes, with the id that its path gives."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a landmark file, or a folder of them.")
    folder = path if path.is_dir() else path.parent
    files = find_files(path, suffixes) if path.is_dir() else [path]
    return {
        file: printable(id_of(file.relative_to(folder).as_posix()[: -len(suffix)]))
        for file in files
        if (suffix := _suffix(file)) in suffixes and not file.name.startswith("~$")  # Excel's lock files.
    }


def _suffix(file: Path) -> str:
    return ".mrk.json" if file.name.lower().endswith(".mrk.json") else file.suffix.lower()


def _read_all(path: Path, files: Collection[Path], workers: Workers | None) -> dict[Path, list[Specimen]]:
    """Read each file's specimens. A sample that is too large is refused before all of it is read."""
    by_file = {}
    first_few: list[Specimen] = []
    triangles, count, coordinates, double = None, 0, 0, False
    meshes = sum(_suffix(file) in MESH_SUFFIXES for file in files)
    is_slow = sum(file.stat().st_size for file in files if file.exists()) > _WORTH_PROCESSES
    readers = workers if workers and is_slow else Workers()
    tasks = [(file, file != path) for file in files]
    for file, specimens in zip(files, readers.map(_read, tasks, "Reading"), strict=True):
        for place, each in enumerate(specimens):
            # One copy of the triangles is enough, however many meshes there are.
            if triangles is None:
                triangles = each.triangles
            elif each.triangles is not None and _equal(each.triangles, triangles):
                specimens[place] = each = replace(each, triangles=triangles)
            if (compact := _compact(each.points)) is not each.points:
                specimens[place] = each = replace(each, points=compact)
            count += 1
            coordinates += each.points.size
            double |= each.points.dtype != np.float32
            # Every mesh must be of this size, so the first tells whether they will fit.
            check_total(path, count, max(coordinates, meshes * each.points.size, 1), double)
            if meshes and count <= _ENOUGH_TO_COMPARE:
                first_few.append(replace(each, name=file.stem))
            if meshes and count == _ENOUGH_TO_COMPARE:
                _check_alike(first_few)
        by_file[file] = specimens
    return by_file


def _equal(first: np.ndarray, second: np.ndarray) -> bool:
    return first is second or np.array_equal(first, second)


def _compact(points: np.ndarray) -> np.ndarray:
    """Convert points to single precision if that loses nothing. A view is kept, because a copy would free no memory."""
    if points.dtype == np.float32 or (points.base is not None and np.size(points.base) > points.size):
        return points
    single = points.astype(np.float32)
    return single if np.array_equal(single, points, equal_nan=True) else points


def _read(task: tuple[Path, bool]) -> list[Specimen]:
    """Read and check one file's specimens. In a folder, a file that holds no landmarks gives an empty list."""
    file, in_folder = task
    try:
        specimens = READERS[_suffix(file)](file)
    except NotLandmarks:
        if in_folder:
            return []
        raise
    checked = []
    for each in specimens:
        each = replace(each, file=file)
        for points in (each.points, *(curve.points for curve in each.curves)):
            check_size(each.place, len(specimens), max(len(points), 1), points.shape[1])
            if points.size and float(np.fmax.reduce(np.abs(points), axis=None)) > _LARGEST_COORDINATE:
                raise InputError(f"{each.place} has an infinite or huge coordinate. Correct the file.")
        checked.append(with_gaps(each))
    return checked


def _identified(
    path: Path,
    by_file: Mapping[Path, list[Specimen]],
    stems: Mapping[Path, str],
    is_known: IsKnown,
    say: Say,
    photo_first: bool,
) -> list[Specimen]:
    """Return all the specimens with their ids, and tell the user how the files were read."""
    photos = photo_ids({each.image for specimens in by_file.values() for each in specimens}, is_known)
    found = []
    notes: dict[str, list[str]] = defaultdict(list)
    for file, specimens in by_file.items():
        said = {each.note for each in specimens}
        if specimens:
            named, note = identified(specimens, stems[file], photos, is_known, photo_first)
            if file != path and len(named) == 1 and named[0].name == "0" and not named[0].image:
                named = [replace(named[0], name=stems[file])]  # tpsDig calls every file's first specimen 0.
            found += named
            said.add(note)
        elif not is_plainly_no_input(file.name):
            said.add("Skipped, because featurex finds no landmarks there.")
        for note in sorted(filter(None, said)):
            notes[note].append(printable(file.name if file == path else file.relative_to(path).as_posix()))
    for note, files in notes.items():
        say(f"{listing(files)}: {note}")
    return found


def _check_alike(specimens: list[Specimen]) -> None:
    first_mesh = next((each.triangles for each in specimens if each.triangles is not None), None)
    _check_same(
        specimens,
        lambda each: f"{counted(len(each.points), 'point')} in {each.points.shape[1]}D",
        "Import only specimens with the same points, and put raw scans through `featurex register`",
    )
    _check_same(
        specimens,
        lambda each: "one set of triangles" if each.triangles is first_mesh else "other triangles",
        "Import only meshes that share a topology, and put raw scans through `featurex register`",
    )
    _check_same(
        specimens,
        lambda each: "a SCALE" if each.scale else "no SCALE",
        "Give all specimens a scale or none, so that their sizes can be compared",
    )


def _check_same(specimens: list[Specimen], describe: Callable[[Specimen], str], remedy: str) -> None:
    kinds = [describe(each) for each in specimens]
    usual = Counter(kinds).most_common(1)[0][0]
    odd = [
        f"{each.name!r} ({each.place}) has {kind}"
        for each, kind in zip(specimens, kinds, strict=True)
        if kind != usual
    ]
    if odd:
        raise InputError(
            f"{listing(odd, 4)}, but {specimens[kinds.index(usual)].place} has {usual}. {remedy}."
        )


def _repeated(name: str, first: Specimen, second: Specimen) -> InputError:
    return InputError(
        f"The id {name!r} is in {first.place} and again in {second.place}. Rename or remove one."
    )


def _nothing_in(path: Path) -> InputError:
    return InputError(f"{path} holds no landmarks that featurex reads. Use one of: {', '.join(READERS)}.")
