"""The names of types (`WM01`) and of faces (`W-M01N03E02`)."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from featurex.errors import InputError, listing
from featurex.faces.parts import PARTS


def type_code(prefix: str, part: str, label: int) -> str:
    """Return a type's code, such as `WM01`. An outlier has no code."""
    return "" if label < 0 else f"{prefix}{PARTS[part].letter}{label + 1:02}"


def face_code(prefix: str, labels: Mapping[str, int]) -> str:
    """Return a face's code, such as `W-M01N03E02`. An outlier's number is 00."""
    return f"{prefix}-" + "".join(f"{PARTS[part].letter}{label + 1:02}" for part, label in labels.items())


def read_code(code: str, counts: Mapping[str, Mapping[str, int]]) -> tuple[str, dict[str, int]]:
    """Split a face code into its prefix and labels, given each prefix's number of types of each part."""
    prefix, _, rest = code.strip().upper().replace("–", "-").rpartition("-")
    first = next(iter(counts))
    example = face_code(first, dict.fromkeys(counts[first], 0))
    if not prefix or not re.fullmatch(r"([A-Z]\d{1,2})+", rest):
        raise InputError(f"{code!r} is not a face code. Give one such as {example}.")
    if prefix not in counts:
        raise InputError(
            f"No group's codes start with {prefix}, as {code} does. Choose from: {listing(counts)}."
        )
    parts, labels = {PARTS[part].letter: part for part in counts[prefix]}, {}
    for letter, number in re.findall(r"(\D)(\d+)", rest):
        if (part := parts.get(letter)) is None or part in labels:
            raise InputError(
                f"{code} repeats {letter}, or no part has that letter. Give a code such as {example}."
            )
        if not 1 <= int(number) <= counts[prefix][part]:
            raise InputError(
                f"{code} names {part} type {number}. Choose from {letter}01 to "
                f"{letter}{counts[prefix][part]:02}."
            )
        labels[part] = int(number) - 1
    return prefix, {part: labels[part] for part in counts[prefix] if part in labels}


def group_prefixes(groups: Sequence[str]) -> dict[str, str]:
    """Give each group a unique prefix: its initials, or more of its name if the initials are not unique."""
    words = {group: re.findall(r"[^\W_]+", group.upper()) or ["G"] for group in groups}
    # A spreadsheet would read a code such as 1E01 as a number.
    words = {group: ["G", *parts] if parts[0][0].isdigit() else parts for group, parts in words.items()}
    prefixes: dict[str, str] = {}
    for length in range(1, 5):
        tries = {
            group: "".join(word if word.isdigit() else word[:length] for word in parts)
            for group, parts in words.items()
            if group not in prefixes
        }
        taken = Counter([*tries.values(), *prefixes.values()])
        prefixes |= {group: prefix for group, prefix in tries.items() if taken[prefix] == 1}
    return {
        group: prefixes.get(group, f"{words[group][0][0]}_{number}") for number, group in enumerate(groups, 1)
    }
