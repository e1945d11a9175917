"""For each group and trait: whether the features carry information about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from featurex.analyses.circumstances import Check, check_trait, with_checks
from featurex.analyses.targets import BY_CONSTRUCTION, Trait
from featurex.parallel import Workers
from featurex.report.verdicts import Test
from featurex.stats.association import POWER, Association, association
from featurex.stats.confounding import Adjustment
from featurex.stats.fdr import LEVEL

FAMILY = "traits"
FEWEST_PERMUTATIONS = 9999
# Below this many multiplications, starting processes takes longer than the work.
_WORTH_PROCESSES = 5e9


def enough_permutations(tests: int) -> int:
    """Return enough permutations for one trait alone to pass the correction for all the tests easily."""
    return max(FEWEST_PERMUTATIONS, round(10 * tests / LEVEL) - 1)


@dataclass(frozen=True)
class Hypothesis:
    """One group's trait. `scores` holds each feature set's (subjects, components)."""

    group: str
    trait: Trait
    scores: Sequence[np.ndarray]
    covariates: np.ndarray


def verdict_table(
    hypotheses: Sequence[Hypothesis], permutations: int, seed: int, workers: Workers
) -> pd.DataFrame:
    """Make one row for each hypothesis, corrected across them all. A trait with a problem is not tested."""
    tested = [not _obstacle(hypothesis.trait) for hypothesis in hypotheses]
    tasks = list(compress(hypotheses, tested))
    # What a trait must reach if it is the table's only real effect.
    test = partial(_test, permutations, seed, LEVEL / max(len(tasks), 1))
    work = permutations * sum(rows.size for hypothesis in tasks for rows in hypothesis.scores)
    found = iter(list(workers.map(test, tasks, "Permuting", worth_it=work > _WORTH_PROCESSES)))
    results = [next(found) if is_tested else (np.nan, np.nan, Check()) for is_tested in tested]
    rows = [
        (each.group, each.trait.name, int(each.trait.known.sum()), p, np.nan, False, smallest, "")
        for each, (p, smallest, _) in zip(hypotheses, results, strict=True)
    ]
    table = pd.DataFrame(
        rows, columns=["group", "trait", "n", "p", "q", "evidence", "smallest_effect", "verdict"]
    )
    table = with_checks(table, [check for *_, check in results])
    sentences = [
        f"Not tested. {obstacle}" if (obstacle := _obstacle(each.trait)) else _sentence(row)
        for each, row in zip(hypotheses, table.itertuples(), strict=True)
    ]
    return table.assign(verdict=pd.Series(sentences, dtype=object))


def trait_test(row: Any, **words: Any) -> Test:
    """Return the test in a row of the verdicts, for the report."""
    claim = f"the features carry information about {row.trait}"
    return Test.of(row, FAMILY, row.trait, claim=claim, if_not_found=reach(row.smallest_effect), **words)


def reach(smallest: float) -> str:
    """Return the sentence on how strong an effect must be for the test to find it reliably."""
    if np.isnan(smallest):
        return "This test was too weak to find even a very strong effect reliably."
    return (
        "A real effect could have been missed: with this many subjects, the test finds one reliably (in "
        f"{POWER:.0%} of studies) only if the trait’s true correlation with the face is about {smallest:.2f} or more."
    )


def _obstacle(trait: Trait) -> str:
    return trait.problem() or (BY_CONSTRUCTION if trait.from_shape else "")


def _test(permutations: int, seed: int, level: float, hypothesis: Hypothesis) -> tuple[float, float, Check]:
    """Return the p value, the smallest effect that would have reached `level`, and the check of the finding."""
    trait, known = hypothesis.trait, hypothesis.trait.known
    scores, covariates = [rows[known] for rows in hypothesis.scores], hypothesis.covariates[known]

    def test(values: np.ndarray, given: np.ndarray) -> Association:
        return association(scores, values, given, permutations, trait.rng(seed), trait.known_families)

    def retest(adjustment: Adjustment) -> float:
        return test(adjustment.values, np.hstack([covariates, adjustment.columns])).p

    found = test(trait.values[known], covariates)
    return found.p, found.detectable(level), check_trait(trait, found.p, covariates, retest)


def _sentence(row: Any) -> str:
    test = trait_test(row)
    return test.verdict() if test.stands_out else f"{test.verdict()} {test.if_not_found}"
