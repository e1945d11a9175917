"""The verdicts of an analysis's tests, in sentences and in a table's cells.

A section stores its tests, and they are put into words whenever it is shown. So q can be corrected over all the
runs of an analysis that the study holds, and a new run outdates no other.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from featurex.errors import counted, listing
from featurex.report.formatting import probability, with_and
from featurex.report.groups import ALL, opened, tagged
from featurex.stats.fdr import LEVEL, benjamini_hochberg

if TYPE_CHECKING:
    import pandas as pd

CIRCUMSTANCE_WORDS = {
    "folder": "the folder",
    "rating_block": "the block of raters",
    "texture": "the presence of a texture",
    "size": "the size of the face in pixels",
    "pose": "the pose of the head",
    "smile": "the smile",
    "exposure": "the exposure",
    "sharpness": "the sharpness",
}
# With more than SPELT_OUT tests, the tests that found nothing share one sentence. _MOST_FINDINGS limits the other
# sentences.
SPELT_OUT, _MOST_FINDINGS = 6, 24


@dataclass(frozen=True)
class Test:
    """One test, with the words from which its sentences are made. A test with no `claim` appears only in a table."""

    __test__ = False  # This tells pytest that the class is not a test.

    family: str  # the tests that are corrected together
    group: str
    label: str  # such as the trait's name
    p: float
    q: float
    evidence: bool
    circumstances: Sequence[str] = ()
    p_checked: float | None = None
    q_unchecked: float | None = None
    claim: str = ""  # what follows "No evidence that"
    finding: str = ""  # what opens the sentence if there is evidence, in place of "There is evidence that"
    numbers: str = ""  # what stands in brackets before q
    caveat: str = ""  # sentences that follow evidence, in the summary too
    if_found: str = ""  # this sentence and the next two appear in the section, but not in the summary
    if_not_found: str = ""
    remark: str = ""
    least_p: float = 0  # the smallest p that the test's permutations can give
    # The q in the test's own run, if the correction over all runs removed its evidence.
    q_alone: float | None = None

    @classmethod
    def of(cls, row: Any, family: str, label: str, prefix: str = "", **words: Any) -> "Test":
        """Make the test of a table's row that has the columns of `with_checks`."""
        names = ("p", "q", "evidence", "circumstances", "p_checked", "q_unchecked")
        p, q, evidence, circumstances, checked, unchecked = (getattr(row, prefix + name) for name in names)
        return cls(
            family,
            words.pop("group", None) or row.group,
            label,
            float(p),
            float(q),
            bool(evidence),
            circumstances.split(", ") if circumstances else [],
            None if math.isnan(checked) else float(checked),
            float(unchecked),
            **words,
        )

    @property
    def key(self) -> str:
        return key_of(self.family, self.group, self.label)

    @property
    def larger_p(self) -> float:
        return max(self.p, self.p_checked or 0)

    @property
    def is_confounded(self) -> bool:
        """Whether the test found evidence only until its circumstances were removed."""
        was_found = self.q_unchecked is not None and self.q_unchecked < LEVEL
        return was_found and self.larger_p > self.p and not (self.evidence or self.q_alone)

    @property
    def stands_out(self) -> bool:
        return self.evidence or self.is_confounded or self.q_alone is not None

    @property
    def removed(self) -> str:
        return _removed([self])

    def verdict(self) -> str:
        """Return the sentence that says what was found."""
        numbers = ", ".join(filter(None, [self.numbers, f"q = {probability(self.q)}"]))
        if self.is_confounded:
            return (
                f"Cannot be told apart from {self.removed}: with "
                f"{'these circumstances' if self.circumstances[1:] else 'this circumstance'} removed, there "
                f"is no evidence that {self.claim} (q = {probability(self.q)}; before the removal, q = "
                f"{probability(self.q_unchecked or 0)})."
            )
        if not self.evidence:
            sentence = f"No evidence that {self.claim} ({numbers})."
            if self.q_alone is not None:
                sentence += (
                    f" Its run alone gave q = {probability(self.q_alone)}, which ignores the other runs."
                )
            return sentence
        sentence = f"{self.finding or f'There is evidence that {self.claim}'} ({numbers})."
        if self.circumstances:
            sentence += (
                f" The finding survives the removal of {self.removed} (p = {probability(self.p_checked or 0)}), but "
                f"the size that is given here still includes {'their' if self.circumstances[1:] else 'its'} effect."
            )
        return sentence

    def advice(self) -> str:
        """Return advice on `studied` for a finding that did not survive its circumstances, or an empty string."""
        names = ",".join(self.circumstances)
        return (
            f"If {self.removed} {'are' if self.circumstances[1:] else 'is'} part of what you study, run this "
            f"again with `studied` {names}." * self.is_confounded
        )

    def cell(self) -> str:
        """Return the verdict for a table."""
        names = ", ".join(self.circumstances)
        if self.is_confounded:
            return f"no: cannot be told from {names}"
        return "no" if not self.evidence else f"yes, also with {names} removed" if names else "yes"


