"""The check of a finding against the circumstances in which the faces were recorded.

An analysis gives `Circumstances.check` a trait, its p, and a function that repeats its test with more covariates.
`with_checks` then gives its table the verdicts, and `report.verdicts` puts the verdicts into words.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from featurex.analyses.batches import BATCHES, FOLDER, RATING_BLOCK, TEXTURE, batches_of, is_rating_block
from featurex.analyses.settings import CIRCUMSTANCES, circumstance_of
from featurex.analyses.targets import Trait
from featurex.report.formatting import with_and
from featurex.report.verdicts import CIRCUMSTANCE_WORDS
from featurex.stats.confounding import LENIENT, STRICT, Adjustment, find_adjustment, is_constant_within
from featurex.stats.fdr import LEVEL, benjamini_hochberg

if TYPE_CHECKING:
    from featurex.analyses.context import Context
    from featurex.inputs.sample import Sample

# A photo cannot separate these measures from a circumstance, so a user who studies such a measure studies its
# circumstance too.
_SAME_MEASUREMENT = {"skin_l": "exposure", "centroid_size": "size"}
# The standard deviation of each fact among neutral faces in one studio, where the fact depends more on the person
# than on the photo. The values are rounded from the London set. For the pupil distance, the value is the standard
# deviation of its logarithm.
_STUDIO_SD = {
    "pupil_distance": 0.07,
    "yaw": 3,
    "turn": 2,
    "pitch": 5,
    "roll": 2,
    "smile": 0.15,
    "mouth_opening": 0.01,
    "brightness": 0.085,
    "clipped": 0.01,
    "sharpness": 0.04,
}


@dataclass(frozen=True)
class Check:
    """The circumstances that are related to a trait, and the trait's p after adjusting for them.

    Most traits have no related circumstance, and so no such p.
    """

    names: tuple[str, ...] = ()
    p: float = np.nan


@dataclass(frozen=True)
class Circumstances:
    """The known circumstances in which some subjects were recorded."""

    batches: Sequence[tuple[str, np.ndarray]] = ()  # each has a number for each subject
    measurements: Mapping[str, np.ndarray] = field(default_factory=dict)  # each is (subjects, variables)
    studied: Sequence[str] = ()  # the circumstances that the user named as part of what is studied

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(name for name, _ in self.batches), *self.measurements]))

    def take(self, rows: np.ndarray) -> "Circumstances":
        """Return the circumstances of the subjects that a mask or indices choose."""
        return replace(
            self,
            batches=[(name, labels[rows]) for name, labels in self.batches],
            measurements={name: values[rows] for name, values in self.measurements.items()},
        )

    def without(self, variables: Iterable[str]) -> "Circumstances":
        """Leave out the circumstances that these variables stand for, since a trait cannot confound itself."""
        named = {
            RATING_BLOCK
            if is_rating_block(name)
            else _SAME_MEASUREMENT.get(name.casefold()) or circumstance_of(name)
            for name in variables
        }
        return replace(
            self,
            batches=[(name, labels) for name, labels in self.batches if name not in named],
            measurements={name: values for name, values in self.measurements.items() if name not in named},
        )

    def _crossing(self, values: np.ndarray) -> "Circumstances":
        """Leave out the folders and blocks within which these values are constant, since the user sorted by them."""
        kept = [
            (name, labels)
            for name, labels in self.batches
            if name == TEXTURE or not is_constant_within(values, labels)
        ]
        return replace(self, batches=kept)

    def adjustment(
        self, values: np.ndarray, covariates: np.ndarray, p: float = LEVEL, other: np.ndarray | None = None
    ) -> Adjustment | None:
        """Return what a second test of this trait must remove, or None if no circumstance is related to it."""
        crossing = self._crossing(values) if other is None else self._crossing(values)._crossing(other)
        return find_adjustment(values, covariates, crossing.batches, self.measurements, p, other)

    def check(
        self,
        p: float,
        values: np.ndarray,
        covariates: np.ndarray,
        retest: Callable[[Adjustment], float],
        other: np.ndarray | None = None,
    ) -> Check:
        """Test a finding again, adjusted for the circumstances that are related to its trait.

        `other` is the second variable of a correlation.
        Where too little is left to test, or `retest` gives NaN, the finding does not survive.
        """
        if not (p < LEVEL and self.names) or not (
            adjustment := self.adjustment(values, covariates, p, other)
        ):
            return Check()
        checked = retest(adjustment) if adjustment.is_testable else np.nan
        return Check(adjustment.names, 1.0 if np.isnan(checked) else checked)

    def methods(self) -> str:
        """Return the sentences on this check for the methods."""
        studied = with_and([CIRCUMSTANCE_WORDS[name] for name in self.studied])
        exempt = f" The user named {studied} as part of what is studied." if studied else ""
        if not self.names:
            return f"No circumstance of the recording was available to check the findings against.{exempt}"
        known = with_and([CIRCUMSTANCE_WORDS[name] for name in self.names])
        return (
            f"Each result with p < {LEVEL} was checked against {known}. The circumstances that were related "
            "to the trait’s mean or spread were chosen by forward selection. A folder or block was chosen "
            f"at p < {LENIENT}. A measurement was chosen if its relation to the trait had a smaller p than the "
            f"result itself. A measurement that varied no more than it does in one studio needed p < {STRICT}. "
            "The test was repeated with the chosen circumstances as covariates. The larger p of the two tests "
            "then entered the correction for the number of tests. A circumstance did not count where it was "
            f"itself the trait, nor did a folder or block within which the trait was constant.{exempt}"
        )


def read_circumstances(context: "Context", subjects: Sequence[str], studied: Sequence[str]) -> Circumstances:
    """Return these subjects' circumstances, from the kinds of input that the analysis has taken so far."""
    context.note_columns([BATCHES], are_compared=False)
    measurements = {}
    if "photos" in context.sampled:
        measurements = measure_photos(context.sample("photos", context.sampled["photos"]), subjects)
    batches = batches_of(context.snapshot, context.sampled, subjects)
    # A user who studies the folders of two studios also studies everything in which those studios differ.
    for labels in (labels for name, labels in batches if name == FOLDER and name in studied):
        measurements = {name: _centred_within(values, labels) for name, values in measurements.items()}
    known = Circumstances(batches, measurements)
    return replace(known.without(studied), studied=[name for name in known.names if name in studied])


