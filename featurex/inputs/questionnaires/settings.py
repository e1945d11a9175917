"""Declare the settings of `score`."""

from dataclasses import KW_ONLY
from pathlib import Path
from typing import Any

from featurex.inputs.subjects.settings import missing_codes, subject_column, text_encoding
from featurex.settings import (
    REQUIRED,
    Names,
    Option,
    Settings,
    as_given,
    names,
    number,
    output_file,
    table,
    text,
)

LEAST_ANSWERED = 0.8


def answer_range(help: str) -> Option[str | tuple[float, float] | None]:
    return as_given(None, help, "str or (float, float)", metavar="MIN-MAX")


class ScoreSettings(Settings):
    responses: Option[Any] = table(
        REQUIRED, "The answers, with one row for each participant.", metavar="RESPONSES", argument=True
    )
    key: Option[Any] = table(REQUIRED, "bfi44, or a file of scale, item, reversed, min, max.", metavar="KEY")
    output: Option[Path | None] = output_file("The .csv file to write.", "TABLE")
    _: KW_ONLY
    group: Option[str | None] = text(
        None, "Report reliability for each group in this column.", metavar="COLUMN"
    )
    id_column: Option[str | None] = subject_column()
    items: Option[str | None] = as_given(
        None,
        "The start of the item columns' titles, if several sets of columns fit.",
        "str",
        metavar="PREFIX",
    )
    range: Option[str | tuple[float, float] | None] = answer_range(
        "The lowest and highest answer, in place of the key's."
    )
    labels: Option[Names] = names((), "The answers in words, from the lowest to the highest.")
    min_answered: Option[float] = number(
        LEAST_ANSWERED,
        "The share of a scale's items that must be answered to get a score.",
        (0, 1),
        metavar="SHARE",
    )
    missing: Option[Names] = missing_codes()
    encoding: Option[str | None] = text_encoding()
