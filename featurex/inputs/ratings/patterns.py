"""Split column titles that name two things, such as a face and a trait in `f01_trust`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from featurex.inputs.ratings.long_form import Titles

FIELD = re.compile(r"\{(face|rater|trait)\}")
_BETWEEN_LETTER_AND_DIGIT = r"(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])"
_CUTS = (0, -1, 1, -2, 2, -3, 3, -4)  # which of a title's separators may part its halves


@dataclass(frozen=True)
class Grid:
    """A grid holds titles of two halves, in which each half occurs with several different other halves."""

    separator: str
    halves: dict[str, tuple[str, str]]

    def side(self, index: int) -> list[str]:
        return list(dict.fromkeys(pair[index] for pair in self.halves.values()))

    @property
    def merit(self) -> tuple[int, int]:
        """Score the grid. More titles are better, and in a tie, fewer different halves are better."""
        return len(self.halves), -len(self.side(0)) - len(self.side(1))


def find_grid(titles: list[str]) -> Grid:
    """Find the best way to split the titles in two. The grid is empty if they cannot be split."""
    separators = sorted({mark for title in titles for mark in re.findall(r"[\W_]+", title)})
    return max((_grid(titles, separator) for separator in [*separators, ""]), key=lambda grid: grid.merit)


def matching(titles: Iterable[str], pattern: str) -> Titles:
    """Read the titles that fit a pattern such as `{face}_{trait}`."""
    pieces = FIELD.split(pattern)
    literals, fields = pieces[::2], pieces[1::2]
    regex = re.compile("(.+)".join(map(re.escape, literals)), re.IGNORECASE)
    found = {match[0]: match.groups() for match in map(regex.fullmatch, titles) if match}
    if len(fields) == 2:
        # In `f01_very_warm` and `face_01_warm`, only the other titles tell which underscore is meant.
        inner = {title: title[len(literals[0]) : len(title) - len(literals[2])] for title in found}
        grid = _grid(list(inner.values()), literals[1])
        if grid.halves:
            separator, cut = literals[1], _best_cut(list(inner.values()), literals[1])
            parted = {title: _parted(text, separator, cut) for title, text in inner.items()}
            # A trait that only one face has, as in `rater_age`, is none.
            other = fields.index("trait") if "trait" in fields else 1
            known = set(grid.side(other))
            found = {title: pair for title, pair in parted.items() if pair and pair[other] in known}
    return {title: dict(zip(fields, groups, strict=True)) for title, groups in found.items()}


def _grid(titles: list[str], separator: str) -> Grid:
    return _grid_at(titles, separator, _best_cut(titles, separator))


def _best_cut(titles: list[str], separator: str) -> int:
    return max(_CUTS, key=lambda cut: _grid_at(titles, separator, cut).merit)


def _grid_at(titles: list[str], separator: str, cut: int) -> Grid:
    halves = {title: pair for title in titles if (pair := _parted(title, separator, cut))}
    while True:
        firsts, seconds = (Counter(pair[side] for pair in halves.values()) for side in (0, 1))
        kept = {title: pair for title, pair in halves.items() if firsts[pair[0]] > 1 and seconds[pair[1]] > 1}
        if len(kept) == len(halves):
            return Grid(separator, kept)
        halves = kept


def _parted(title: str, separator: str, cut: int) -> tuple[str, str] | None:
    marks = list(re.finditer(re.escape(separator) or _BETWEEN_LETTER_AND_DIGIT, title, re.IGNORECASE))
    if not -len(marks) <= cut < len(marks):
        return None
    first, second = title[: marks[cut].start()], title[marks[cut].end() :]
    return (first, second) if first and second else None
