"""Read the logs of jsPsych 6 to 8. Each row is a trial, with the name of its plugin in `trial_type`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from featurex.formats.tables import Table
from featurex.inputs.ratings.files import FILE, json_cell
from featurex.inputs.ratings.header import pictures_in, shape
from featurex.inputs.ratings.platforms.log import ANSWER, COLUMN, PART, QUESTION, RUN, Platform, cells

# Before version 6.3, each kind of plugin had a column of its own for the answer.
_ANSWERS = ("response", "responses", "button_pressed", "key_press")
_DIGIT_KEYS = {str(first + digit): str(digit) for first in (48, 96) for digit in range(10)}
EARLIER_PICTURE = "earlier picture"


def _is_export(table: Table) -> bool:
    return bool(table.find("trial_type") and (table.find("trial_index") or table.find("time_elapsed")))


def _runs(frame: pd.DataFrame) -> pd.Series:
    """Name each trial's run. In a file of many participants, the count of trials starts again with each."""
    files = cells(frame, FILE)
    count = pd.to_numeric(cells(frame, "trial_index", "time_elapsed"), errors="coerce")
    starts = (count.ffill().diff().where(count.notna()) <= 0) | (files != files.shift())
    return "run " + starts.cumsum().astype(str)


def _answers(frame: pd.DataFrame) -> pd.DataFrame:
    stimuli, plugins = cells(frame, "stimulus"), cells(frame, "trial_type")
    shown = stimuli.map({cell: next(iter(pictures_in(cell)), None) for cell in set(stimuli)})
    words = stimuli.map({cell: _words(cell) for cell in set(stimuli)})
    frame = frame.assign(**{PART: words})
    found = [
        (position, column, question or plugin, answer)
        for column in _ANSWERS
        for position, cell, plugin in zip(frame.index, cells(frame, column), plugins, strict=True)
        for question, answer in _questions(cell, column)
    ]
    listed = pd.DataFrame(found, columns=["position", COLUMN, QUESTION, ANSWER]).set_index("position")
    answers = frame.join(listed, how="inner").sort_index(kind="stable")
    return answers.assign(**{EARLIER_PICTURE: _earlier(shown, frame[RUN], answers.index).to_numpy()})


def _earlier(shown: pd.Series, runs: pd.Series, answered: pd.Index) -> pd.Series:
    """Give the last picture before each answer, since a face may be shown in one trial and be rated in the next."""
    pictures = shown
    while True:
        earlier = pictures.groupby(runs).ffill().where(shown.isna())[answered]
        shares = earlier.value_counts(normalize=True)
        # A picture that comes before most answers is a mask or a blank screen, and the face came before it.
        if shares.empty or shares.iloc[0] <= 0.5 or pictures.nunique() < 3:
            return earlier.fillna("")
        pictures = pictures.mask(pictures == shares.index[0])


def _words(stimulus: str) -> str:
    """Return the text that a trial showed, without its pictures and its trial number."""
    text = " ".join(re.sub(r"<[^>]*>", " ", stimulus).split())
    return "" if pictures_in(text) or " " not in text else shape(text)[:200]


def _questions(cell: str, column: str) -> Iterator[tuple[str, str]]:
    """Yield each answer in a cell, with the name of its question if the trial is a survey."""
    if cell.startswith("{"):
        try:
            yield from _flattened(json.loads(cell), "")
        except (ValueError, RecursionError):
            yield "", cell
    elif cell not in ("", "null"):
        is_key_code = column == "key_press" and len(cell) > 1
        yield "", _DIGIT_KEYS.get(cell, f"key {cell}") if is_key_code else cell


def _flattened(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, f"{name}_{key}" if name else key)
    elif cell := json_cell(value):
        yield name, cell


def _note(answers: pd.DataFrame) -> str:
    is_place = cells(answers, "trial_type").str.contains("button|likert") & answers[COLUMN].isin(_ANSWERS)
    return "jsPsych counts buttons and the steps of a Likert scale from 0, and so do the means." * bool(
        is_place.any()
    )


JSPSYCH = Platform("jsPsych", _is_export, _answers, _note, _runs)
