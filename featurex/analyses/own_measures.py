"""The values of a lab's own distances, angles and ratios."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featurex.analyses.anatomy import Anatomy
from featurex.analyses.measure_names import unit_of
from featurex.errors import InputError, did_you_mean, listing
from featurex.formats.tables import fold
from featurex.inputs.sample import Sample
from featurex.inputs.scans.naming import named_points
from featurex.inputs.shapes.reading import labels_of
from featurex.schemes.anthropometry import SCAN_POINTS, spellings
from featurex.shape.measures import DISTANCES, FEATURE_SIZES, angle_at, named_landmarks
from featurex.store.state import Definition, OwnMeasures

# A result reads this name if it depends on which measures are defined.
OWN_MEASURES = "own_measures"
_NUMBER = re.compile(r"(\d{1,9})(?:\.0+)?", re.ASCII)


def own_unit(definition: Definition, kind: str) -> str:
    """Return the unit of a lab's measure for one kind of input. A photo's pixels depend on the camera."""
    length = {"scans": "mm", "photos": "pupil distances"}.get(kind, "input units")
    return {"distance": length, "angle": "°", "ratio": ""}[definition.type]


def own_meaning(definition: Definition) -> str:
    """Define a lab's measure in words."""
    a, b, *more = (f"point {found[1]}" if (found := _NUMBER.fullmatch(t)) else t for t in definition.terms)
    if definition.type == "distance":
        return f"the distance from {a} to {b}"
    if definition.type == "angle":
        return f"the angle at {b}, between {a} and {more[0]}"
    if more:
        return f"the distance from {a} to {b}, divided by the distance from {more[0]} to {more[1]}"
    return f"{a} divided by {b}"


def with_parts(definition: Definition, table: OwnMeasures) -> list[Definition]:
    """Return a definition, followed by those of the distances that it divides."""
    terms = set(map(fold, definition.terms)) if _divides_measures(definition) else set()
    return [definition, *(each for each in table.definitions if fold(each.name) in terms)]


def _divides_measures(definition: Definition) -> bool:
    return definition.type == "ratio" and len(definition.terms) == 2


@dataclass(frozen=True)
class Measurer:
    """Measures a table's definitions on a sample, whose semilandmarks should lie where they were placed."""

    sample: Sample
    table: OwnMeasures

    def all(self) -> dict[str, np.ndarray]:
        """Return each measure's value for every input."""
        return {definition.name: self.values(definition) for definition in self.table.definitions}

    def values(self, definition: Definition) -> np.ndarray:
        """Return one measure's value for every input, with NaN where an input lacks a point."""
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                values = self._values(definition)
        except InputError as error:
            raise InputError(f"{self.table.file} cannot give {definition.name}. {error}") from None
        return np.where(np.isfinite(values), values, np.nan)

    def _values(self, definition: Definition) -> np.ndarray:
        terms = definition.terms
        if definition.type == "distance":
            return self._distance(terms)
        if definition.type == "angle":
            self._ends(terms[::2])
            (corner, first), (_, second) = self._ends(terms[1::-1]), self._ends(terms[1:])
            return angle_at(corner, first, second)
        if _divides_measures(definition):
            return self._length(terms[0]) / self._length(terms[1])
        return self._distance(terms[:2]) / self._distance(terms[2:])

    def _ends(self, terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        start, end = map(self._point, terms)
        if np.array_equal(start, end):
            raise InputError(f"{terms[0]!r} and {terms[1]!r} are the same point. Give different points.")
        return start, end

    def _distance(self, terms: Sequence[str]) -> np.ndarray:
        lengths = np.linalg.norm(np.subtract(*self._ends(terms)), axis=1)
        if self.sample.kind == "photos":
            return lengths / np.linalg.norm(self._named["left_pupil"] - self._named["right_pupil"], axis=1)
        return lengths

    def _length(self, name: str) -> np.ndarray:
        """Return the values of a distance that the table or featurex defines."""
        own = {each.name: each for each in self.table.definitions if each.type == "distance"}
        kind = self.sample.kind
        # The sizes that featurex gives to imports are not in the files' units, as the lab's own distances are.
        usual = [each for each in DISTANCES | FEATURE_SIZES if kind != "shapes" and unit_of(each, kind)]
        known = {fold(each): each for each in (*own, *usual)}
        if (found := known.get(fold(name))) is None:
            choices = (
                f"two of these distances: {listing(known.values(), 30)}" if known else "two of its distances"
            )
            raise InputError(f"{name[:60]!r} is not a distance. A ratio takes four points, or {choices}.")
        if found in own:
            return self._distance(own[found].terms)
        return self._usual.get(found, np.full(len(self.sample.ids), np.nan))

    @cached_property
    def _usual(self) -> dict[str, np.ndarray]:
        return Anatomy(self.sample).measures()

    def _point(self, term: str) -> np.ndarray:
        if number := _NUMBER.fullmatch(term):
            return self._numbered(int(number[1]))
        if (name := self._spellings.get(fold(term))) is not None:
            return self._named[name]
        guess = did_you_mean(fold(term), self._spellings)
        names = f", or one of: {listing(self._named, 45)}" if self._named else ""
        raise InputError(
            f"The {self.sample.kind} have no point named {term[:60]!r}.{guess} Give a number from 1 to "
            f"{self._points.shape[1]}{names}."
        )

    def _numbered(self, number: int) -> np.ndarray:
        sample, count = self.sample, self._points.shape[1]
        if not 1 <= number <= count:
            raise InputError(f"There is no point {number}. The points are numbered from 1 to {count}.")
        point = self._points[:, number - 1].astype(float)
        if sample.kind == "photos" and sample.scheme and number - 1 in sample.scheme.shown.off_face:
            is_guess = np.array([entry.facts["landmarks"] == "detector" for entry in sample.entries])
            if is_guess.all():
                raise InputError(
                    f"Point {number} lies on the ears, hair or neck, where featurex only guesses it. Choose a "
                    "point on the face, or give `featurex extract` landmark files of your own."
                )
            point[is_guess] = np.nan
        return point

    @cached_property
    def _points(self) -> np.ndarray:
        """The (inputs, points, dims) landmarks, in the order in which `export` writes them."""
        scheme = self.sample.scheme
        return scheme.shown_points(self.sample.points) if scheme else self.sample.points

    @cached_property
    def _named(self) -> Mapping[str, np.ndarray]:
        sample = self.sample
        if sample.kind == "scans":
            # A point that no scan shows yet, such as tragion, is missing and not unknown.
            missing = dict.fromkeys(SCAN_POINTS, np.full((len(sample.ids), 3), np.nan))
            return missing | named_points(sample.index, sample.entries)
        scheme = sample.named.scheme
        named = named_landmarks(sample.named.points.astype(float), scheme) if scheme else {}
        labels = enumerate(labels_of(sample.index))
        return named | {
            label: self._points[:, place].astype(float) for place, label in labels if not label.isdigit()
        }

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Each point's name by the ways to write it. A lab's own name comes before one of Farkas's."""
        others = {fold(each): name for name in self._named if name in SCAN_POINTS for each in spellings(name)}
        return others | {fold(name): name for name in self._named}
