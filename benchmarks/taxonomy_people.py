"""Whether a person keeps their types through turns, side light and smiles, and whether the types travel.

python benchmarks/taxonomy_people.py DLIB_MODEL     about seven minutes

London's sitters are tested a third at a time. The standardised shape and the axes of the parts are learnt afresh
for each third, without those sitters and without Canada. The side light is simulated, and not as in training.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import ICT, LONDON, ROOT
from sklearn.metrics import cohen_kappa_score

from featurex.analyses.taxonomy.types import PartTypes, find_frontal_types, find_types
from featurex.faces import AlignedFace, Photo
from featurex.faces.parts import PARTS
from featurex.faces.recipes import describe_parts
from featurex.pose.standard import PoseModel
from featurex.schemes import FRL

sys.path.append(str(ROOT))
from models.part_axes import frontal_views, learn
from models.part_pictures import Picture, from_another_camera, london_pictures, seen
from models.pose_examples import Example, examples
from models.posed_views import Relief
from models.train_pose import train

FOLDS, SEEDS = 3, 5
# Each sitter's photos, by source and change. The first six are like those of a study with six photos a person.
VIEWS = {
    "front": ("neutral", ""),
    "30° left": ("neutral_left_3quarter", "turned"),
    "30° right": ("neutral_right_3quarter", "turned"),
    "side light": ("neutral", "side light"),
    "smile": ("smiling_front", ""),
    "turned smile": ("smiling_front", "turned"),
    "45° left": ("neutral_left_3quarter", ""),
    "45° right": ("neutral_right_3quarter", ""),
}
CHANGES = {"30°": [1, 2], "45°": [6, 7], "side light": [3], "smile": [4]}
Images = Mapping[str, np.ndarray]  # by part
Finder = Callable[..., PartTypes]


def unseen_pictures() -> Iterator[Picture]:
    """Give Canada's photos, and London's under a lamp at 60° with the small moves of a second sitting."""
    rng = np.random.default_rng(1)
    for path in sorted((LONDON / "neutral").glob("*.jpg")):
        pixels = Relief.of(Photo.of(path)).view(*rng.normal(0, 3, 2), light=rng.choice([-60, 60]))
        if found := seen(from_another_camera(pixels, rng), None):
            yield Picture(path.name[:3], "neutral", "side light", (0, 0), *found)
    for path in sorted((LONDON.parent / "canada/photos").glob("*.jpg")):
        yield Picture(path.stem, "canada", "", (0, 0), *seen(Photo.of(path), None))


def views_by(model: PoseModel, pictures: Sequence[Picture]) -> list[AlignedFace]:
    def standardiser(face: AlignedFace) -> tuple[np.ndarray, float]:
        head = model.head.head_in(face)
        return model.standardised(face.landmarks, face.scheme, head), head.yaw

    return frontal_views(pictures, FRL.name, standardiser)


def described(faces: Sequence[AlignedFace], recipe: str) -> Images:
    each = [describe_parts(face, list(PARTS), recipe) for face in faces]
    return {part: np.array([images[part] for images in each]) for part in PARTS}


def splits(
    pictures: Sequence[Picture], poses: Sequence[Example]
) -> Iterator[tuple[PoseModel, list[Picture], np.ndarray]]:
    """For each third: the model of pose, the pictures to learn from, and which people are held out."""
    people = sorted({each.person for each in pictures})
    folds = np.random.default_rng(0).permutation(len(people)) % FOLDS
    for fold in range(FOLDS):
        held_out = set(np.compress(folds == fold, people))
        model = train([each for each in poses if each.person not in held_out and each.source != "canada"])
        yield model, [each for each in pictures if each.person not in held_out], folds == fold


def sittings(pictures: Sequence[Picture]) -> list[Picture]:
    """Give each London sitter's `VIEWS` in turn, and then Canada's photos."""
    first = {(each.person, each.source, each.change): each for each in reversed(pictures)}
    people = sorted({each.person for each in pictures if each.source != "canada"})
    canada = [each for each in pictures if each.source == "canada"]
    return [*(first[person, *view] for person in people for view in VIEWS.values()), *canada]


def figures(images: np.ndarray, held_out: np.ndarray, part: str, find: Finder) -> dict[str, float]:
    """Measure one part, from the images of `sittings`."""
    count = len(held_out) * len(VIEWS)
    london, canada = images[:count].reshape(len(held_out), len(VIEWS), *images.shape[1:]), images[count:]
    own, shown = london[held_out], 4 if part == "mouth" else 6
    subjects = np.arange(len(own)).repeat(shown).astype(str)
    row = {}
    for name, types in (
        ("", find(np.concatenate(own[:, :shown]), subjects=subjects)),
        ("assigned, ", find(own[:, 0])),
    ):
        labels = types.codebook.place(np.concatenate(own)).face_labels.reshape(len(own), -1)
        row[f"{name}types"] = len(types.sizes)
        for change, columns in CHANGES.items():
            front = labels[:, [0] * len(columns)]
            row[name + change] = cohen_kappa_score(front.ravel(), labels[:, columns].ravel())
    for name, home, away in (("in Canada", london[:, 0], canada), ("in London", canada, london[:, 0])):
        labels = find(home).codebook.place(away).face_labels
        row[f"largest {name}"] = np.unique(labels, return_counts=True)[1].max() / len(labels)
    return row


def measured(
    pictures: Sequence[Picture], tests: Sequence[Picture], poses: Sequence[Example]
) -> Iterator[dict[str, Any]]:
    shown = sittings([*pictures, *tests])
    steady = described([each.face() for each in shown], "steady")
    for model, training, held_out in splits(pictures, poses):
        with patch(
            "featurex.faces.recipes._part_axes", return_value=learn(training, views_by(model, training))
        ):
            frontal = described(views_by(model, shown), "frontal")
        for recipe, images in (("frontal", frontal), ("steady", steady)):
            for part in PARTS:
                for k in (None, 10):
                    for seed in range(SEEDS):
                        find = partial(
                            find_frontal_types if recipe == "frontal" else find_types, k=k, seed=seed
                        )
                        row = figures(images[part], held_out, part, find)
                        yield {"recipe": recipe, "K": str(k or "chosen"), "part": part, **row}


def summary(rows: Sequence[Mapping[str, Any]]) -> str:
    groups = pd.DataFrame(rows).groupby(["recipe", "K", "part"], sort=False)
    table = groups.mean().assign(**{"worst in Canada": groups["largest in Canada"].max()})
    return table.sort_index(level=[0, 1], sort_remaining=False).to_string(float_format="{:.2f}".format)


if __name__ == "__main__":
    london = list(london_pictures(LONDON, ICT, None))
    print(
        summary(list(measured(london, list(unseen_pictures()), list(examples(LONDON.parent, sys.argv[1])))))
    )
