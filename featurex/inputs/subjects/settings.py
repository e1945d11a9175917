"""Declare the settings that link a table of subjects to the files. A study keeps them until they are given again."""

from typing import Any

from featurex.settings import Names, Option, Settings, names, table, text


def subject_column() -> Option[str | None]:
    return text(None, "The table's subject column, if not id or subject.", metavar="COLUMN", stored=False)


def missing_codes() -> Option[Names]:
    return names(
        (),
        "What else stands for a missing value, such as -99, or age:99 for one column.",
        metavar="CODES",
        stored=False,
    )


def text_encoding() -> Option[str | None]:
    return text(
        None, "That of a table which is not Unicode, such as gbk or cp1251.", metavar="NAME", stored=False
    )


class Linking(Settings, kw_only=True):
    subjects: Option[Any] = table(
        None,
        "A table with one row a subject. It adds its rows and columns to those of earlier ones.",
        stored=False,
    )
    id_pattern: Option[str | None] = text(
        None, r"Its first group is a file's subject, such as '^(\d+)_'.", metavar="REGEX", stored=False
    )
    id_column: Option[str | None] = subject_column()
    missing: Option[Names] = missing_codes()
    encoding: Option[str | None] = text_encoding()
