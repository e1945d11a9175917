"""The report section of `correlate`: its findings, figures, tables and methods."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from featurex.analyses.circumstances import Circumstances
from featurex.analyses.correlate import figures
from featurex.analyses.correlate.analysis import Pair
from featurex.analyses.correlate.skewed import MOST_SKEW
from featurex.analyses.targets import FEWEST_SUBJECTS, Trait
from featurex.analyses.variables import Variable
from featurex.errors import counted
from featurex.report.formatting import fixed, interval, probability, with_and
from featurex.report.groups import titled
from featurex.report.plates import stems
from featurex.report.section import Block, Figure, Listing, Section, heading
from featurex.report.verdicts import Test, Verdicts, key_of
from featurex.stats.fdr import LEVEL

_MOST_INTERVALS, _MOST_PANELS = 40, 16
_HIGH_VIF = 5
_CORRELATIONS, _COEFFICIENTS = "correlations", "coefficients"


def correlate_section(
    pairs: Sequence[Pair],
    tables: Mapping[str, pd.DataFrame],
    variables: Sequence[Trait],
    made: Sequence[Variable],
    covariates: Sequence[str],
    circumstances: Circumstances,
) -> Section:
    """Make the report section of `correlate`.

    `pairs` match the rows of the correlations. `made` holds the variables that featurex made.
    """
    tested, models = tables["correlations"].dropna(subset="r"), tables["models"]
    measure = "partial r" if covariates else "r"
    from_shape = {each.name for each in made if each.from_shape}
    tests = [_test(row, pairs[row.Index], measure, from_shape) for row in tested.itertuples()]
    coefficients = tables["regression"].dropna(subset="p")
    tests += [Test.of(row, _COEFFICIENTS, _label(row)) for row in coefficients.itertuples()]
    findings = []
    if untested := len(pairs) - len(tested):
        findings.append(
            f"{counted(untested, 'pair')} could not be tested: too few subjects have both values ({FEWEST_SUBJECTS} "
            "are needed, and one more for each covariate), or a value does not vary among them."
        )

    blocks: list[Block] = []
    labels = list(dict.fromkeys(tested.group))
    for label, stem in zip(labels, stems(labels), strict=True):
        own = {name: table[table.group == label] for name, table in tables.items()}
        blocks += heading(label) + _correlation_blocks(tested[tested.group == label], pairs, measure, stem)
        blocks += _regression_blocks(own["regression"], own["models"], bool(covariates))
    notes = [
        f"{each.name} counts as 1 for {each.levels[1]} and 0 for {each.levels[0]}."
        for each in variables
        if each.levels
    ]
    if not tables["regression"].vif.le(_HIGH_VIF).all():
        notes.append(
            f"A variable with a VIF over {_HIGH_VIF} largely repeats the other variables, so its coefficient "
            "is unstable. A variable that the others determine completely has no coefficient."
        )
    if len(models) < len(tested.drop_duplicates(["group", "trait"])):
        notes.append("A trait has no regression where too few subjects have every variable.")
    methods = _methods(len(tested), made, covariates, len(models))
    terms = {
        measure: "Pearson’s correlation, from −1 to 1, where 0 is none."
        + f" It is computed from what is left after the removal of {with_and(covariates)}."
        * bool(covariates),
        **{each.name: f"{each.meaning}." for each in made},
    }
    verdicts = Verdicts(tests, "for a correlation of {}", circumstances.names)
    methods = f"{methods} {circumstances.methods()}"
    return Section("Correlations", findings, blocks, methods, notes, verdicts=verdicts, terms=terms)


def _label(row: Any) -> str:
    return f"{row.trait} with {row.variable}"


def _keys(rows: pd.DataFrame, family: str = _CORRELATIONS) -> list[str]:
    return [key_of(family, row.group, _label(row)) for row in rows.itertuples()]


def _strongest(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    return rows.nsmallest(most, "p").sort_index()


def _test(row: Any, pair: Pair, measure: str, from_shape: set[str]) -> Test:
    return Test.of(
        row,
        _CORRELATIONS,
        _label(row),
        claim=f"{row.trait} correlates with {row.variable}",
        finding=f"{row.trait} {'rises' if row.r > 0 else 'falls'} with {row.variable}",
        numbers=f"{measure} = {fixed(row.r)}, 95% interval {interval(row.ci_low, row.ci_high)}, n = {row.n}",
        caveat=_caveat(row, pair, from_shape) if row.evidence else "",
        if_not_found="Its interval leaves out 0, but the interval is not corrected for the number of tests, while q is."
        * bool(row.ci_low * row.ci_high > 0 and not row.circumstances),
    )


def _caveat(row: Any, pair: Pair, from_shape: set[str]) -> str:
    if {row.trait, row.variable} <= from_shape:
        return "Both variables were made from the shape, so this may hold by construction."
    # A few extreme subjects can give a small p to variables that are skewed and unrelated.
    rho, p = pair.by_ranks()
    if p > LEVEL or rho * row.r < 0:
        return (
            f"This result may rest on a few extreme subjects: the ranks correlate {fixed(rho)} (p = "
            f"{probability(p)})."
        )
    return ""


def _correlation_blocks(rows: pd.DataFrame, pairs: Sequence[Pair], measure: str, stem: str) -> list[Block]:
    def which(some: pd.DataFrame) -> str:
        return (
            "Each correlation"
            if len(some) == len(rows)
            else f"The {len(some)} correlations with the smallest p"
        )

    label = rows.group.iloc[0]
    listed, plotted = _strongest(rows, _MOST_INTERVALS), _strongest(rows, _MOST_PANELS)
    values = [pairs[place].adjusted() for place in plotted.index]
    removed = "" if measure == "r" else " The covariates were taken out of both axes."
    return [
        Figure(
            f"correlations_{stem}",
            f"{which(listed)}. Colour shows the verdict, which allows for the number of tests and for the "
            "circumstances. The intervals allow for neither.",
            partial(figures.intervals, listed, measure, titled("Correlations", label)),
            needs=_keys(listed[listed.evidence]),
            named_rows=True,
        ),
        Listing(
            "The correlations.",
            _cells(rows, measure, rows.r),
            tests=_keys(rows),
            test_name="t test",
            folded=len(rows) > _MOST_INTERVALS,
        ),
        Figure(
            f"scatter_{stem}",
            f"{which(plotted)}, with a dot for each subject and the line of least squares.{removed}",
            partial(figures.scatters, plotted, values, titled("Scatter plots", label)),
            needs=_keys(plotted[plotted.evidence]),
        ),
    ]


def _regression_blocks(rows: pd.DataFrame, models: pd.DataFrame, has_covariates: bool) -> list[Block]:
    if len(rows) <= len(models):
        return []  # With one variable, the regression says what the correlation does.
    fits = {
        "Trait": models.trait,
        "n": models.n,
        "R²": models.r2.map(fixed),
        "Adjusted R²": models.adjusted_r2.map(fixed),
    }
    share = "what the covariates leave of each trait" if has_covariates else "each trait"
    return [
        Listing(
            "The regression of each trait on all the variables at once. β is the trait’s change in SDs for "
            "one SD of a variable, with the other variables held constant. The VIF says how many times the "
            "other variables inflate the variance of β.",
            _cells(rows, "β", rows.beta).assign(VIF=rows.vif.map(partial(fixed, digits=1))),
            tests=_keys(rows, _COEFFICIENTS),
            test_name="t test",
            folded=len(rows) > _MOST_INTERVALS,
        ),
        Listing(
            f"The share of {share} that the variables explain together. This table is a description, with no "
            "verdict.",
            pd.DataFrame(fits),
        ),
    ]


def _cells(rows: pd.DataFrame, name: str, estimates: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Trait": rows.trait,
            "Variable": rows.variable,
            "n": rows.n,
            name: estimates.map(fixed),
            "95% interval": list(map(interval, rows.ci_low, rows.ci_high)),
        }
    )


def _methods(tests: int, made: Sequence[Variable], covariates: Sequence[str], models: int) -> str:
    given = f", given {with_and(covariates)}," if covariates else ""
    sentences = [
        f"Pearson’s {'partial ' if covariates else ''}correlations{given} were computed over the subjects who "
        "had both values, with two-sided t tests and 95% intervals from Fisher’s transformation. Where both "
        f"variables had a skewness beyond ±{MOST_SKEW}, a p under {LEVEL} was replaced by the p of a "
        "permutation test, if that was larger. For a subject with several inputs, their mean was used. The "
        f"{counted(tests, 'test')} had a Benjamini–Hochberg correction; evidence means q < {LEVEL}."
    ]
    if models:
        sentences.append(
            f"Each trait was also regressed on all the variables{' and covariates' if covariates else ''} by least "
            "squares, over the subjects who had them all. The coefficients were standardised, and had a "
            "correction of their own."
        )
    sentences += [f"{each.name}: {each.meaning}." for each in made]
    return " ".join(sentences)
