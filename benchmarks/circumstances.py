"""False findings under confounding, and the power that the check of circumstances costs, on real photos.

python benchmarks/circumstances.py [studios] [smiles] [names] [hard] [power] [--trials N]
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.common import DATA, LONDON, WORK
from benchmarks.verdicts import planted, shape_components
from featurex import Study
from featurex.analyses.anatomy import Anatomy
from featurex.analyses.checked_anova import term_check
from featurex.analyses.circumstances import Check, Circumstances, measure_photos
from featurex.analyses.correlate.analysis import Pair
from featurex.analyses.signature.analysis import find_signatures
from featurex.analyses.targets import Trait
from featurex.analyses.traits.features import feature_sets
from featurex.analyses.traits.tables import Group, trait_study
from featurex.inputs.sample import Sample
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.subjects.linking import Subjects
from featurex.shape import procrustes_anova
from featurex.shape.space import ShapeSpace
from featurex.stats.fdr import LEVEL, benjamini_hochberg
from featurex.stats.scores import shuffles
from featurex.store.folder import Folder

SOURCES = (LONDON / "neutral", LONDON / "smiling", DATA / "canada/photos")
PERMUTATIONS = 199
DRAWS = 10  # of the people who smile
Found = list[tuple[float, Check]]  # each trait's p and check


@dataclass(frozen=True)
class Faces:
    """One photo of each subject, with the folder that it is said to lie in."""

    photos: Sample
    folders: np.ndarray

    @property
    def shapes(self) -> np.ndarray:
        return self.photos.standardised.shapes.astype(float)

    @property
    def circumstances(self) -> Circumstances:
        return Circumstances([("folder", self.folders)], measure_photos(self.photos, self.photos.subjects))

    def traits(self, values: Sequence[np.ndarray]) -> list[Trait]:
        circumstances = self.circumstances
        return [Trait(str(number), each, circumstances=circumstances) for number, each in enumerate(values)]


def by_traits(faces: Faces, values: Sequence[np.ndarray]) -> Found:
    def arrays(name: str) -> np.ndarray:
        return faces.shapes if name == "shape" else faces.photos.array(name)

    size = len(faces.folders)
    *sets, shape = feature_sets(["structural", "appearance", "shape"], arrays, np.arange(size))
    group = Group(faces.photos.ids, faces.traits(values), sets, np.empty((size, 0)), shape)
    rows = trait_study({"all": group}, repeats=0, permutations=5 * PERMUTATIONS + 4).verdicts.itertuples()
    return [(row.p, Check((), row.p_checked)) for row in rows]


def by_signature(faces: Faces, values: Sequence[np.ndarray]) -> Found:
    found = find_signatures(faces.shapes, faces.traits(values), components=5, permutations=PERMUTATIONS)
    return [(each.p if each.components else 1, each.check) for each in found.signatures]


def by_morphospace(faces: Faces, values: Sequence[np.ndarray]) -> Found:
    scores, circumstances = ShapeSpace.of(faces.shapes).scores, faces.circumstances
    orders, found = shuffles(len(scores), PERMUTATIONS, np.random.default_rng(0)), []
    for each in values:
        p = procrustes_anova(scores, {"trait": each}, orders).p[0]
        found.append((p, term_check(scores, {"trait": each}, "trait", p, orders, circumstances)))
    return found


def by_correlate(faces: Faces, values: Sequence[np.ndarray], variables: Sequence[np.ndarray]) -> Found:
    none, circumstances, found = np.empty((len(faces.folders), 0)), faces.circumstances, []
    for trait, variable in zip(values, variables, strict=True):
        pair = Pair("all", "trait", "variable", np.column_stack([trait, variable]), none, None, circumstances)
        found.append((p := pair.row()["p"], pair.check(p)))
    return found


def measures(photos: Sample) -> pd.DataFrame:
    found = pd.DataFrame(Anatomy(photos).measures())
    return found.drop(columns="centroid_size").dropna(axis=1)


def by_every_measure(faces: Faces, values: Sequence[np.ndarray]) -> Found:
    """Correlate each trait with all the measures, as the command does. The smallest q stands for the trait's p."""
    variables, found = list(measures(faces.photos.standardised).to_numpy().T), []
    for trait in values:
        tests = by_correlate(faces, [trait] * len(variables), variables)
        p, checked = np.transpose([(p, np.fmax(p, check.p)) for p, check in tests])
        found.append((benjamini_hochberg(p).min(), Check((), benjamini_hochberg(checked).min())))
    return found


def analysed(faces: Faces, values: Sequence[np.ndarray], cause: np.ndarray) -> Iterator[tuple[str, Found]]:
    """Run each analysis. Then correlate the one measure that goes most with the cause, which is the hardest case."""
    for name, analysis in (
        ("traits", by_traits),
        ("signature", by_signature),
        ("morphospace", by_morphospace),
        ("correlate", by_every_measure),
    ):
        yield name, analysis(faces, values)
    for name, photos in (("one measure", faces.photos.standardised), ("as photographed", faces.photos)):
        table = measures(photos)
        measure = table[table.corrwith(pd.Series(cause)).abs().idxmax()].to_numpy()
        yield name, by_correlate(faces, values, [measure] * len(values))


