"""The results and settings from which the report's section is written."""

from dataclasses import dataclass

from featurex.analyses.dimorphism.analysis import Dimorphism
from featurex.analyses.dimorphism.columns import Sex
from featurex.analyses.dimorphism.scoring import ScoringOptions
from featurex.report.artists import Artist


@dataclass(frozen=True)
class DimorphismDisplay:
    found: Dimorphism
    stem: str
    artist: Artist


@dataclass(frozen=True)
class Description:
    sex: Sex
    height: str | None
    age: str | None
    options: ScoringOptions
    permutations: int
    shapes: str  # the methods' sentence on what was analysed
    morph_distance: float
    covariates: list[str]
    weight: str | None

    def removal(self, allometry: str) -> str:
        """Say how height was removed, as in `stature removed within the sexes`."""
        way = "within the sexes" if self.options.removals[allometry] else "by the paper’s pooled slope"
        return f"{self.height} removed {way}"

    @property
    def level_names(self) -> tuple[str, str]:
        """The labels of the two sexes. A numeric code gets the column's name before it, as in `sex 1`."""
        sex = self.sex
        first, second = (level if level[0].isalpha() else f"{sex.column} {level}" for level in sex.levels)
        return first, second