@dataclass(frozen=True)
class Verdicts:
    """A section's tests, with the words that they share."""

    tests: Sequence[Test]
    claim: str  # what follows "No evidence" for several tests, with {} for their labels
    circumstances: Sequence[str] = ()  # all that the findings were checked against
    reach: str = ""  # how strong an effect the tests that found nothing could have missed
    brief_reach: str = ""  # the same for the summary
    # For a family of tests between groups, which have no claims, what follows "3 of 10 pairs of groups"
    tallies: Mapping[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"tests": [vars(test) for test in self.tests]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Verdicts":
        return replace(cls(**stored), tests=[Test(**test) for test in stored["tests"]])


def key_of(family: str, group: str, label: str) -> str:
    """Return the name by which a table's row or a figure points to a test."""
    return f"{family}\n{group}\n{label}"


def pair_label(row: Any) -> str:
    """Return the label of a test between a row's two groups."""
    return f"{row.group} and {row.other_group}"


def pair_keys(pairs: "pd.DataFrame", family: str) -> list[str]:
    """Return the key of each row's test between two groups."""
    return [key_of(family, ALL, pair_label(row)) for row in pairs.itertuples()]


def with_verdicts(sections: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the stored sections of one analysis's runs, with their tests corrected together and put into words."""
    runs = {
        n: Verdicts.from_json(each["verdicts"]) for n, each in enumerate(sections) if each.get("verdicts")
    }
    pooled = _pooled_q(test for run in runs.values() for test in run.tests)
    shown = list(sections)
    for number, run in runs.items():
        shown[number] = _with_sentences(
            sections[number], replace(run, tests=[_with_pooled_q(t, pooled) for t in run.tests])
        )
        if run.tests and len(pooled) > len(run.tests):
            together = f"q is corrected over the tests of all {len(runs)} runs of this analysis."
            shown[number]["findings"].append(
                f"{together} The tables in the run’s folder correct for that run alone."
            )
            shown[number]["methods"] += (
                f" In this report, {together} A test that two runs repeat exactly counts once."
            )
    return shown


def _identity(test: Test) -> tuple[str, float, float | None]:
    """Identify a test, so that a run which repeats it with the same data and settings does not count twice."""
    return test.key, test.p, test.p_checked


def _pooled_q(tests: Iterable[Test]) -> dict[tuple, float]:
    families: dict[str, dict[tuple, float]] = {}
    for test in tests:
        families.setdefault(test.family, {})[_identity(test)] = test.larger_p
    return {
        identity: float(q)
        for p in families.values()
        for identity, q in zip(p, benjamini_hochberg(list(p.values())), strict=True)
    }


def _with_pooled_q(test: Test, pooled: dict[tuple, float]) -> Test:
    """Apply the pooled q to a test. Other runs can only raise q, so that their strong effects create no finding."""
    q = max(test.q, pooled[_identity(test)])
    if test.evidence and q >= LEVEL:
        return replace(test, q=q, evidence=False, q_alone=test.q)
    return replace(test, q=q)


def _with_sentences(section: dict[str, Any], run: Verdicts) -> dict[str, Any]:
    tests = {test.key: test for test in run.tests}
    lost = {key for key, test in tests.items() if test.q_alone is not None}
    blocks = [
        _with_cells(block, tests) for block in section["blocks"] if lost.isdisjoint(block.get("needs", ()))
    ]
    notes = list(section["notes"])
    if len(blocks) < len(section["blocks"]):
        notes.append(
            "Some figures are only in the run’s folder, since the evidence that they mark does not hold over all runs."
        )
    findings, headlines = _sentences(run)
    return section | {
        "findings": [*findings, *section["findings"]],
        "headlines": [*headlines, *section["headlines"]],
        "blocks": blocks,
        "notes": notes,
        "verdicts": None,
        "has_tests": bool(run.tests),
    }


def _with_cells(block: dict[str, Any], tests: dict[str, Test]) -> dict[str, Any]:
    if not block.get("tests"):
        return block
    rows = [
        [*row, *([probability(test.p), probability(test.q), test.cell()] if test else ["", "", ""])]
        for row, test in zip(block["rows"], map(tests.get, block["tests"]), strict=True)
    ]
    header = [*block["header"], "p", "q", f"Evidence, by the {block['test_name']}"]
    return block | {"header": header, "rows": rows, "tests": []}


def _sentences(run: Verdicts) -> tuple[list[str], list[str]]:
    """Return the sentences of the section's findings, and the sentences for the report's summary."""
    claimed = [test for test in run.tests if test.claim]
    notable = sorted((t for t in claimed if t.stands_out), key=lambda test: (not test.evidence, test.q))
    without_finding = [test for test in claimed if not test.stands_out]
    findings = [_in_full(test, run) for test in notable[:_MOST_FINDINGS]]
    headlines = [_in_brief(test) for test in notable[:_MOST_FINDINGS]]
    if any(test.evidence for test in claimed) and len(claimed) > SPELT_OUT:
        headlines.insert(
            0, f"There is evidence in {sum(test.evidence for test in claimed):,} of {len(claimed):,} tests."
        )
    if rest := notable[_MOST_FINDINGS:]:
        found = sum(test.evidence for test in rest)
        more = f"There is evidence in {counted(found, 'more test')}. " * bool(found)
        more += f"{len(rest) - found} more did not survive the checks. " * (found < len(rest))
        findings, headlines = (
            [*each, f"{more}The tables name these tests."] for each in (findings, headlines)
        )
    if without_finding:
        nothing = _no_evidence_sentence(without_finding, notable, run.claim)
        if len(claimed) <= SPELT_OUT:
            findings += [_in_full(test, run) for test in without_finding]
        else:
            findings.append(f"{nothing} {run.reach}".strip())
        brief = " ".join(map(_in_brief, without_finding)) if len(without_finding) <= 2 else nothing
        headlines.append(f"{brief} {run.brief_reach}".strip())
    tallies = [
        _tally([t for t in run.tests if t.family == name], words) for name, words in run.tallies.items()
    ]
    return findings + tallies, headlines + tallies


def _tally(tests: Sequence[Test], words: str) -> str:
    if len(tests) == 1:
        only = replace(tests[0], claim=f"{tests[0].label} {words}")
        return f"{only.verdict()} {only.advice()}".strip()
    found = [test.label for test in sorted(tests, key=lambda test: test.q) if test.evidence]
    pairs = f"{len(tests):,} pairs of groups {words}"
    sentence = f"No evidence that any of the {pairs}."
    if found:
        sentence = f"There is evidence that {len(found):,} of {pairs}: {listing(found, 6)}."
    if survivors := [test for test in tests if test.evidence and test.circumstances]:
        sentence += f" That holds after the removal of {_removed(survivors)}."
    if not (confounded := [test for test in tests if test.is_confounded]):
        return sentence
    names = listing((test.label for test in confounded), 6)
    return f"Cannot be told apart from {_removed(confounded)}: the difference between {names}. {sentence}"


def _removed(tests: Iterable[Test]) -> str:
    names = dict.fromkeys(name for test in tests for name in test.circumstances)
    return with_and([CIRCUMSTANCE_WORDS[name] for name in names])


def _in_brief(test: Test) -> str:
    return opened(test.group, f"{test.verdict()} {test.caveat * test.evidence}".strip())


def _in_full(test: Test, run: Verdicts) -> str:
    if test.is_confounded:
        return f"{_in_brief(test)} {test.advice()}"
    if test.evidence:
        is_clear = bool(run.circumstances) and not test.circumstances
        more = ["None of the circumstances that were checked is related to it." * is_clear, test.if_found]
    elif test.q_alone is not None:
        more = ["Its p is the least possible, so give more `permutations`." * (test.larger_p <= test.least_p)]
    else:
        more = [test.if_not_found]
    return " ".join(filter(None, [_in_brief(test), *more, test.remark]))


def _no_evidence_sentence(without_finding: Sequence[Test], notable: Sequence[Test], claim: str) -> str:
    """Name the tests that found nothing. A label with a finding in one group is named with its other groups."""
    elsewhere = {test.label for test in notable}
    names = list(
        dict.fromkeys(tagged(t.label, t.group) if t.label in elsewhere else t.label for t in without_finding)
    )
    count = counted(len(without_finding), "other test" if notable else "test")
    if len(names) > _MOST_FINDINGS:
        names[_MOST_FINDINGS:] = [f"{len(names) - _MOST_FINDINGS} more"]
    return f"No evidence {claim.format(with_and(names, 'or'))} ({count})."
