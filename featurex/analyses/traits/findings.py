"""The sentences that say what a trait study found."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from featurex.analyses.targets import BY_CONSTRUCTION, Trait
from featurex.analyses.traits.tables import TraitStudy
from featurex.analyses.traits.verdicts import reach, trait_test
from featurex.errors import counted
from featurex.report.formatting import fixed, interval, percent, with_and
from featurex.report.groups import opened
from featurex.report.verdicts import SPELT_OUT, Test, Verdicts

_HIGH_ACCURACY, _MOST_LOPSIDED = 0.75, 4
_ANOTHER_QUANTITY = (
    "That true correlation is another quantity than r, which is lower because a model learns from few subjects. A "
    "weaker effect is still found in some studies."
)


class Findings:
    """The findings of a trait study.

    Its rows are those of the best classifiers, because that table has every group and trait.
    """

    def __init__(self, study: TraitStudy, traits: Mapping[str, Trait]) -> None:
        self._study, self._traits = study, traits
        self._rows = list(study.best_classifiers.itertuples())
        self._verdicts = {(row.group, row.trait): row for row in study.verdicts.itertuples()}
        self._regressors = {(r.group, r.trait): r for r in study.best_regressors.itertuples() if not r.reason}
        self._tests = {
            key: self._test(row, self._verdicts[key])
            for row in self._rows
            if (key := (row.group, row.trait)) in self._verdicts and pd.notna(self._verdicts[key].p)
        }

    def verdicts(self, circumstances: Sequence[str]) -> Verdicts:
        tests, tested = list(self._tests.values()), self._study.verdicts.dropna(subset="p")
        # A test with no smallest effect is weaker than any that has one.
        smallest = tested.smallest_effect[~tested.evidence].fillna(1).median()
        limit = reach(smallest if smallest < 1 else float("nan"))
        is_beside_r = smallest < 1 and any(test.evidence for test in tests) and bool(self._regressors)
        return Verdicts(
            tests,
            "that the features carry information about {}",
            circumstances,
            f"{limit} {_ANOTHER_QUANTITY}" if is_beside_r else limit,
            f"An effect could have been missed: the test finds one reliably only if it is {_strength(smallest)}.",
        )

    def headlines(self) -> list[str]:
        return (
            []
            if self._tests
            else ["No trait had a test, so the scores say little of whether there is an effect."]
        )

    def without_tests(self) -> list[str]:
        """Return the findings that are no verdicts."""
        findings, quiet, unscored = [], 0, 0
        for row in self._rows:
            key, trait = (row.group, row.trait), self._traits[row.trait]
            if key in self._tests:
                continue
            if trait.from_shape and not trait.problem():
                sentence = f"{row.trait} is described in the tables, but not tested. {BY_CONSTRUCTION}"
                findings.append(opened(row.group, sentence))
            elif len(self._rows) <= SPELT_OUT or self._is_above_chance(row):
                findings.append(opened(row.group, self._described(row)))
            elif key in self._regressors or not row.reason:
                quiet += 1
            else:
                unscored += 1
        if quiet:
            which = "the other" if findings else "any of the"
            findings.append(
                f"No prediction was clearly above chance for {which} {quiet} pairs of trait and group."
            )
        findings += self._lopsided()
        if unscored:
            findings.append(
                f"{counted(unscored, 'pair')} of trait and group could not be tested; the notes give the reasons."
            )
        return findings

    def _test(self, row: Any, verdict: Any) -> Test:
        regressor, trait = self._regressors.get((row.group, row.trait)), self._traits[row.trait]
        caveats = []
        if not self._is_above_chance(row):
            caveats.append(
                "This evidence is from the permutation test. "
                + (
                    "The interval of r includes 0, so the size of the effect is uncertain and may be very small."
                    if regressor
                    else "The accuracy alone is not clearly above its baseline."
                )
            )
        parts = (self._verdicts.get((row.group, name)) for name in trait.computed_from)
        if shared := [part.trait for part in parts if part and part.evidence]:
            caveats.append(
                f"It is computed in part from {with_and(shared)}, so it is not a separate finding."
            )
        return trait_test(
            verdict,
            numbers=", ".join(filter(None, [regressor and _r(regressor), f"n = {row.n}"])),
            caveat=" ".join(caveats),
            remark=" ".join(filter(None, [self._accuracy(row), trait.derivation])),
            least_p=1 / (self._study.permutations + 1),
        )

    def _described(self, row: Any) -> str:
        """Return the sentences on a trait that had no test."""
        key = row.group, row.trait
        if verdict := self._verdicts.get(key):
            return str(verdict.verdict).replace("Not tested.", f"{row.trait} was not tested.")
        regressor = self._regressors.get(key)
        best = f"The best model of {row.trait} has an {_r(regressor)}." if regressor else ""
        return " ".join(filter(None, [best, self._accuracy(row), self._traits[row.trait].derivation]))

    def _is_above_chance(self, row: Any) -> bool:
        regressor = self._regressors.get((row.group, row.trait))
        return bool(regressor.ci_low > 0 if regressor else row.ci_low > row.baseline)

    def _accuracy(self, row: Any) -> str:
        # Nobody asked for the classes of a trait that is cut at its median.
        if (row.group, row.trait) in self._regressors and self._traits[row.trait].cut is None:
            return ""
        return f"{row.trait} was not classified. {row.reason}" if row.reason else _classifier(row)

    def _lopsided(self) -> list[str]:
        """Point out a high accuracy that only reflects unequal classes, because that is easy to misread."""
        spoken = {
            key for key, test in self._tests.items() if test.stands_out or len(self._tests) <= SPELT_OUT
        }
        rows = [
            row
            for row in self._rows
            if len(self._rows) > SPELT_OUT
            and (row.group, row.trait) not in spoken
            and row.accuracy >= _HIGH_ACCURACY
            and row.ci_low <= row.baseline
        ]
        return [
            opened(
                row.group, f"{_classifier(row)} It looks high only because most subjects are in one class."
            )
            for row in sorted(rows, key=lambda row: -row.accuracy)[:_MOST_LOPSIDED]
        ]


def _strength(correlation: float) -> str:
    names = {0.15: "weak or stronger", 0.4: "moderate or stronger", 0.7: "strong"}
    return next((name for limit, name in names.items() if correlation < limit), "very strong")


def _r(regressor: Any) -> str:
    return f"out-of-sample r = {fixed(regressor.r)}, 95% interval {interval(regressor.ci_low, regressor.ci_high)}"


def _classifier(row: Any) -> str:
    if row.ci_low > row.baseline:
        comparison = "which beats"
    else:
        comparison = (
            "which is no better than" if row.accuracy < row.baseline + 0.02 else "which is not clearly above"
        )
    span = f"95% interval {percent(row.ci_low, 0)}–{percent(row.ci_high, 0)}%"
    return (
        f"The best classifier of {row.trait} ({row.high_class} or not) scores {row.accuracy:.0%} ({span}), "
        f"{comparison} its baseline of {row.baseline:.0%}."
    )
