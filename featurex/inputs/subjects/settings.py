"""Declare the settings that link a table of subjects to the files. A study keeps them until they are given again."""

from typing import Any

from featurex.settings import Names, Option, Settings, names, table, text


def subject_column() -> Option[str | None]:
    return text(None, "The table's subject column, if not id or subject.", metavar="COLUMN", stored=False)


def missing_codes() -> Option[Names]:
    return names(
        (),
        "Codes that stand for a missing value, such as -99, or age:99 for one column.",
        metavar="CODES",
        stored=False,
    )


def text_encoding() -> Option[str | None]:
    return text(
        None,
        "The encoding of a table that is not Unicode, such as gbk or cp1251.",
        metavar="NAME",
        stored=False,
    )


class Linking(Settings, kw_only=True):
    subjects: Option[Any] = table(
        None,
        "A table with one row for each subject. Its rows and columns are added to any earlier tables.",
        stored=False,
    )
    id_pattern: Option[str | None] = text(
        None,
        r"A regular expression whose first group finds the subject in a file's name, such as '^(\d+)_'.",
        metavar="REGEX",
        stored=False,
    )
    id_column: Option[str | None] = subject_column()
    missing: Option[Names] = missing_codes()
    encoding: Option[str | None] = text_encoding()
