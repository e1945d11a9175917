"""The requests that the page sends. static/edits.js is the page's side of them."""

from dataclasses import dataclass, field

import numpy as np

from featurex.errors import InputError
from featurex.store.decisions import Decisions
from featurex.store.index import Entry

Point = tuple[float, float]
# Points by index. Each is None in a photo in which no face was found. A scan's point may also have a depth.
Points = dict[int, tuple[float, ...] | None]


class ConflictError(InputError):
    """An error for a face that has changed since the page loaded it."""

    @classmethod
    def of(cls, moved: int) -> "ConflictError":
        return cls(f"Another tab or window has moved {moved} of the same points meanwhile.")


@dataclass
class Change:
    points: Points = field(default_factory=dict)
    fixed: list[int] = field(default_factory=list)  # the indices in `points` that the user placed one by one
    accepted: bool | None = None
    excluded: bool | None = None

    def check(self, decisions: Decisions, entry: Entry, subject: str) -> None:
        whole = [each.name for each in decisions.exclusions if each.of_subject and each.covers(entry)]
        whole += decisions.of_subjects([subject])
        if self.excluded is False and whole:
            raise InputError(
                f"This face is excluded with its subject, {whole[0]}. `featurex exclude` can let that subject "
                "in again."
            )

    def decide(
        self, decisions: Decisions, kind: str, entry: Entry, points: np.ndarray, original: Entry | None
    ) -> None:
        """Record the decisions on a face with these points. If the face is a copy, `original` is its original."""
        if self.accepted:
            decisions.accept(entry, points)
        elif self.accepted is not None:
            decisions.withdraw_acceptance(entry.digests)
        if self.excluded:
            decisions.exclude(kind, entry, original)
        elif self.excluded is not None:
            decisions.let_in(entry)


@dataclass
class Edit:
    sender: str  # identifies one load of the page
    number: int  # the edit's number among its sender's edits
    change: Change
    expected: Points

    def applied_to(self, points: np.ndarray) -> np.ndarray:
        """Return the edited points. Raise ConflictError if a point is neither where the page saw it nor at its goal."""
        changed, seen = _with_moves(points, self.change.points), _with_moves(points, self.expected)
        is_due = np.isin(np.arange(len(points)), list(self.change.points)) & agree(points, changed)
        if moved := np.count_nonzero(~(agree(points, seen) | is_due)):
            raise ConflictError.of(int(moved))
        return changed


@dataclass
class FitRequest:
    """A request for a fit, with either three `clicks`, or all the `points` and the indices of the `fixed` ones."""

    clicks: tuple[Point, Point, Point] | None = None
    points: list[Point] = field(default_factory=list)
    fixed: list[int] = field(default_factory=list)


def agree(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Tell for each point whether it is in the same place in both arrays."""
    return np.isclose(points, others, rtol=0, atol=1e-6, equal_nan=True).all(axis=1)


def _with_moves(points: np.ndarray, moves: Points) -> np.ndarray:
    result = points.copy()
    for index, point in moves.items():
        if not 0 <= index < len(points):
            raise InputError(f"The template has no point {index + 1}.")
        if point is not None and len(point) != 2:
            raise InputError("A photo's point has two coordinates.")
        result[index] = point or np.nan
    return result
