"""How well each feature set of `featurex traits` predicts real ratings, and whether its tests and intervals hold.

python benchmarks/trait_models.py [unposed] [london] [nulls] [sizes] [coverage]
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, LONDON, WORK
from scipy.stats import norm, zscore
from verdicts import planted, shape_components, share_found, split_at

from featurex import Study
from featurex.analyses.targets import Trait
from featurex.analyses.traits.features import FeatureSet, feature_sets
from featurex.analyses.traits.step import _rows
from featurex.analyses.traits.tables import Group, trait_study
from featurex.stats.folds import Fold
from featurex.stats.uncut import UNCUT_CLASSIFIERS, UNCUT_REGRESSORS, KernelSplit

# Each row of the table: the names that `features` is given, and those of the sets that compete.
MODELS = {
    "structural,appearance": ("structural", "appearance"),
    "all": ("all",),
    "deep_face": ("deep_face",),
    "deep": ("deep",),
    "deep_face,all": ("all",),
    "deep,all": ("all",),
}
RATINGS, REPEATS = 12, 3


class Faces:
    """A study's usable photos, one for each subject, with their rows of the subject table."""

    def __init__(self, name: str, photos: Path, table: Path, **options: str) -> None:
        study = Study(WORK / f"models-{name}")
        study.extract(photos, subjects=table, **options)
        study.table(features="deep,deep_face")
        sample = study._workspace.read().sample("photos").standardised
        self.table = pd.read_csv(table, dtype={"id": str}).set_index("id").loc[sample.subjects]
        self.array = cache(lambda name: np.array(list(_rows(sample, name))))

    def sets(self, model: str, rows: np.ndarray) -> list[FeatureSet]:
        sets = feature_sets(model.split(","), lambda name: self.array(name)[rows], np.arange(len(rows)))
        return [each for each in sets if each.name in MODELS.get(model, model.split(","))]


def group_of(sets: Sequence[FeatureSet], traits: Sequence[Trait]) -> Group:
    size = len(sets[0].subjects)
    return Group(list(map(str, range(size))), traits, sets, np.empty((size, 0)))


def correlations(faces: Faces, model: str, rows: np.ndarray, columns: Sequence[str]) -> np.ndarray:
    """The corrected r of each column's best regressor. With one class, no classifier runs."""
    traits = [Trait(name, faces.table[name].to_numpy(float)[rows], cut=np.inf) for name in columns]
    return trait_study(
        {"all": group_of(faces.sets(model, rows), traits)}, REPEATS, 0
    ).best_regressors.r.to_numpy()


@cache
def unposed_faces() -> Faces:
    return Faces("unposed", DATA / "unposed/photos", DATA / "unposed/means.csv")


@cache
def london_faces() -> Faces:
    return Faces("london", LONDON / "neutral", LONDON / "subjects.csv", id_pattern=r"^(\d+)_")


def unposed() -> pd.DataFrame:
    """The mean r² of the first twelve ratings, with all the faces and with 186 random ones."""
    faces = unposed_faces()
    order, columns = np.random.default_rng(0).permutation(len(faces.table)), faces.table.columns[:RATINGS]
    found = {
        size: {model: correlations(faces, model, order[:size], columns) for model in MODELS}
        for size in (len(order), 186)
    }
    return pd.DataFrame(found).map(lambda r: np.mean(r * abs(r)))


def london() -> pd.DataFrame:
    """The r of attractiveness and of age, within each sex."""
    faces, columns, found = london_faces(), ["attractiveness", "age"], {}
    for sex in ("female", "male"):
        rows = np.flatnonzero(faces.table.gender == sex)
        r = {model: correlations(faces, model, rows, columns) for model in MODELS}
        found[sex] = pd.DataFrame(r, columns).T
    return pd.concat(found, axis=1)


