"""Read the logs of PsychoPy and Pavlovia. Each row is one pass of a loop, with columns such as `slider.response`."""

import re

import pandas as pd

from featurex.formats.tables import Table
from featurex.inputs.ratings.platforms.log import ANSWER, PART, QUESTION, Platform, answers_in

_COUNTER = re.compile(r"(.+)\.(thisN|thisTrialN|thisRepN)", re.IGNORECASE)
# Sliders, rating scales and forms save a response, keyboards their keys, and text boxes their text.
_ANSWER = re.compile(r"(.+)\.(response|rating|keys|text)", re.IGNORECASE)


def _is_export(table: Table) -> bool:
    return bool(table.find("psychopyVersion") or any(map(_COUNTER.fullmatch, table.columns)))


def _answers(frame: pd.DataFrame) -> pd.DataFrame:
    loops = {match[1]: match[0] for match in map(_COUNTER.fullmatch, frame) if match}
    running = [(frame[counter] != "").map({True: f"{loop} ", False: ""}) for loop, counter in loops.items()]
    frame = frame.assign(**{PART: sum(running[1:], running[0]).str.strip() if running else ""})
    # Some versions save an answer a second time, with its loop's name in front.
    components = {match[0]: match[1].rpartition(".")[2] for match in map(_ANSWER.fullmatch, frame) if match}
    answers = answers_in(frame, components)
    answers[ANSWER] = answers[ANSWER].map(_last_key)
    answers = answers[answers[ANSWER] != ""]
    return answers[~pd.MultiIndex.from_arrays([answers.index, answers[QUESTION]]).duplicated()]


def _last_key(cell: str) -> str:
    """Read `['3']` and the number pad's `num_3` as 3, and `None` as no answer."""
    if cell.startswith("["):
        cell = cell.strip("[]").rpartition(",")[2].strip(" '\"")
    return "" if cell in ("None", "undefined") else re.sub(r"^num_?(?=\d$)", "", cell)


PSYCHOPY = Platform("PsychoPy", _is_export, _answers)
