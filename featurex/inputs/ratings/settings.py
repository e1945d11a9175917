"""Declare the settings of `ratings`."""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, replace
from pathlib import Path
from typing import Any

from featurex.errors import InputError
from featurex.inputs.questionnaires.settings import answer_range
from featurex.inputs.subjects.settings import missing_codes, text_encoding
from featurex.settings import (
    REQUIRED,
    Names,
    Option,
    Settings,
    choice,
    integer,
    names,
    output_file,
    paths,
    switch,
    text,
)

_GUESSED = "found from the header"
NO_RATER = "none"


def _sources(help: str) -> Option[Any]:
    """Declare a setting that takes one DataFrame, or any number of files and folders."""
    option = paths(REQUIRED, help, metavar="FILE", argument=True, repeated=True)
    as_paths = option.convert

    def convert(name: str, value: Any) -> Any:
        if hasattr(value, "to_csv"):
            return value
        if not isinstance(value, str | os.PathLike | Iterable) or isinstance(value, dict):
            raise InputError(
                f"`{name}` cannot be of type {type(value).__name__}. Give a path or a DataFrame."
            )
        return as_paths(name, value)

    return replace(option, accepts="path, sequence of paths or pandas.DataFrame", convert=convert)


class RatingsSettings(Settings):
    ratings: Option[Any] = _sources("The ratings: a file, several files, or a folder of them.")
    output: Option[Path | None] = output_file("The .csv file to write.", "TABLE")
    _: KW_ONLY
    face: Option[str | None] = text(
        None,
        "The column that names the face. With a column for each face, their pattern, such as 'Q_{face}'.",
        metavar="COLUMN",
        otherwise=_GUESSED,
    )
    rater: Option[str | None] = text(
        None,
        "The column that names the rater, or none. With a column for each rater, their pattern, such as "
        "'judge {rater}'.",
        metavar="COLUMN",
        otherwise=_GUESSED,
    )
    trait: Option[str | None] = text(
        None,
        "The column that says what was rated or, if there is none, the trait's name.",
        metavar="COLUMN",
        otherwise=_GUESSED,
    )
    value: Option[Names] = names(
        (), "The columns of ratings. In their names, # stands for any number.", otherwise=_GUESSED
    )
    trials: Option[Names] = names(
        (), "Use only the rows that meet a condition, such as 'display=main' or 'block!=0'."
    )
    labels: Option[Names] = names(
        (), "The answers in words, from the lowest to the highest. The lowest is scored 1."
    )
    group: Option[str | None] = text(
        None, "Add means and reliability for each group of raters.", metavar="COLUMN"
    )
    standardise: Option[bool] = switch(False, "Turn each rater's ratings into z scores first.")
    plain_means: Option[bool] = switch(False, "Do not correct the means for how lenient each rater is.")
    components: Option[int | None] = integer(
        None,
        "The number of principal components of the traits.",
        (0, 500),
        otherwise="the components that exceed chance, and at least 2",
    )
    drop_constant: Option[bool] = switch(False, "Leave out raters who gave every face the same answer.")
    repeated: Option[str] = choice(
        "refuse",
        "Where a rater rated a face twice: refuse, mean, first or last.",
        ("refuse", "mean", "first", "last"),
    )
    range: Option[str | tuple[float, float] | None] = answer_range("The lowest and highest rating.")
    id_pattern: Option[str | None] = text(
        None,
        r"A regular expression whose first group finds the id in a face's name, such as '^(\d+)_'.",
        metavar="REGEX",
    )
    missing: Option[Names] = missing_codes()
    encoding: Option[str | None] = text_encoding()
