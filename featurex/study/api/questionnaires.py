"""Questionnaires, which need no study."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from featurex.study.scoring.scores import Scores


class QuestionnaireMethods:
    @staticmethod
    def score(
        responses: "str | Path | pd.DataFrame",
        key: "str | Path | pd.DataFrame",
        output: str | Path | None = None,
        *,
        group: str | None = None,
        id_column: str | None = None,
        items: str | None = None,
        range: str | tuple[float, float] | None = None,
        min_answered: float = 0.8,
    ) -> "Scores":
        """Questionnaire answers to `.scores`, `.reliability` and `.items`, which `output` also saves."""
        from featurex.study.scoring.scores import score

        return score(responses, key, output, group, id_column, items, range, min_answered)
