"""The tests of `dimorphism`: their checks against the circumstances, and the words that the report gives them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from featurex.analyses.checked_anova import term_check
from featurex.analyses.circumstances import Check, Circumstances, with_checks
from featurex.analyses.dimorphism.reported import Description
from featurex.analyses.dimorphism.scoring import Cohort
from featurex.analyses.dimorphism.settings import DimorphismSettings
from featurex.analyses.dimorphism.tables import anova_orders
from featurex.report.formatting import percent
from featurex.report.groups import ALL
from featurex.report.verdicts import Test, Verdicts, pair_label

DIRECTIONS, LENGTHS = "direction", "length"


def check_terms(
    anova: pd.DataFrame,
    scores: np.ndarray,
    subjects: Cohort,
    circumstances: Circumstances,
    settings: DimorphismSettings,
) -> list[tuple[Any, Check]]:
    """Return one group's rows of the sequential ANOVA for sex and any height, each with its check."""
    known, orders = anova_orders(subjects, settings.permutations, settings.seed)
    terms = {name: columns[known] for name, columns in subjects.covariates.items()}
    tested = [subjects.positive.astype(float), *([] if subjects.height is None else [subjects.height])]
    rows = list(anova[len(terms) : len(terms) + len(tested)].itertuples())
    terms |= {row.term: values[known] for row, values in zip(rows, tested, strict=True)}
    own = circumstances.take(known)
    return [(row, term_check(scores[known], terms, row.term, row.p, orders, own)) for row in rows]


def verdict_table(groups: Mapping[str, Sequence[tuple[Any, Check]]]) -> pd.DataFrame:
    """Return a row for each group and term, corrected over them all."""
    rows = [(label, row.term, row.r2, row.p) for label, own in groups.items() for row, _ in own]
    table = pd.DataFrame(rows, columns=["group", "term", "r2", "p"]).astype({"group": object, "term": object})
    return with_checks(table, [check for own in groups.values() for _, check in own])


def verdicts_of(
    tables: Mapping[str, pd.DataFrame], description: Description, circumstances: Sequence[str]
) -> Verdicts:
    """Return the tests of sex and height in each group, and of each two groups' sex vectors."""
    tests, tallies = [], {}
    for row in tables["verdicts"].dropna(subset="p").itertuples():
        is_sex = row.term == description.sex.column
        tests.append(
            Test.of(
                row,
                "terms",
                row.term,
                claim="the sexes differ in shape"
                if is_sex
                else f"shape goes with {row.term} within the sexes",
                numbers=f"{percent(row.r2)}% of its variance in the Procrustes ANOVA",
                least_p=1 / (description.permutations + 1),
            )
        )
    if "angles" in tables:
        for family, prefix in ((DIRECTIONS, ""), (LENGTHS, "distance_")):
            pairs = tables["angles"].dropna(subset=f"{prefix}p")
            tests += [Test.of(row, family, pair_label(row), prefix, group=ALL) for row in pairs.itertuples()]
            tallies[family] = f"have sex vectors that differ in {family}"
    return Verdicts(tests, "that shape goes with {}", circumstances, tallies=tallies)
