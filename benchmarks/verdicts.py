"""False positives, power and interval coverage of `featurex traits`, by simulation on the London faces.

python benchmarks/verdicts.py [false-positives] [tables] [paper] [power] [coverage] [r-coverage]
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from featurex import Study
from featurex.analyses.targets import Trait, read_traits
from featurex.analyses.traits.features import feature_sets
from featurex.analyses.traits.tables import Group, trait_study
from featurex.analyses.variables import design_columns
from featurex.colour.skin import COLOURS
from featurex.descriptors import TEXTURES, sift_at, structural
from featurex.faces import VARIANTS, levelled
from featurex.formats.tables import read_variables
from featurex.parallel import Workers
from featurex.schemes import FRL, REFERENCE_SHAPE, SALIENT
from featurex.shape import gpa
from featurex.stats.classifiers import CLASSIFIERS
from featurex.stats.folds import Fold, principal_scores
from featurex.stats.pca import pca
from featurex.stats.problem import Split
from featurex.stats.regressors import REGRESSORS
from featurex.store.records import read_record

SUBJECTS, FRESH = 94, 1000
Arrays = Mapping[str, np.ndarray]


def group_of(arrays: Arrays, traits: list[Trait], photos: int = 1) -> Group:
    """The command's default features. `arrays` holds all first photos, then all second ones."""
    size = len(arrays["shape"]) // photos
    names = ["structural", "appearance", "all"] if "hog" in arrays else ["structural"]
    *banks, shape = feature_sets([*names, "shape"], arrays.__getitem__, np.tile(np.arange(size), photos))
    return Group(
        list(map(str, range(size))),
        traits,
        banks,
        np.empty((size, 0)),
        shape,
    )


def split_at(name: object, scores: np.ndarray, low_share: float = 0.5) -> Trait:
    """Only the classes are given to the test, not the scores behind them."""
    return Trait(str(name), (scores > np.quantile(scores, low_share)).astype(float), 0.5, ("low", "high"))


def planted(
    components: np.ndarray, correlation: float, rng: np.random.Generator, scaled: bool = True
) -> np.ndarray:
    """A score that correlates with a random mix of the first ten components, at unit or at their own variance."""
    leading = components[:, :10] / (components[:, :10].std(axis=0) if scaled else 1)
    mix = leading @ rng.standard_normal(10)
    return correlation * mix / mix.std() + np.sqrt(1 - correlation**2) * rng.standard_normal(len(mix))


def shape_components(shapes: np.ndarray) -> np.ndarray:
    rows = gpa(shapes).aligned.reshape(len(shapes), -1)
    return pca(rows, 10).transform(rows)


def share_found(group: Group, permutations: int | None = None) -> float:
    return float(
        (trait_study({"all": group}, repeats=0, permutations=permutations).verdicts.p <= 0.05).mean()
    )


