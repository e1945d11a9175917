"""Learn the pose, the smile and the standardised shape, for `featurex/pose/weights.npz`.

python -m models.train_pose DATA DLIB_MODEL

Every slope comes from the differences between two pictures of one person, so that none can take up a
difference between people.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import Ridge

from featurex.faces.transforms import transform
from featurex.pose.head import Head, HeadModel
from featurex.pose.shape_model import ShapeModel
from featurex.pose.standard import FILE, PoseModel
from featurex.schemes import MEDIAPIPE, PUPILS, SCHEMES, Scheme
from models.pose_examples import BASES, Example, examples

# A real photo weighs as much as this many drawn views.
REAL_WEIGHT = 4
SYMMETRIC_COMPONENTS, ASYMMETRIC_COMPONENTS, SURFACE_COMPONENTS = 30, 20, 80
TERM_PENALTY, TURN_PENALTY, SMILE_PENALTY, PITCH_PENALTY = 0.3, 10, 1, 0.3
NEIGHBOURS = 6
# In pixels of the aligned face: how far the lips and the irises reach from their middles.
_MOUTH_RADIUS, _IRIS_RADIUS = 62, 11.5


def train(data: Sequence[Example]) -> PoseModel:
    model = _head_model(data)
    data = [each for each in data if not each.is_reshaped]
    heads = [model.head(each.surface) for each in data]
    return PoseModel(model, {name: _shape_model(scheme, data, heads) for name, scheme in SCHEMES.items()})


def _head_model(data: Sequence[Example]) -> HeadModel:
    # London's neutral photos say what level is, as they do for the reference shape.
    level = np.mean([each.surface for each in data if each.is_base and each.source == "neutral"], axis=0)
    mean, mirror = _symmetric(level)
    upper = np.flatnonzero(mean[:, 1] <= MEDIAPIPE.point(mean, "subnasale")[1])
    lips = np.linalg.norm((mean - MEDIAPIPE.point(mean, "upper_lip_bottom"))[:, :2], axis=1) < _MOUTH_RADIUS
    mean -= mean[upper].mean(axis=0)
    unlearnt = [np.zeros_like(mean), np.array(0.0)] * 2
    model = HeadModel(mean / np.linalg.norm(mean[upper]), upper, np.ones(2), *unlearnt)
    model = replace(model, gains=_gains(model, data))

    facing = np.array([model.facing(each.surface) for each in data])
    facing = (facing + facing[:, mirror] * [-1, 1, 1]) / 2
    surfaces = facing.reshape(len(data), -1)
    axes = _principal_axes(surfaces, SURFACE_COMPONENTS)

    # Nobody has said which of the portraits smile.
    weights = _weights(data) * [each.source != "portraits" for each in data]
    smile = Ridge(SMILE_PENALTY).fit(surfaces @ axes, _smile_strengths(data, facing[:, lips]), weights)
    pitch_weights = axes @ _pitch_errors(model, data, surfaces @ axes)
    is_level = [each.is_base and each.source == "neutral" for each in data]
    model = replace(
        model,
        pitch_weights=pitch_weights.reshape(-1, 3),
        pitch_offset=-surfaces[is_level].mean(axis=0) @ pitch_weights,
        smile_weights=(axes @ smile.coef_).reshape(-1, 3),
        smile_offset=np.array(smile.intercept_),
    )
    return replace(model, gains=model.gains * _gains(model, data))


def _angle_changes(model: HeadModel, data: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Give each picture's yaw and pitch less those of its base photo: as they were drawn, and as they are found."""
    angles = np.array([(head.yaw, head.pitch) for head in (model.head(each.surface) for each in data)])
    return np.array([each.drawn or (0, 0) for each in data]), angles - angles[_bases(data)]


def _gains(model: HeadModel, data: Sequence[Example]) -> np.ndarray:
    true, found = _angle_changes(model, [each for each in data if each.source == "neutral"])
    return (found * true).sum(axis=0) / (true**2).sum(axis=0)


def _pitch_errors(model: HeadModel, data: Sequence[Example], scores: np.ndarray) -> np.ndarray:
    """Regress the error in pitch on the surface's components, so that another shape is not taken for a tilt."""
    true, found = _angle_changes(model, data)
    # Between two real photos the head has tipped by an unknown angle, so such pairs count for little.
    weights = [3 if each.is_reshaped else 1 if each.source in BASES else 0.1 for each in data]
    ridge = Ridge(PITCH_PENALTY, fit_intercept=False)
    return ridge.fit(scores - scores[_bases(data)], (found - true)[:, 1], weights).coef_


def _smile_strengths(data: Sequence[Example], lips: np.ndarray) -> np.ndarray:
    """Measure how far each smile has moved the lips from the person's neutral photo. The mean smile has 1."""
    lips = (lips - lips.mean(axis=1, keepdims=True)).reshape(len(data), -1)
    moves = lips - lips[_bases(data)]
    fronts = {
        each.person: row for row, each in enumerate(data) if each.source == "smiling_front" and not each.drawn
    }
    usual = moves[list(fronts.values())].mean(axis=0)
    strengths = moves @ usual / (usual @ usual)
    # A drawn view of a frontal smile has the strength of its photo.
    rows = [fronts[each.person] if each.source == "smiling_front" else row for row, each in enumerate(data)]
    return strengths[rows] * ["smiling" in each.source for each in data]


