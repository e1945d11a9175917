"""Read the logs of Gorilla's task builders 1 and 2. Each row is an event, and only some events are answers."""

import pandas as pd

from featurex.formats.tables import Table
from featurex.inputs.ratings.files import FILE
from featurex.inputs.ratings.header import plain
from featurex.inputs.ratings.platforms.log import ANSWER, COLUMN, PART, QUESTION, Platform, cells


def _is_export(table: Table) -> bool:
    titles = set(map(plain, table.columns))
    has_participant = titles & {"participant private id", "participant public id", "event index"}
    return bool(has_participant and titles & {"zone type", "response type", "question key"})


def _answers(frame: pd.DataFrame) -> pd.DataFrame:
    zone, response = cells(frame, "Zone Type").str.lower(), cells(frame, "Response")
    # A slider also logs where it started, and each place that it was dragged to.
    is_final = ~zone.str.startswith("response_slider_") | (zone == "response_slider_endvalue")
    is_answer = (zone.str.startswith("response") & is_final) | (
        cells(frame, "Response Type").str.lower() == "response"
    )
    # A questionnaire gives each answer twice: as it was shown, and as its place on the scale.
    key = cells(frame, "Question Key")
    is_answer |= (key != "") & ~key.str.endswith(("-quantised", " QUESTIONNAIRE"))
    is_answer &= (cells(frame, "Key") != "quantised") & (cells(frame, "Timed Out") != "1") & (response != "")
    frame = frame[is_answer]
    answer = cells(frame, "Response")
    screen = cells(frame, "Screen Name", "Screen", "Screen Number")
    control = cells(frame, "Question Key", "Zone Name", "Object Name", "Zone Type", "Component Name")
    part = _joined([cells(frame, "Task Name"), cells(frame, "Display", "Spreadsheet: display")])
    # Two objects on one screen can have the same name, such as the default "Slider".
    number = cells(frame, "Object Number", "Object ID")
    namesakes = number.groupby([cells(frame, "Task Version"), part, screen, control]).transform("nunique")
    control = control.mask(namesakes > 1, control + " " + number)
    # Each button of a scale is a zone of its own, which always gives the same answer.
    is_button = answer.groupby([screen, control]).transform("nunique") == 1
    kind = cells(frame, "Zone Type", "Component Name")
    is_button &= (kind == "") | kind.str.contains("button|click", case=False)
    control = control.mask(is_button & (cells(frame, "Trial Number") != ""), "buttons")
    frame = frame.assign(
        **{QUESTION: _joined([screen, control]), ANSWER: answer, COLUMN: "Response", PART: part}
    )
    # A participant who changes an answer before the next screen leaves a row for each choice.
    titles = (
        FILE,
        "Participant Private ID",
        "Participant Public ID",
        "Tree Node Key",
        "Trial Number",
        "Screen Number",
        "Screen Counter",
    )
    screens = pd.concat([*(cells(frame, title) for title in titles), part, screen], axis=1, ignore_index=True)
    visit = (screens != screens.shift()).any(axis=1).cumsum()
    is_changed = pd.MultiIndex.from_arrays([visit, control]).duplicated(keep="last")
    return frame[~is_changed | (cells(frame, "Trial Number") == "")]


def _joined(names: list[pd.Series]) -> pd.Series:
    """Join the columns of names that vary between rows. If none varies, return the last column."""
    varying = [each for each in names if each.nunique() > 1] or names[-1:]
    return varying[0].str.cat(varying[1:], sep=" ").str.strip() if len(varying) > 1 else varying[0]


GORILLA = Platform("Gorilla", _is_export, _answers)