def report(study: str, results: Iterator[tuple[str, Found]]) -> None:
    shares = []
    for name, found in results:
        p, checked = np.transpose([(p, check.p) for p, check in found])
        shares.append(f"{name} {np.mean(p < LEVEL):.1%} → {np.mean(np.fmax(p, checked) < LEVEL):.1%}")
    print(f"{study}: {', '.join(shares)}", flush=True)


class Simulation:
    def __init__(self, trials: int, seed: int) -> None:
        Study(WORK / "circumstances", jobs=1).extract(list(SOURCES))
        self.photos = Snapshot.of(Folder(WORK / "circumstances"), Subjects()).sample("photos")
        self.neutral, self.smiling, self.canada = (
            sorted(path.stem for path in each.glob("*.jpg")) for each in SOURCES
        )
        self.trials, self.rng = trials, np.random.default_rng(seed)

    def faces(self, *folders: Sequence[str]) -> Faces:
        places = [self.photos.ids.index(id) for ids in folders for id in ids]
        return Faces(self.photos.take(places), np.repeat(np.arange(len(folders)), list(map(len, folders))))

    def confounded(
        self, study: str, faces: Faces, cause: np.ndarray, trait: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        values = [trait(self.rng.standard_normal(len(cause))) for _ in range(self.trials)]
        report(study, analysed(faces, values, cause))

    def studios(self) -> None:
        faces = self.faces(self.neutral[:60], self.canada)
        for shift in (0.4, 0.8, 1.5):
            self.confounded(
                f"Two studios, {shift} SD apart", faces, faces.folders, (shift * faces.folders).__add__
            )

    def smiles(self) -> None:
        for shift in (1, 2, 3):
            found: dict[str, Found] = {}
            for _ in range(DRAWS):
                smiles = self.rng.permutation(34) < 12
                faces = self.faces(
                    [
                        id if s else id.replace("_08", "_03")
                        for id, s in zip(self.smiling, smiles, strict=True)
                    ]
                )
                values = list(shift * smiles + self.rng.standard_normal((self.trials // DRAWS, 34)))
                for name, results in analysed(faces, values, smiles * 1.0):
                    found.setdefault(name, []).extend(results)
            report(f"12 of 34 smile, {shift} SD warmer", iter(found.items()))

    def hard(self) -> None:
        faces = self.faces(self.neutral[:60], self.canada[:15])
        site = faces.folders
        self.confounded(
            "A small studio with thrice the spread", faces, site, lambda noise: noise * (1 + 2 * site)
        )
        self.confounded("A binary trait", faces, site, lambda noise: (noise + 1.5 * site > 0.5) * 1.0)
        self.confounded("A skewed trait", faces, site, lambda noise: np.exp(noise + 1.5 * site))
        mixed = Faces(faces.photos, 0 * site)
        self.confounded("Two studios in one folder", mixed, site, lambda noise: noise + 1.5 * site)
        small = self.faces(self.neutral[:8], self.canada[:7])
        self.confounded("15 subjects", small, small.folders, lambda noise: noise + 2 * small.folders)

    def names(self) -> None:
        faces = self.faces(self.neutral[:60])
        found = by_traits(faces, list(self.rng.standard_normal((20 * self.trials, 60))))
        p = np.reshape([np.fmax(p, check.p) for p, check in found], (-1, 20))
        together = np.mean([benjamini_hochberg(each).min() < LEVEL for each in p])
        print(
            f"Twenty noise traits, each in its own run: traits {(p.min(axis=1) < LEVEL).mean():.1%} → {together:.1%}"
        )

    def power(self) -> None:
        for size, correlation in ((94, 0.4), (94, 0.6), (40, 0.6)):
            faces = self.faces(self.neutral[: size // 2], self.neutral[size // 2 : size])
            faces = Faces(
                faces.photos, self.rng.permutation(faces.folders)
            )  # Two folders that do not differ.
            components = shape_components(faces.shapes)
            values = [planted(components, correlation, self.rng) for _ in range(self.trials)]
            results = {"traits": by_traits, "signature": by_signature, "morphospace": by_morphospace}
            found = {name: analysis(faces, values) for name, analysis in results.items()}
            table = measures(faces.photos.standardised).to_numpy()
            variables = [table[:, trial % table.shape[1]] for trial in range(self.trials)]
            r = 0.6 * correlation
            values = [r * v / v.std() + np.sqrt(1 - r**2) * self.rng.standard_normal(size) for v in variables]
            found["correlate"] = by_correlate(faces, values, variables)
            report(
                f"Planted at r = {correlation} ({r:.2f} for correlate) in {size} faces", iter(found.items())
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["studios", "smiles", "names", "hard", "power"])
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    simulation = Simulation(arguments.trials, arguments.seed)
    for part in arguments.parts:
        getattr(simulation, part)()