def _shape_model(scheme: Scheme, data: Sequence[Example], heads: Sequence[Head]) -> ShapeModel:
    model, level = _untrained(scheme, data)
    unturned = [
        model.unturned(each.points[scheme.name], head) for each, head in zip(data, heads, strict=True)
    ]
    shapes = [transform(model.to_frame(points), points) for points in unturned]
    gaps = [model.gap(shape) for shape, each in zip(shapes, data, strict=True) if each.is_neutral]
    model = replace(model, closed_gap=np.array(np.percentile(gaps, 97)))
    conditions = [model.conditions(shape, head) for shape, head in zip(shapes, heads, strict=True)]
    symmetric, asymmetric = np.array([model.sides(shape) for shape in shapes]).swapaxes(0, 1)

    # A relief is not the true head. Its error grows with the turn that was drawn, and changes its sign when a
    # turned photo is turned back. These terms take that error up, and are then thrown away.
    flaws = np.array(
        [
            (1, own.yaw * each.drawn[0] / 45) if each.drawn else (0, 0)
            for each, own in zip(data, conditions, strict=True)
        ]
    )
    terms = np.column_stack([flaws, [each.symmetric_terms for each in conditions]])
    slopes = _slopes_within_people(data, terms, symmetric, TERM_PENALTY)
    symmetric = symmetric - terms @ slopes
    terms = np.array([each.asymmetric_terms for each in conditions])
    asymmetric_slopes = _slopes_within_people(data, terms, asymmetric, TERM_PENALTY)
    asymmetric = asymmetric - terms @ asymmetric_slopes

    # The irises follow the gaze, which says nothing of shape.
    from_pupils = np.linalg.norm(level[:, None] - scheme.points(level, PUPILS), axis=2).min(axis=1)
    used = (np.isin(np.arange(scheme.size), scheme.on_face) & (from_pupils > _IRIS_RADIUS)).repeat(2)
    symmetric_axes = _principal_axes(symmetric * used, SYMMETRIC_COMPONENTS)
    asymmetric_axes = _principal_axes(asymmetric * used, ASYMMETRIC_COMPONENTS)
    asymmetric_axes *= np.linalg.norm(symmetric_axes[:, 0]) / np.linalg.norm(asymmetric_axes[:, 0])
    model = replace(
        model,
        symmetric_slopes=slopes[flaws.shape[1] :],
        asymmetric_slopes=asymmetric_slopes,
        symmetric_axes=symmetric_axes,
        asymmetric_axes=asymmetric_axes,
    )
    terms = np.array(
        [model.turn_terms(*each) for each in zip(symmetric, asymmetric, conditions, strict=True)]
    )
    return replace(model, turn_slopes=_slopes_within_people(data, terms, symmetric, TURN_PENALTY))


def _untrained(scheme: Scheme, data: Sequence[Example]) -> tuple[ShapeModel, np.ndarray]:
    """Give a model that can unturn points, and the mean of the neutral photos' points."""
    neutral = [each for each in data if each.is_base and each.source == "neutral"]
    level = np.mean([each.points[scheme.name] for each in neutral], axis=0)
    surface = np.mean([each.surface[:, :2] for each in neutral], axis=0)
    mean, mirror = _symmetric(level, scheme.mirror if scheme.pairs else None)
    mean -= mean[scheme.on_face].mean(axis=0)
    weights = (((level[:, None] - surface) ** 2).sum(axis=2) + 4) ** -3.0
    neighbours = np.argsort(-weights, axis=1)[:, :NEIGHBOURS]
    shares = np.take_along_axis(weights, neighbours, axis=1)
    shares /= shares.sum(axis=1, keepdims=True)
    unlearnt = [np.empty(0)] * 6
    return ShapeModel(
        scheme, mean / np.linalg.norm(mean[scheme.on_face]), mirror, neighbours, shares, *unlearnt
    ), level


def _symmetric(shape: np.ndarray, mirror: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Average a nearly symmetric, upright shape with its mirror image, and give the order of that image."""
    centred = shape - shape.mean(axis=0)
    image = centred * [-1, 1, 1][: shape.shape[1]]
    if mirror is None:
        mirror = linear_sum_assignment(((centred[:, None] - image) ** 2).sum(axis=2))[1]
        assert np.array_equal(mirror[mirror], np.arange(len(shape))), "the points do not come in pairs"
    return (centred + image[mirror]) / 2, mirror


def _slopes_within_people(
    data: Sequence[Example], terms: np.ndarray, values: np.ndarray, penalty: float
) -> np.ndarray:
    """Regress each picture's difference from its person's base photo on the difference in their terms."""
    bases = _bases(data)
    ridge = Ridge(penalty, fit_intercept=False)
    return ridge.fit(terms - terms[bases], values - values[bases], _weights(data)).coef_.T


def _principal_axes(rows: np.ndarray, count: int) -> np.ndarray:
    """Find the first (columns, count) axes, scaled so that scores on the first have a variance of 1."""
    variances, axes = np.linalg.eigh(np.cov(rows.T))
    return axes[:, : -count - 1 : -1] / np.sqrt(variances[-1])


def _bases(data: Sequence[Example]) -> list[int]:
    rows = {each.person: row for row, each in enumerate(data) if each.is_base}
    return [rows[each.person] for each in data]


def _weights(data: Sequence[Example]) -> np.ndarray:
    return np.array([1 if each.drawn else REAL_WEIGHT for each in data])


if __name__ == "__main__":
    train(list(examples(Path(sys.argv[1]), sys.argv[2]))).save(FILE)
