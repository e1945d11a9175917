"""The named feature sets, and how each is reduced inside a fold."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from featurex.descriptors import TEXTURES
from featurex.faces.deep import DEEP_FEATURES
from featurex.shape.procrustes import ShapeFeatures, SparseShapeFeatures, gpa
from featurex.stats.folds import Features, Gram, Joined, Standardised, Summed, TallFeatures
from featurex.stats.large import MOST_ROWS
from featurex.stats.tall import Columns, JoinedColumns, sketch

FEW_DIMENSIONS = (5, 10, 15, 20, 25, 30, 35, 40, 50)
MANY_DIMENSIONS = (5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80)
DESCRIPTOR_COMPONENTS, FUSED_COMPONENTS = 85, 40
# The sets with no cut in dimensions lose most by a sketch, so they keep their Gram matrices up to this many rows.
MOST_UNCUT_ROWS = 2500
# With more rows, they are cut after all, to this many principal components.
TALL_COMPONENTS = 256

_IN_MIXED_UNITS = ("structural", "colour", "fingerprint")
# By the kind of input, the arrays of the set `all`, and what they are. SIFT's keypoints differ between faces.
_ALL = {
    "photos": (
        ("structural", "hog", "lbp", "gabor", "gist", "sift_landmarks", "shape", "colour"),
        "the structural features; HOG, LBP, Gabor, Gist and SIFT at 21 points of the segmented face; Procrustes "
        "coordinates; and the skin’s colour and contrasts, each with an equal weight",
    ),
    "shapes": (("shape",), "Procrustes coordinates"),
    "prints": (("fingerprint",), "standardised positions and directions of 16 minutiae"),
}

# Gives the named array of each row in turn.
Arrays = Callable[[str], Iterable[np.ndarray]]


@dataclass(frozen=True)
class FeatureBuilder:
    """A maker of features from named arrays, in the way that suits the number of rows."""

    plain: Callable[[str], Any]
    standardised: Callable[[str], Any]
    shapes: Callable[[str], Any]
    joined: Callable[[list[Any], int], Any]
    summed: Callable[[list[Any]], Any]

    @classmethod
    def of(cls, arrays: Arrays, rows: int, is_uncut: bool = False) -> "FeatureBuilder":
        def stacked(name: str) -> np.ndarray:
            found = arrays(name)
            return found if isinstance(found, np.ndarray) else np.array(list(found))

        def shapes(name: str) -> Features:
            if rows <= MOST_ROWS:
                landmarks = stacked(name)
                is_sparse = 2 * landmarks.shape[1] < rows
                return SparseShapeFeatures(landmarks) if is_sparse else ShapeFeatures.of(landmarks)
            return Gram.of(gpa(stacked(name)).aligned.reshape(rows, -1))

        if rows > (MOST_UNCUT_ROWS if is_uncut else MOST_ROWS):  # Gram matrices give way to sketches.
            return cls(
                cache(lambda name: Columns(sketch(arrays(name)))),
                lambda name: Columns(stacked(name), standardised=True),
                cache(lambda name: Columns(sketch(gpa(stacked(name)).aligned))),
                JoinedColumns,
                partial(JoinedColumns, size=TALL_COMPONENTS),
            )
        return cls(
            cache(lambda name: Gram.of(stacked(name))),
            lambda name: Standardised(stacked(name)),
            cache(shapes),
            Joined,
            Summed,
        )

    def appearance(self, prefix: str = "") -> Any:
        return self.joined([self.plain(prefix + name) for name in TEXTURES], DESCRIPTOR_COMPONENTS)

    def uncut(self, halves: Sequence[Sequence[str]]) -> Any:
        """Join named arrays whole. The halves have equal weights, and so have the arrays within each."""
        ways = {"shape": self.shapes} | dict.fromkeys(_IN_MIXED_UNITS, self.standardised)
        parts = [[ways.get(name, self.plain)(name) for name in names] for names in halves]
        sums = [each[0] if len(each) == 1 else self.summed(each) for each in parts]
        return sums[0] if len(sums) == 1 else self.summed(sums)


@dataclass(frozen=True)
class FeatureDefinition:
    inputs: str  # photos, shapes or prints
    dimensions: tuple[int, ...]
    description: str
    build: Callable[[FeatureBuilder], Features | TallFeatures]
    uncut: tuple[str, ...] = ()  # its arrays, if it has no cut in dimensions


def _uncut(inputs: str, description: str, *halves: Sequence[str]) -> FeatureDefinition:
    arrays = tuple(name for names in halves for name in names)
    return FeatureDefinition(inputs, (), description, lambda builder: builder.uncut(halves), arrays)


def _all(inputs: str, deep: Sequence[str] = ()) -> FeatureDefinition:
    """Define the set `all` for one kind of input. Deep features that join it weigh as much as all the rest."""
    arrays, description = _ALL[inputs]
    if not deep or inputs != "photos":
        return _uncut(inputs, description, arrays)
    return _uncut(
        inputs, f"{description}; and {' and '.join(deep)}, with the weight of all those", arrays, deep
    )


def _alone(name: str, description: str) -> FeatureDefinition:
    return FeatureDefinition("photos", MANY_DIMENSIONS, description, lambda builder: builder.plain(name))


FEATURE_SETS = {
    "structural": FeatureDefinition(
        "photos",
        FEW_DIMENSIONS,
        "1134 distances and angles of 21 points, as z scores",
        lambda builder: builder.standardised("structural"),
    ),
    "appearance": FeatureDefinition(
        "photos",
        MANY_DIMENSIONS,
        "HOG, LBP, Gabor, Gist and SIFT of the segmented face, each reduced to at most "
        f"{DESCRIPTOR_COMPONENTS} components and scaled to equal variance",
        FeatureBuilder.appearance,
    ),
    "all": _all("photos"),
    **{name: _uncut("photos", description, [name]) for name, description in DEEP_FEATURES.items()},
    "cropped": FeatureDefinition(
        "photos",
        MANY_DIMENSIONS,
        "the five appearance descriptors of an unmasked square of two pupil distances",
        lambda builder: builder.appearance("cropped_"),
    ),
    **{name: _alone(name, f"the {name} descriptor of the segmented face") for name in TEXTURES},
    "sift_landmarks": _alone("sift_landmarks", "SIFT at the 21 points of the segmented face"),
    "fused": FeatureDefinition(
        "photos",
        MANY_DIMENSIONS,
        f"structural and appearance features, each reduced to at most {FUSED_COMPONENTS} components and "
        "scaled to equal variance",
        lambda builder: builder.joined(
            [builder.standardised("structural"), builder.appearance()], FUSED_COMPONENTS
        ),
    ),
    "shape": FeatureDefinition(
        "shapes", FEW_DIMENSIONS, "Procrustes coordinates", lambda builder: builder.shapes("shape")
    ),
    "fingerprint": FeatureDefinition(
        "prints",
        FEW_DIMENSIONS,
        "standardised positions and directions of 16 minutiae",
        lambda builder: builder.standardised("fingerprint"),
    ),
}
_ALIASES = {"segmented": "appearance", "appearance_segmented": "appearance", "appearance_cropped": "cropped"}


@dataclass(frozen=True)
class FeatureSet:
    """Features of photos, scans or prints. `subjects` numbers each row's subject, from 0."""

    name: str
    features: Features | TallFeatures
    subjects: np.ndarray
    dimensions: tuple[int, ...]
    description: str = ""
    is_uncut: bool = False  # whether it has one number of dimensions, and learners of its own


