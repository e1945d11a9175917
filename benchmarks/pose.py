"""How well the standardised shape holds through turns, smiles and light. docs/validation.md quotes its tables.

python -m benchmarks.pose DLIB_MODEL

Each of London's and Canada's sitters is standardised by a model that was trained without them.
"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from benchmarks.common import DATA, LONDON
from featurex.faces import Photo
from featurex.pose import Head
from featurex.pose.limits import FRONTAL_TURN
from featurex.pose.own_points import with_own_points
from featurex.pose.shape_model import NEUTRAL_SMILE
from featurex.pose.standard import PoseModel, packed_model
from featurex.schemes import DLIB, FRL, SCHEMES, OwnTemplate, Scheme
from featurex.schemes.own import joined
from featurex.schemes.turns import head_turns
from featurex.shape import asymmetry, gpa
from featurex.shape.bilateral import symmetrised
from featurex.shape.measures import feature_sizes, named_landmarks, proportions
from models.pose_examples import THREE_QUARTERS, Example, examples, seen
from models.posed_views import Relief
from models.train_pose import train

FOLDS = 5
RATIOS = ["fwhr", "lower_face_ratio", "eye_mouth_eye_angle", "cheekbone_prominence"]
WAYS = ("as photographed", "standardised")


@dataclass(frozen=True)
class HeldOut:
    """The training examples, and for each person a model that never saw them."""

    data: Sequence[Example]
    dlib_model: str

    @cached_property
    def models(self) -> dict[str, PoseModel]:
        people = np.random.default_rng(0).permutation(sorted({each.person for each in self.data}))
        models = {}
        for fold in range(FOLDS):
            tested = set(people[fold::FOLDS])
            models |= dict.fromkeys(tested, train([each for each in self.data if each.person not in tested]))
        return models

    def pick(self, source: str, drawn: bool = False) -> list[Example]:
        """One example of each person, in the order of their names."""
        found = {
            each.person: each for each in self.data if (each.source, bool(each.drawn)) == (source, drawn)
        }
        return [found[person] for person in sorted(found)]

    def example(self, person: str, pixels: np.ndarray) -> Example | None:
        found = seen(Photo.from_array(pixels), self.dlib_model)
        return found and Example(person, "test", None, *found)

    def head(self, example: Example) -> Head:
        return self.models.get(example.person, packed_model()).head.head(example.surface)

    def points(self, some: Iterable[Example], way: str, scheme: Scheme = FRL) -> np.ndarray:
        def one(each: Example) -> np.ndarray:
            points, model = each.points[scheme.name], self.models.get(each.person, packed_model())
            return points if way == WAYS[0] else model.standardised(points, scheme, self.head(each))

        return np.array([one(each) for each in some])


def mirror_of(scheme: Scheme) -> np.ndarray:
    return scheme.on_face.searchsorted(packed_model().shapes[scheme.name].mirror[scheme.on_face])


def aligned(points: np.ndarray, scheme: Scheme = FRL, symmetric: bool = False) -> np.ndarray:
    shapes = points[:, scheme.on_face]
    return gpa(symmetrised(shapes, mirror_of(scheme)) if symmetric else shapes).aligned.reshape(
        len(points), -1
    )


def measures(points: np.ndarray, scheme: Scheme = FRL) -> dict[str, np.ndarray]:
    named = named_landmarks(points, scheme)
    return proportions(named) | feature_sizes(named)


def asymmetries(points: np.ndarray) -> np.ndarray:
    return asymmetry(points[:, FRL.on_face], mirror_of(FRL), head_turns(FRL))


def icc(values: np.ndarray, people: int) -> float:
    """The one-way intraclass correlation of rows that hold each person's photos together, summed over columns."""
    table = values.reshape(people, len(values) // people, -1)
    count = table.shape[1]
    between, within = (
        count * table.mean(axis=1).var(axis=0, ddof=1).sum(),
        table.var(axis=1, ddof=1).mean(axis=0).sum(),
    )
    return float((between - within) / (between + (count - 1) * within))


def photo_sets(study: HeldOut) -> dict[str, list[list[Example]]]:
    """Give each set as one list of photos for each person."""
    paths = sorted((LONDON / "neutral").glob("*.jpg"))
    lit = [
        study.example(path.name[:3], Relief.of(Photo.of(path)).view(0, 0, light=60 * (-1) ** number))
        for number, path in enumerate(paths)
    ]
    front = [study.pick("neutral"), study.pick("smiling_front")]
    halfway = [study.pick(source, drawn=True) for source in THREE_QUARTERS[:3]]
    sets = {
        "six real, 45°": [*front, *map(study.pick, THREE_QUARTERS)],
        "six with 30°, light": [*front, *halfway, lit],
        "neutral, smiling": front,
    }
    people = {}
    for name, columns in sets.items():
        own: dict[str, list[Example]] = {}
        for each in filter(None, (each for column in columns for each in column)):
            own.setdefault(each.person, []).append(each)
        people[name] = [photos for photos in own.values() if len(photos) == len(columns)]
    return people


def repeatability(study: HeldOut) -> pd.DataFrame:
    columns = {}
    for name, people in photo_sets(study).items():
        photos, count = [each for own in people for each in own], len(people)
        for scheme in SCHEMES.values() if name.startswith("six real") else [FRL]:
            for way in WAYS:
                points = study.points(photos, way, scheme)
                each = {measure: icc(values, count) for measure, values in measures(points, scheme).items()}
                columns[f"{name} ({count})", scheme.name, way] = {
                    "four ratios": np.mean([each[ratio] for ratio in RATIOS]),
                    "shape": icc(aligned(points, scheme), count),
                    "symmetric shape": icc(aligned(points, scheme, symmetric=True), count),
                    **each,
                }
    return pd.DataFrame(columns).T


def own_template(study: HeldOut) -> pd.DataFrame:
    """Take dlib's 68 points for a lab's own template, beside the refined points."""
    photos = [each for own in photo_sets(study)["six real, 45°"] for each in own]
    scheme = joined(OwnTemplate("own", ((0, 0),) * DLIB.size), FRL)
    landmarks = np.concatenate([study.points(photos, WAYS[0], each) for each in (DLIB, FRL)], axis=1)
    turns = np.array([abs(study.head(each).yaw) for each in photos])
    standardised = with_own_points(landmarks, study.points(photos, WAYS[1]), turns, scheme)
    found = [
        icc(aligned(scheme.shown_points(each), DLIB), len(photos) // 6) for each in (landmarks, standardised)
    ]
    return pd.DataFrame({"shape": found}, WAYS)


def predicted(study: HeldOut) -> pd.DataFrame:
    """Find what shape predicts in London's neutral photos, by ridge regression with one sitter left out."""
    photos = study.pick("neutral")
    table = (
        pd.read_csv(LONDON / "subjects.csv", dtype={"id": str})
        .set_index("id")
        .loc[[each.person for each in photos]]
    )
    targets = {
        "sex": (table.gender == "male") * 1.0,
        "age": table.age,
        "attractiveness": table.attractiveness,
    }
    angles = np.array([(1, study.head(each).yaw, study.head(each).pitch) for each in photos])
    rows = {}
    for way in WAYS:
        points = study.points(photos, way)
        shapes, own = aligned(points), measures(points)
        shapes, rows[way] = shapes / shapes.std(axis=0).mean(), {}
        for name, values in targets.items():
            known = values.notna().to_numpy()
            fit = RidgeCV(np.logspace(0, 4, 20)).fit(shapes[known], values[known])
            rows[way][name] = 1 + fit.best_score_ / values[known].var(ddof=0)
        for name, values in {"shape": shapes, **{name: own[name] for name in RATIOS[:2]}}.items():
            rest = values - angles @ np.linalg.lstsq(angles, values)[0]
            rows[way][f"pose in {name}"] = 1 - rest.var(axis=0).sum() / values.var(axis=0).sum()
    return pd.DataFrame(rows)


def ties_to_pose(study: HeldOut) -> pd.DataFrame:
    """Correlate each measure with pose and smile in the unposed faces, on which nothing was trained."""
    paths = sorted((DATA / "unposed/photos").glob("*.jpg"))
    found = (seen(Photo.of(path), study.dlib_model) for path in paths)
    photos = [Example("", "unposed", None, *each) for each in found if each]
    heads = pd.DataFrame(
        [(abs(head.yaw), head.pitch, head.smile) for head in map(study.head, photos)],
        columns=["turn", "pitch", "smile"],
    )
    columns = {}
    for way in WAYS:
        points = study.points(photos, way)
        shapes = aligned(points, symmetric=way == WAYS[1])
        values = pd.DataFrame(measures(points))
        values["averageness"] = -np.linalg.norm(shapes - shapes.mean(axis=0), axis=1)
        values["asymmetry"] = np.where(
            (heads.turn <= FRONTAL_TURN) | (way == WAYS[0]), asymmetries(points), np.nan
        )
        columns |= {(name, way): values.corrwith(heads[name]) for name in heads}
    print(f"{len(photos)} unposed faces, {(heads.turn <= FRONTAL_TURN).sum()} of them frontal.")
    return pd.DataFrame(columns).sort_index(axis=1)


def asymmetry_by_turn(study: HeldOut) -> pd.DataFrame:
    """Compare each view's asymmetry with that of its sitter's neutral photo, as if no turn faded it."""
    bases = {each.person: each for each in study.data if each.is_base}

    def unfaded(each: Example) -> np.ndarray:
        model, head = study.models[each.person].shapes[FRL.name], study.head(each)
        unturned = model.unturned(each.points[FRL.name], head)
        shape = np.column_stack([unturned, np.ones(FRL.size)]) @ model.to_frame(unturned).T
        return model.mean + sum(model.residuals(shape, model.conditions(shape, head))).reshape(-1, 2)

    drawn = [
        each
        for each in study.data
        if each.drawn and each.source in ("neutral", "canada") and not each.is_reshaped
    ]
    groups = {"real smile": study.pick("smiling_front"), "real 45°": study.pick(THREE_QUARTERS[0])}
    for low, high in ((0, 4), (4, 8), (8, 12), (12, 16), (16, 24), (24, 40)):
        groups[f"drawn {low} to {high}°"] = [
            each for each in drawn if low <= abs(study.head(each).yaw) < high
        ]
    rows = {}
    for name, views in groups.items():
        own, base = (
            asymmetries(np.array([unfaded(each) for each in some]))
            for some in (views, [bases[each.person] for each in views])
        )
        rows[name] = {
            "n": len(views),
            "r": np.corrcoef(own, base)[0, 1],
            "ratio of means": own.mean() / base.mean(),
        }
    return pd.DataFrame(rows).T


def smiles(study: HeldOut) -> pd.DataFrame:
    sources = ["neutral", "canada", "smiling_front", *THREE_QUARTERS]
    heads = {source: [study.head(each) for each in study.pick(source)] for source in sources}
    rows = {
        source: {
            "turn": np.mean([abs(head.yaw) for head in own]),
            **dict(
                zip(
                    ["smile 5%", "50%", "95%"],
                    np.percentile([head.smile for head in own], [5, 50, 95]),
                    strict=True,
                )
            ),
            "mouth changed": np.mean([head.smile > NEUTRAL_SMILE for head in own]),
        }
        for source, own in heads.items()
    }
    return pd.DataFrame(rows).T


def main(study: HeldOut) -> None:
    for table in (repeatability, own_template, predicted, ties_to_pose, asymmetry_by_turn, smiles):
        print(f"\n{table.__name__}\n{table(study).round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main(HeldOut(list(examples(DATA, sys.argv[1])), sys.argv[1]))
