"""The error that users see, and the wording that its messages share.

A message names a setting as Python does, in backticks: `id_column`. The command line shows that as a flag.
"""

import re
from collections.abc import Collection, Iterable, Mapping


class InputError(ValueError):
    """An error for input that cannot be used. The message names the file, the cause and the remedy."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join the first `most` items with commas and count the rest, as in `a, b, c and 4 more`."""
    names = [str(item) for item in items]
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def counted(number: int, noun: str) -> str:
    """Write a number with its noun in the singular or the plural, as in `1 photo` and `2 photos`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def did_you_mean(word: str, spellings: Mapping[str, str]) -> str:
    """Return a sentence that suggests the nearest known name, or an empty string.

    The keys of `spellings` are compared with `word`, and its values are the names as the user should type them.
    A name that starts with the word, as `age (years)` does with `age`, comes before a similar spelling.
    """
    from difflib import get_close_matches

    longer = [each for each in spellings if re.match(rf"{re.escape(word)}\b", each)]
    near = longer or get_close_matches(word, spellings, 1, 0.75)
    return f" Did you mean {spellings[near[0]]!r}?" if near else ""


def check_choice(setting: str, value: str, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise InputError(f"`{setting}` cannot be {value!r}. Choose from: {', '.join(allowed)}.")


def check_range(setting: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"`{setting}` cannot be {value}. Give a number from {low:,} to {high:,}.")