def false_positives(arrays: Arrays, twice: Arrays, trials: int) -> dict[str, float]:
    rng, size = np.random.default_rng(1), len(arrays["shape"])

    def nulls(low_share: float, offset: np.ndarray | float = 0, count: int = trials) -> list[Trait]:
        return [split_at(trial, offset + rng.standard_normal(size), low_share) for trial in range(count)]

    def confounded(given: bool, lots: int = 10) -> float:
        """A new confounder, which correlates 0.8 with shape, for each lot of traits."""
        components, base, shares = shape_components(arrays["shape"]), group_of(arrays, []), []
        for _ in range(lots):
            confounder = planted(components, 0.8, rng, scaled=False)
            group = replace(base, traits=nulls(0.5, confounder, trials // lots))
            shares.append(
                share_found(replace(group, covariates=confounder[:, None]) if given else group, 999)
            )
        return float(np.mean(shares))

    return {
        "balanced": share_found(group_of(arrays, nulls(0.5)), 999),
        "81:19": share_found(group_of(arrays, nulls(0.81)), 999),
        "two photos a subject": share_found(group_of(twice, nulls(0.5), photos=2), 999),
        "confounder given as a covariate": confounded(given=True),
        "confounder not given (a real association)": confounded(given=False),
    }


def flawed_tables(arrays: Arrays, trials: int, lots: int = 10) -> dict[str, float]:
    """Null traits read from tables, with a new confounder that goes with shape for each lot of them."""
    rng, components, base = np.random.default_rng(5), shape_components(arrays["shape"]), group_of(arrays, [])
    size, names = len(components), [f"trait {number}" for number in range(trials // lots)]

    def found(confounder: np.ndarray, effect: np.ndarray, gaps: int = 0, as_line: bool = False) -> float:
        frame = pd.DataFrame({name: effect + rng.standard_normal(size) for name in names})
        for name in names:
            frame.loc[rng.choice(size, gaps, replace=False), name] = -99
        frame["confounder"] = np.where(np.arange(size) < gaps, 999, confounder)
        table = read_variables(frame, ["-99", "999"])
        design = confounder[:, None] if as_line else design_columns(table, "confounder")
        rows = np.flatnonzero(np.isfinite(design).all(axis=1))
        group = group_of({name: each[rows] for name, each in arrays.items()}, []) if gaps else base
        traits = [trait.take(rows) for trait in read_traits(table, names)]
        return share_found(replace(group, traits=traits, covariates=design[rows].astype(float)), 199)

    shares = []
    for _ in range(lots):
        confounder = planted(components, 0.8, rng, scaled=False)
        row = {}
        for count in (4, 7):
            category = confounder.argsort().argsort() * count // size
            # The codes say nothing of the categories' order.
            codes, effect = rng.permutation(count)[category] + 1, category / category.std()
            row[f"confounder coded 1 to {count}"] = found(codes, effect)
            row[f"1 to {count}, were it taken as a number"] = found(codes, effect, as_line=True)
        age = np.round(40 + 8 * confounder)
        shares.append(row | {"-99 and 999 declared missing": found(age, age / 8, gaps=2)})
    return pd.DataFrame(shares).mean().to_dict()


def paper_reading(arrays: Arrays, trials: int, workers: Workers, repeats: int = 5) -> dict[str, float]:
    """Null traits where Algorithm 2's structural classifier has its interval, at 30 repeats, above 50%."""
    rng, shares = np.random.default_rng(2), {}
    few = {name: arrays[name] for name in ("structural", "shape")}
    for name, low_share in (("balanced", 0.5), ("81:19", 0.81)):
        traits = [
            split_at(trial, rng.standard_normal(len(few["shape"])), low_share) for trial in range(trials // 2)
        ]
        table = trait_study({"all": group_of(few, traits)}, repeats, 0, workers=workers).classification
        above = table.paper_mean - table.paper_interval * np.sqrt(repeats / 30) > 0.5
        shares[f"{name}, best classifier"] = above[table.best].mean()
        shares[f"{name}, any classifier"] = above.groupby(table.trait).any().mean()
    return shares


def power(arrays: Arrays, trials: int) -> dict[str, float]:
    rng, components = np.random.default_rng(3), shape_components(arrays["shape"])
    shares = {}
    for name, scaled in (("components weighted equally", True), ("components at their own variance", False)):
        scores = [planted(components, 0.6, rng, scaled) for _ in range(trials)]
        shares[f"{name}, classes only"] = share_found(
            group_of(arrays, [split_at(*pair) for pair in enumerate(scores)])
        )
        shares[f"{name}, scores given"] = share_found(
            group_of(arrays, [Trait(str(n), s) for n, s in enumerate(scores)])
        )
    return shares


def covered(faces: np.ndarray, repeats: int, measure: str, trial: int) -> tuple[bool, float, float]:
    """One study of faces drawn from the sample's distribution: covered, the interval's width, and the bias."""
    rng = np.random.default_rng([4, trial])
    model = pca(levelled(faces, FRL).reshape(len(faces), -1))
    components = rng.standard_normal((SUBJECTS + FRESH, len(model.variances))) * np.sqrt(model.variances)
    drawn = model.inverse_transform(components).reshape(len(components), -1, 2)
    arrays = {
        "shape": drawn[:, FRL.on_face],
        "structural": structural(FRL.points(drawn, SALIENT), REFERENCE_SHAPE),
    }
    values = planted(components, (0, 0.3, 0.6, 0.9)[trial % 4], rng)
    if measure == "r":
        trait = Trait("trait", values, cut=np.inf)  # With one class, no classifier runs.
    else:
        trait = split_at("trait", values, 0.81 if trial % 5 == 0 else 0.5)

    names, own = ["structural", "shape"], np.arange(SUBJECTS)
    features = feature_sets(names, lambda name: arrays[name][own], own)
    group = Group(list(map(str, own)), [trait.take(own)], features, np.empty((SUBJECTS, 0)))
    study = trait_study({"all": group}, repeats, 0, seed=trial)
    winner = (study.best_regressors if measure == "r" else study.best_classifiers).iloc[0]

    (everyone,) = feature_sets([winner.features], arrays.__getitem__, np.arange(len(drawn)))
    scores = principal_scores(everyone.features, Fold(own, np.empty((len(drawn), 0))), winner.dimensions)
    split = Split(scores[own], scores[SUBJECTS:], (winner.dimensions,), own, trial)
    learner = REGRESSORS[winner.regressor] if measure == "r" else CLASSIFIERS[winner.classifier]
    guesses, fresh = learner(split, trait.values[own, None])[0, :, 0], trait.values[SUBJECTS:]
    if measure == "r":
        truth = np.corrcoef(guesses, fresh)[0, 1] if np.ptp(guesses) else 0
    else:
        truth = ((guesses > 0.5) == fresh).mean()
    return winner.ci_low <= truth <= winner.ci_high, winner.ci_high - winner.ci_low, winner[measure] - truth


def coverage(
    faces: np.ndarray, trials: int, workers: Workers, repeats: int = 10, measure: str = "accuracy"
) -> dict[str, float]:
    hits, widths, biases = np.transpose(
        list(workers.map(partial(covered, faces, repeats, measure), range(trials), "Studies"))
    )
    return {"covered": hits.mean(), "median width": np.median(widths), "mean bias": biases.mean()}


def stored_arrays(records: list[Path]) -> Arrays:
    """What the default features are made of, from the files of some photos' records."""
    entries, arrays = zip(*map(read_record, records), strict=True)
    stacked = {
        name: np.array([each[name] for each in arrays]) for name in ("landmarks", "structural", *TEXTURES)
    }
    points = VARIANTS["segmented"].place(REFERENCE_SHAPE, 128)
    return stacked | {
        "shape": np.array([each["standardised"][FRL.on_face] for each in arrays]),
        "colour": np.array([[entry.facts.get(name) for name in COLOURS] for entry in entries], float),
        "sift_landmarks": np.array([sift_at(each["segmented"], points, 4).ravel() for each in arrays]),
    }


def london() -> tuple[Study, Callable[[list[str]], Arrays], list[str]]:
    """The London study, where a subject's second photo is their smile or else their mirror image."""
    from common import LONDON, WORK

    photos, ids = WORK / "london-twice", pd.read_csv(LONDON / "subjects.csv", dtype=str).id.tolist()
    photos.mkdir(parents=True, exist_ok=True)
    for id in ids:
        if not (second := photos / f"{id}_second.jpg").exists():
            smile = LONDON / f"smiling/{id}_08.jpg"
            mirrored = Image.open(LONDON / f"neutral/{id}_03.jpg").transpose(Image.Transpose.FLIP_LEFT_RIGHT)
            (Image.open(smile) if smile.exists() else mirrored).save(second, quality=95)
    study, seconds = Study(WORK / "london"), Study(WORK / "london-second")
    study.extract(LONDON / "neutral", subjects=LONDON / "subjects.csv", id_pattern=r"^(\d+)_")
    seconds.extract(photos)

    def arrays(names: list[str]) -> Arrays:
        return stored_arrays(
            [(seconds if "second" in name else study).path / f"arrays/photos/{name}.npz" for name in names]
        )

    return study, arrays, ids[:SUBJECTS]


def main(wanted: list[str]) -> None:
    study, load, ids = london()
    first = [f"{id}_03" for id in ids]
    arrays, workers = load(first), Workers(None)
    simulations = {
        "false-positives": lambda: false_positives(arrays, load(first + [f"{id}_second" for id in ids]), 500),
        "tables": lambda: flawed_tables(arrays, 300),
        "paper": lambda: paper_reading(arrays, 500, workers),
        "power": lambda: (
            power(arrays, 300) | {"p of London's gender": study.traits("gender", repeats=1).verdicts.p[0]}
        ),
        "coverage": lambda: coverage(arrays["landmarks"], 200, workers),
        "r-coverage": lambda: coverage(arrays["landmarks"], 200, workers, 3, "r"),
    }
    for name in wanted or simulations:
        print(name)
        for case, figure in simulations[name]().items():
            print(f"  {case:55} {figure:.4f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
