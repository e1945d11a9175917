"""One person under two ids: the pairs that are found, the false positives that remain, and the time at scale.

python -m benchmarks.same_person [pairs] [null] [several] [scale]
"""

import sys
import time
import tracemalloc
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps

from benchmarks.common import DATA, ROOT
from benchmarks.verdicts import group_of
from featurex.analyses.dimorphism.analysis import study_dimorphism
from featurex.analyses.dimorphism.scoring import Cohort, ScoringOptions
from featurex.analyses.signature.analysis import find_signatures
from featurex.analyses.targets import Trait
from featurex.analyses.traits.tables import trait_study
from featurex.descriptors import TEXTURES, describe, structural
from featurex.descriptors.same_person import COLUMNS, DESCRIPTORS, may_be_split, same_person
from featurex.faces import Photo, align, crop, levelled, pyramid
from featurex.landmarks import find_face
from featurex.schemes import FRL, REFERENCE_SHAPE, SALIENT
from featurex.stats.families import linked
from featurex.stats.tall import sketch

TRAITS, PERMUTATIONS = 300, 199


@cache
def described(path: Path) -> dict[str, np.ndarray]:
    photo = Photo.of(path)
    points = find_face(photo).landmarks
    levels = pyramid(crop(align(photo, points, FRL)))
    return {
        "shape": points[FRL.on_face],
        "structural": structural(FRL.points(levelled(points, FRL), SALIENT), REFERENCE_SHAPE),
        **{name: describe(levels, name) for name in TEXTURES},
    }


def found_pairs(paths: list[Path]) -> np.ndarray:
    return same_person(
        [sketch((described(path)[name] for path in paths), COLUMNS) for name in DESCRIPTORS]
    ).pairs


def people_of(paths: list[Path]) -> np.ndarray:
    return np.unique([path.stem.partition("_")[0] for path in paths], return_inverse=True)[1]


def photos_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.jpg"))


def doubled(count: int) -> list[Path]:
    """So many London people, each neutral and smiling."""
    smiling = photos_in(DATA / "london/smiling")[:count]
    return [DATA / "london/neutral" / path.name.replace("_08", "_03") for path in smiling] + smiling


def pairs() -> None:
    neutral, smiling = photos_in(DATA / "london/neutral"), photos_in(DATA / "london/smiling")
    sets = {
        "London": neutral,
        "Canada": photos_in(DATA / "canada/photos"),
        "The demo": photos_in(ROOT / "sample_images"),
        "London, 5 doubled": neutral + smiling[:5],
        "London, 34 doubled": neutral + smiling,
        "20 people, all doubled": doubled(20),
        "34 people, all doubled": doubled(34),
    }
    for name, paths in sets.items():
        people = people_of(paths)
        first, second = people[found_pairs(paths)].T
        true, wanted = (first == second).sum(), len(people) - people.max() - 1
        print(f"{name}: {true} of {wanted} pairs found, and {len(first) - true} false ones")


def null() -> None:
    print(f"The share of {TRAITS} null traits with p ≤ 0.05: kept together (taken as independent)")
    for count in (20, 34):
        paths, rng = doubled(count), np.random.default_rng(count)
        arrays = {name: np.array([described(path)[name] for path in paths]) for name in described(paths[0])}
        found, people = linked(len(paths), found_pairs(paths)), people_of(paths)
        for kind, owners in (("person", people), ("row", np.arange(len(paths)))):
            traits = [Trait(str(number), rng.normal(size=len(paths))[owners]) for number in range(TRAITS)]
            together, apart = (_false_positives(arrays, traits, families) for families in (found, None))
            rates = ", ".join(f"{test} {together[test]:.1%} ({apart[test]:.1%})" for test in together)
            print(f"{count} people, a value for each {kind}: {rates}")


def several() -> None:
    """Three or four ids for each person: neutral, smiling, and the mirror images of those."""
    with TemporaryDirectory() as folder:
        paths = doubled(34)
        for path in doubled(34):
            paths.append(Path(folder) / path.name)
            ImageOps.mirror(Image.open(path)).save(paths[-1], quality=90)
        takes = np.array(paths).reshape(4, 34)
        for first, last in ((0, 8), (0, 12), (12, 24), (0, 20), (14, 34), (0, 34)):
            for ids in (3, 4):
                own, rng = takes[:ids, first:last].ravel().tolist(), np.random.default_rng(0)
                found, people = linked(len(own), found_pairs(own)), people_of(own)
                arrays = {
                    name: np.array([described(path)[name] for path in own]) for name in described(own[0])
                }
                scores = rng.normal(size=(TRAITS, last - first))[:, people]
                traits = [Trait(str(number), each, families=found) for number, each in enumerate(scores)]
                group = replace(group_of(arrays, traits), families=found)
                rate = (trait_study({"all": group}, 0, PERMUTATIONS).verdicts.p <= 0.05).mean()
                print(
                    f"{last - first} people, {ids} ids each: {found.max() + 1} groups, {rate:.1%} of null traits; "
                    f"refused: {may_be_split(found)}"
                )


def _false_positives(
    arrays: dict[str, np.ndarray], traits: list[Trait], families: np.ndarray | None
) -> dict[str, float]:
    traits = [replace(trait, families=families) for trait in traits]
    group = replace(group_of(arrays, traits), families=families)
    signatures = find_signatures(arrays["shape"], traits, components=5, permutations=PERMUTATIONS).signatures
    # With more points, finding their segments would take most of the time.
    few = arrays["shape"][:, ::11]
    cohorts = (Cohort(few, trait.classes == 1, families=families) for trait in traits)
    tables = [study_dimorphism(cohort, ScoringOptions(8), PERMUTATIONS).tables for cohort in cohorts]
    return {
        "traits": (trait_study({"all": group}, 0, PERMUTATIONS).verdicts.p <= 0.05).mean(),
        "signature": np.mean([each.p <= 0.05 for each in signatures]),
        "its PCs": np.mean([each.pca_p <= 0.05 for each in signatures]),
        "ANOVA": np.mean([each["anova"].p[0] <= 0.05 for each in tables]),
        "AUC above 0.5": np.mean([each["summary"].auc_low[1] > 0.5 for each in tables]),
    }


def scale() -> None:
    """Simulated sketches of 10,000 faces, of which 100 show a person again."""
    rng, descriptors = np.random.default_rng(0), []
    for _ in DESCRIPTORS:
        rows = (
            rng.standard_normal((10_000, COLUMNS), np.float32) / np.arange(1, COLUMNS + 1, dtype="f") ** 0.5
        )
        rows[-100:] = 0.65 * rows[:100] + 0.76 * rows[-100:]
        descriptors.append(rows)
    tracemalloc.start()
    start = time.process_time()
    first, second = same_person(descriptors).pairs.T
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e9
    true = (second - first == 9900).sum()
    print(
        f"10,000 faces: {seconds:.0f} s, {peak:.1f} GB; {true} of 100 pairs, and {len(first) - true} false ones"
    )


if __name__ == "__main__":
    for check in (pairs, null, several, scale):
        if check.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            check()
