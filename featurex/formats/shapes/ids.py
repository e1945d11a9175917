"""Choose each specimen's id from the field of its file that names it best."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PureWindowsPath

from featurex.errors import listing
from featurex.formats.files import composed
from featurex.formats.shapes.specimens import Specimen
from featurex.formats.suffixes import without_photo_suffix

IsKnown = Callable[[str], bool]
_FILE_NAME = "the file's name"
_PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
_COUNTS_START_BELOW = 100


def photo_ids(images: Collection[str], is_known: IsKnown) -> dict[str, str]:
    """Turn each photo's path into an id: the longest known end of the path, or else the part that is unique."""
    paths = {image: PureWindowsPath(image) for image in images if image}
    # Files that differ only in their suffix keep it, as the photos' own ids do.
    spellings = Counter(without_photo_suffix(str(path)) for path in set(paths.values()))
    for image, path in paths.items():
        if spellings[stem := without_photo_suffix(str(path))] == 1:
            paths[image] = PureWindowsPath(stem)
    parts = {image: path.parts[bool(path.anchor) :] for image, path in paths.items()}
    shared = _shared_depth([each[:-1] for each in parts.values()])
    names_differ = len({path.name for path in paths.values()}) == len(paths)
    ids = {}
    for image, each in parts.items():
        ends = ("/".join(each[start:]) for start in range(len(each)))
        is_elsewhere = paths[image].anchor or ".." in each
        own = each[-1:] if is_elsewhere and names_differ else each[shared:]
        ids[image] = next(filter(is_known, ends), "/".join(part for part in own if part != ".."))
    return ids


def _shared_depth(folders: list[tuple[str, ...]]) -> int:
    """Count the leading folders that all the paths share. A single path shares none."""
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    return len(list(levels)) if len(folders) > 1 else 0


def identified(
    specimens: Sequence[Specimen], stem: str, photos: Mapping[str, str], is_known: IsKnown, photo_first: bool
) -> tuple[list[Specimen], str]:
    """Give ids to one file's specimens, and return a note if its fields disagree. `stem` is the file's own id."""
    image_field = specimens[0].image_field
    columns = {field: [each.fields[field] for each in specimens] for field in specimens[0].fields}
    if image_field in columns:
        columns[image_field] = [photos.get(image, "") for image in columns[image_field]]
    columns = {field: names for field, names in columns.items() if any(names)}
    names, note = [each.name for each in specimens], ""
    if columns:
        fields = list(columns)
        if len(specimens) == 1:
            columns[_FILE_NAME] = [stem]
        chosen = _best(columns, image_field, is_known, photo_first)
        names = columns[chosen]
        if image_field in columns:
            names = [name or photo for name, photo in zip(names, columns[image_field], strict=True)]
        if others := [field for field in fields if _disagree(columns[field], names)]:
            reason = ", which fits the table or the photos" if any(map(is_known, names)) else ""
            note = f"Ids are from {chosen}{reason}, and not from {listing(others, 3)}."
        elif chosen != image_field and _is_count(names) and "0" in names and len(names) > 1:
            note = f"Ids are from {chosen}, which counts from 0. Check that the subjects' ids do too."
    if len(specimens) == 1:
        return [replace(specimens[0], name=names[0] or stem)], note
    numbered = enumerate(zip(specimens, names, strict=True), 1)
    return [replace(each, name=name or f"{stem}_{number}") for number, (each, name) in numbered], note


def _best(columns: dict[str, list[str]], image_field: str, is_known: IsKnown, photo_first: bool) -> str:
    """Choose the field with the most known ids. In a tie, choose the field that the format lists first."""
    fits = {field: sum(map(is_known, filter(None, names))) for field, names in columns.items()}
    fields = list(columns)
    if image_field in columns:
        # A count fits a table of numbered subjects by chance, and tpsDig's starts at 0.
        for field, names in columns.items():
            fits_better = 2 * fits[field] > len(names) and not fits[image_field] and "0" not in names
            if field not in (image_field, _FILE_NAME) and _is_count(names) and not fits_better:
                fields.remove(field)
    # Where a plain number and the photo's or the file's name both fit, the number may do so by chance.
    name_field = image_field if image_field in columns else _FILE_NAME
    are_numbers = all(map(_PLAIN_NUMBER.fullmatch, columns[fields[0]]))
    if (photo_first and name_field == image_field) or (fits.get(name_field) and are_numbers):
        fields.sort(key=lambda field: field != name_field)
    # A repeat is a slip in the likeliest field, unless the photos tell the specimens apart.
    distinct = [field for field in fields if _are_distinct(columns[field])]
    best = max(distinct or fields, key=fits.__getitem__)
    return best if best == image_field or fits[best] else fields[0]


def _is_count(names: list[str]) -> bool:
    given = list(filter(None, names))
    return all(map(_PLAIN_NUMBER.fullmatch, given)) and min(map(int, given)) < _COUNTS_START_BELOW


def _are_distinct(names: list[str]) -> bool:
    given = list(filter(None, names))
    return len(set(given)) == len(given)


def _disagree(first: list[str], second: list[str]) -> bool:
    pairs = zip(map(without_photo_suffix, first), map(without_photo_suffix, second), strict=True)
    return any(one and composed(one) != composed(other) for one, other in pairs)
