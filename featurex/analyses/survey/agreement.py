"""Choose the parts that the survey shows, and measure how well raters agree with the types and each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.stats.fdr import TAILS
from featurex.stats.selection import wilson

NEAR_RANKS = 3
_RESAMPLES = 2000


@dataclass(frozen=True)
class Stimuli:
    """This holds the types of one part in one group. A target is a row number: face × sides + side."""

    labels: np.ndarray  # (rows,)
    representatives: np.ndarray  # (types,) rows
    distances: np.ndarray  # (types, types), between the representatives
    sides: int

    @property
    def candidates(self) -> np.ndarray:
        """Return the rows that may be targets. Outliers and both sides of a representative's face are left out."""
        faces = np.arange(len(self.labels)) // self.sides
        return np.flatnonzero((self.labels >= 0) & ~np.isin(faces, self.representatives // self.sides))

    def targets(self, count: int, rng: np.random.Generator, allowed: np.ndarray | None = None) -> np.ndarray:
        """Draw at most `count` targets, each from another face. `allowed` is a mask of the faces to draw from."""
        rows = self.candidates
        shuffled = rng.permutation(rows if allowed is None else rows[allowed[rows // self.sides]])
        return shuffled[np.sort(np.unique(shuffled // self.sides, return_index=True)[1])[:count]]

    def ranks(self, targets: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """Rank each chosen type by its distance from the expected type: 0 is that type, and 1 is the nearest."""
        order = self.distances.argsort(axis=1, kind="stable")
        return order.argsort(axis=1)[self.labels[targets], choices]


def rank_table(ranks: np.ndarray, types: int) -> pd.DataFrame:
    """Return the paper's Table 3 for one part.

    Types are shown in random order, so a rater who guesses chooses each type equally often.
    """
    counts = np.bincount(ranks, minlength=types)
    return pd.DataFrame(
        {
            "rank": np.arange(types),
            "selected": ["Expected", *(f"{_ordinal(rank)} closest" for rank in range(1, types))],
            "n": counts,
            "share": counts / len(ranks),
            "cumulative": counts.cumsum() / len(ranks),
            "chance": 1 / types,
            "chance_cumulative": np.arange(1, types + 1) / types,
        }
    )


def agreement(answers: pd.DataFrame, types: int, seed: int = 0) -> dict[str, float]:
    """Summarise the agreement on one part, from its rows of `rater`, `target`, `choice` and `rank`."""
    low, high = _interval(answers, np.random.default_rng(seed))
    pairs, kappa = fleiss_kappa(pd.crosstab(answers.target, answers.choice).to_numpy())
    return {
        "types": types,
        "raters": answers.rater.nunique(),
        "targets": answers.target.nunique(),
        "answers": len(answers),
        "expected": (answers["rank"] == 0).mean(),
        "ci_low": low,
        "ci_high": high,
        "chance": 1 / types,
        "near": (answers["rank"] <= NEAR_RANKS).mean(),
        "near_chance": min(1, (NEAR_RANKS + 1) / types),
        "rater_agreement": pairs,
        "kappa": kappa,
    }


def fleiss_kappa(counts: np.ndarray) -> tuple[float, float]:
    """Return the share of pairs of raters who agree on a target, and κ, from (targets, types) counts."""
    counts = counts[counts.sum(axis=1) > 1]
    if not len(counts):
        return np.nan, np.nan
    raters = counts.sum(axis=1)
    observed = ((counts * (counts - 1)).sum(axis=1) / (raters * (raters - 1))).mean()
    chance = ((counts / raters[:, None]).mean(axis=0) ** 2).sum()
    return observed, (observed - chance) / (1 - chance) if chance < 1 else np.nan


def _interval(answers: pd.DataFrame, rng: np.random.Generator) -> tuple[float, float]:
    """Return the 95% interval of the share of expected choices, by resampling both raters and targets.

    The interval is never narrower than Wilson's, since answers that all hit, or all miss, do so in every resample.
    """
    answered = pd.crosstab(answers.rater, answers.target).to_numpy()
    hits = (
        pd.crosstab(answers.rater, answers.target, answers["rank"] == 0, aggfunc="sum")
        .fillna(0)
        .to_numpy(float)
    )
    raters, targets = (rng.multinomial(size, np.full(size, 1 / size), _RESAMPLES) for size in answered.shape)
    totals = np.vecdot(raters @ answered, targets)
    low, high = np.quantile(np.vecdot(raters @ hits, targets)[totals > 0] / totals[totals > 0], TAILS)
    least, most = wilson(hits.sum() / len(answers), len(answers))
    return min(low, least), max(high, most)


def _ordinal(number: int) -> str:
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