def nulls(trials: int = 500) -> pd.DataFrame:
    """The share of traits with p ≤ 0.05 on 94 London faces: of noise, and of classes planted on shape or colour."""
    faces, rows, rng = london_faces(), np.arange(94), np.random.default_rng(0)
    shape, colour = shape_components(faces.array("shape")[rows]), faces.array("colour")[rows]
    kinds = {
        "noise": [Trait(str(n), rng.standard_normal(94)) for n in range(trials)],
        "noise, split 81:19": [split_at(n, rng.standard_normal(94), 0.81) for n in range(trials)],
        "shape, r = 0.6": [split_at(n, planted(shape, 0.6, rng)) for n in range(trials // 2)],
        "colour, r = 0.6": [split_at(n, planted(colour, 0.6, rng)) for n in range(trials // 2)],
    }
    found = {}
    for model in ("shape,structural,appearance", "shape,structural,appearance,all", "deep,deep_face,all"):
        group = group_of(faces.sets(model, rows), [])
        found[model] = {kind: share_found(replace(group, traits=each), 199) for kind, each in kinds.items()}
    return pd.DataFrame(found)


def sizes() -> pd.DataFrame:
    """The smallest effect that the default verdict finds in random unposed faces, for 1 trait and for 20."""
    faces, rng, found = unposed_faces(), np.random.default_rng(0), {}
    for size, count in product((50, 100, 200, len(faces.table)), (1, 20)):
        rows = rng.permutation(len(faces.table))[:size]
        *sets, shape = faces.sets("structural,appearance,all,shape", rows)
        traits = [Trait(str(n), rng.standard_normal(size)) for n in range(count)]
        study = trait_study(
            {"all": replace(group_of(sets, traits), shape=shape)}, repeats=0, permutations=9999
        )
        found[size, count] = study.verdicts.smallest_effect.median()
    return pd.Series(found).unstack()


def covered(faces: Faces, model: str, seed: int, size: int = 94) -> list[tuple[str, bool, float, float]]:
    """One study's scores: whether the best model's interval holds the truth, its width, and the score's bias.

    The study has six random ratings, with more and more noise in them, and two traits of pure noise. The truth is
    what its model would score on the other faces, on average over that noise.
    """
    rng, signal = np.random.default_rng(seed), np.array([0.99, 0.99, 0.8, 0.8, 0.5, 0.5, 0, 0])
    order, own, noise = rng.permutation(len(faces.table)), np.arange(size), np.sqrt(1 - signal**2)
    ratings = zscore(faces.table.sample(len(signal), axis=1, random_state=seed).to_numpy()[order])
    values = signal * ratings[own] + noise * rng.standard_normal((size, len(signal)))
    cuts, fresh, found = np.median(values, axis=0), ratings[size:], []
    traits = [Trait(str(n), values[:, n], cut) for n, cut in enumerate(cuts)]
    study = trait_study({"all": group_of(faces.sets(model, order[own]), traits)}, REPEATS, 0, seed=seed)

    fold = Fold(own, np.empty((len(order), 0)))
    split = KernelSplit(
        faces.sets(model, order)[0].features.kernel(fold), fold, np.arange(size, len(order)), own
    )
    for n, row in enumerate(study.best_regressors.itertuples()):
        guesses = UNCUT_REGRESSORS[row.regressor](split, values)[0, :, n]
        truth = signal[n] * np.corrcoef(guesses, fresh[:, n])[0, 1]
        found.append(("r", row.ci_low <= truth <= row.ci_high, row.ci_high - row.ci_low, row.r - truth))
    for n, row in enumerate(study.best_classifiers.itertuples()):
        guesses = UNCUT_CLASSIFIERS[row.classifier](split, (values > cuts) * 1.0)[0, :, n]
        high = norm.cdf(signal[n] * fresh[:, n], cuts[n], noise[n])
        truth = np.where(guesses > 0.5, high, 1 - high).mean()
        found.append(
            ("accuracy", row.ci_low <= truth <= row.ci_high, row.ci_high - row.ci_low, row.accuracy - truth)
        )
    return found


def coverage(studies: int = 40) -> pd.DataFrame:
    """The means of `covered`, in random studies of the unposed faces."""
    rows = [
        (model, *row)
        for model in ("all", "deep,all")
        for seed in range(studies)
        for row in covered(unposed_faces(), model, seed)
    ]
    return (
        pd.DataFrame(rows, columns=["model", "score", "covered", "width", "bias"])
        .groupby(["model", "score"])
        .mean()
    )


if __name__ == "__main__":
    tables = {each.__name__: each for each in (unposed, london, nulls, sizes, coverage)}
    for name in sys.argv[1:] or tables:
        print(name, tables[name]().round(3).to_string(), sep="\n", flush=True)