def standard_name(name: str) -> str | None:
    """Return a built-in set's name in its standard spelling, or None for any other name."""
    spelt = name.casefold().replace("-", "_").replace(":", "_")
    return _ALIASES.get(spelt, spelt if spelt in FEATURE_SETS else None)


def feature_names(names: Sequence[str]) -> list[str]:
    """List the built-in sets among these names, once each."""
    return list(dict.fromkeys(filter(None, map(standard_name, names))))


def feature_definitions(names: Sequence[str], inputs: str) -> dict[str, FeatureDefinition]:
    """Define built-in sets. `all` is made of this kind of input, and of any deep features among the names."""
    deep = [name for name in DEEP_FEATURES if name in names]
    return {name: _all(inputs, deep) if name == "all" else FEATURE_SETS[name] for name in names}


def feature_sets(
    names: Sequence[str], arrays: Arrays, subjects: np.ndarray, inputs: str = "photos"
) -> list[FeatureSet]:
    """Build named sets from the arrays of one kind of input."""
    rows, sets = len(subjects), []
    builder = uncut_builder = FeatureBuilder.of(arrays, rows)
    if MOST_ROWS < rows <= MOST_UNCUT_ROWS:
        uncut_builder = FeatureBuilder.of(arrays, rows, is_uncut=True)
    for name, each in feature_definitions(names, inputs).items():
        if each.uncut:
            features = each.build(uncut_builder)
            width = sum(next(iter(arrays(array))).size for array in each.uncut)
            width = min(width, TALL_COMPONENTS) if isinstance(features, TallFeatures) else width
            sets.append(FeatureSet(name, features, subjects, (width,), each.description, is_uncut=True))
        else:
            sets.append(FeatureSet(name, each.build(builder), subjects, each.dimensions, each.description))
    return sets