def _centred_within(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return values - pd.DataFrame(values).groupby(labels).transform("mean").to_numpy()


def measure_photos(photos: "Sample", subjects: Sequence[str]) -> dict[str, np.ndarray]:
    """Return each circumstance as (subjects, facts) means of the photos, in a studio's standard deviations."""
    facts = pd.DataFrame({name: photos.facts(name) for name in _STUDIO_SD}, photos.subjects)
    facts["pupil_distance"] = np.log(facts.pupil_distance)
    means = (facts / pd.Series(_STUDIO_SD)).groupby(level=0).mean().reindex(subjects)
    return {name: means[list(own)].to_numpy(float) for name, own in CIRCUMSTANCES.items() if own}


def to_be_checked(traits: Iterable[Trait], circumstances: Circumstances) -> list[Trait]:
    """Return the traits, each with the circumstances that its findings are checked against."""
    return [replace(trait, circumstances=circumstances.without(trait.columns)) for trait in traits]


def check_trait(
    trait: Trait, p: float, covariates: np.ndarray, retest: Callable[[Adjustment], float]
) -> Check:
    """Check a trait's finding. The covariates and the adjustment are of the subjects who have a value."""
    circumstances = (trait.circumstances or Circumstances()).take(trait.known)
    return circumstances.check(p, trait.values[trait.known], covariates, retest)


def with_checks(table: pd.DataFrame, checks: Sequence[Check], prefix: str = "") -> pd.DataFrame:
    """Return a table of p values with q, the verdict and the check of each row.

    A finding must pass both of its tests, so q is computed from the larger p.
    """
    p, checked = table[f"{prefix}p"].to_numpy(float), np.array([check.p for check in checks], float)
    q = benjamini_hochberg(np.where(checked > p, checked, p))
    columns = {
        "q": q,
        "evidence": q < LEVEL,
        "circumstances": pd.Series([", ".join(check.names) for check in checks], table.index, dtype=object),
        "p_checked": checked,
        "q_unchecked": benjamini_hochberg(p),
    }
    return table.assign(**{prefix + name: values for name, values in columns.items()})
