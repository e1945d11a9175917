"""Define what the readers of PsychoPy, jsPsych and Gorilla return: a log with one row for each answer."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from featurex.formats.tables import Table
from featurex.inputs.ratings.header import plain

# The columns that a reader adds. A user can name them in `face`, `trait` and `trials`.
QUESTION, ANSWER, COLUMN, PART = "answer name", "answer value", "answer column", "task part"
RUN = "task run"  # one participant's pass through the task


@dataclass(frozen=True)
class Platform:
    name: str
    is_export: Callable[[Table], bool]
    # From the file's rows to those of its answers, with the added columns. The index is kept.
    answers: Callable[[pd.DataFrame], pd.DataFrame]
    note: Callable[[pd.DataFrame], str] = lambda answers: (
        ""
    )  # what a user must know of the answers that are used
    # Names the run of each of the file's rows, if one file can hold several runs.
    runs: Callable[[pd.DataFrame], pd.Series] | None = None


def cells(frame: pd.DataFrame, *titles: str) -> pd.Series:
    """Return the first of these columns that the log has, or else empty cells."""
    known = {plain(column): column for column in reversed(frame.columns)}
    column = next((known[plain(title)] for title in titles if plain(title) in known), None)
    return frame[column] if column else pd.Series("", frame.index, object)


def answers_in(frame: pd.DataFrame, questions: dict[str, str]) -> pd.DataFrame:
    """Make a row for each filled cell of the columns in `questions`, which gives each column's question."""
    parts = [
        frame[frame[column] != ""].assign(**{QUESTION: question, COLUMN: column, ANSWER: frame[column]})
        for column, question in questions.items()
        if (frame[column] != "").any()
    ]
    return pd.concat(parts or [frame[:0].reindex(columns=[*frame, QUESTION, COLUMN, ANSWER])]).sort_index(
        kind="stable"
    )
