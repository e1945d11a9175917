"""The tests of `morphospace`, with the words that the report gives them."""

from collections.abc import Mapping, Sequence

import pandas as pd

from featurex.report.formatting import percent
from featurex.report.groups import ALL
from featurex.report.verdicts import Test, Verdicts, key_of, pair_label

MEANS, DISPARITIES, _TERMS = "mean shape", "disparity", "terms"


def term_keys(anova: pd.DataFrame) -> list[str]:
    return [key_of(_TERMS, ALL, term) for term in anova.term]


def verdicts_of(
    tables: Mapping[str, pd.DataFrame], circumstances: Sequence[str], permutations: int
) -> Verdicts:
    """Return the tests of the model's terms and of each two groups."""
    tests, tallies, least_p = [], {}, 1 / (permutations + 1)
    if "anova" in tables:
        for row in tables["anova"].dropna(subset="p").itertuples():
            claim, numbers = f"shape goes with {row.term}", f"{percent(row.r2)}% of its variance"
            tests.append(
                Test.of(row, _TERMS, row.term, group=ALL, claim=claim, numbers=numbers, least_p=least_p)
            )
    if "distances" in tables and len(pairs := tables["distances"].dropna(subset="p")):
        for family, prefix in ((MEANS, ""), (DISPARITIES, "disparity_")):
            tests += [Test.of(row, family, pair_label(row), prefix, group=ALL) for row in pairs.itertuples()]
            tallies[family] = f"differ in {family}"
    return Verdicts(tests, "that shape goes with {}", circumstances, tallies=tallies)
