"""Recognise what the column titles in a table of ratings mean."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from featurex.formats.suffixes import PHOTO_SUFFIXES, without_photo_suffix
from featurex.formats.tables import Table, fold

# In order of preference. Each may be followed by `id`, `name` or the like.
# fmt: off
_TITLES = {
    "face": ("face", "stimulus", "stim", "target", "image", "img", "photo", "picture", "pic", "file", "item"),
    "rater": (
        "rater", "judge", "observer", "perceiver", "participant", "respondent", "subj", "user", "worker",
        "participant private", "participant public", "pid", "prolific pid", "responseid", "session",
    ),
    "trait": ("trait", "attribute", "dimension", "judgement", "judgment", "question", "scale"),
    "value": ("rating", "value", "score", "response", "answer", "dv"),
}
# fmt: on
_ENDING = r"( ?(id|name|code|no|number|file))?"
_IMG = re.compile(r"""<img\b[^>]*?\bsrc\s*=\s*\\?(["']?)((?<=["'])[^"'\\]+|[^\s>"']+)""", re.IGNORECASE)
_IN_A_NAME, _SUFFIX = r"""[^\s"'<>()=\[,]""", "|".join(map(re.escape, PHOTO_SUFFIXES))
_PICTURE = re.compile(rf"(?<!{_IN_A_NAME}){_IN_A_NAME}+(?:{_SUFFIX})\b", re.IGNORECASE)
_NUMBERED_RATER = re.compile(r"(r|rater|judge|observer|participant|rating)[ .-]?\d+")
# These count or time the trials, and no study has a trait of such a name.
_BOOKKEEPING = re.compile(
    r"(.* )?(rt|duration|time|timestamp|latency|started|stopped|frame ?rate)( .*)?"
    r"|trial.*|this ?row.*|block|order|column \d+|unnamed.*|id"
)
# A trait may be named `age` or `mean`, but a face or a rater is not.
_NO_NAMES = re.compile(
    r"(rater|judge|participant)\D*|(\D* )?(age|sex|gender)( \D*)?|status|progress|finished|mean|average|sd|total|n"
)


def titled(table: Table, role: str) -> str | None:
    """Find the column whose title clearly names a role: `face`, `rater`, `trait` or `value`."""
    names = {plain(column): column for column in table.columns}
    patterns = (title + ("" if role == "value" else _ENDING) for title in _TITLES[role])
    return next((names[name] for pattern in patterns for name in names if re.fullmatch(pattern, name)), None)


def is_bookkeeping(title: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(plain(title)))


def may_be_a_name(title: str) -> bool:
    """Tell whether a column's title could name a face or a rater."""
    return not _NO_NAMES.fullmatch(plain(title)) and not is_bookkeeping(title)


def plain(title: str) -> str:
    """Return a title in lower case, and without the dots that R writes for spaces."""
    return fold(title.replace(".", " "))


def shape(title: str) -> str:
    """Replace each number in a title with #, so that `f01` and `f02` become the same."""
    return re.sub(r"\d+", "#", title)


def named_columns(table: Table, names: Iterable[str]) -> list[str]:
    """Find the columns that `value` names, in which # stands for any number."""
    found: list[str] = []
    for name in names:
        regex = re.compile(r"(\d+|#)".join(map(re.escape, fold(name).split("#"))))
        fitting = [column for column in table.columns if "#" in name and regex.fullmatch(fold(column))]
        found += fitting or [table.require(name, "value")]
    return list(dict.fromkeys(found))


def pictures_in(text: str) -> list[str]:
    """Find the pictures that a cell names, alone, in a sentence or in HTML."""
    if sources := _IMG.findall(text):
        return [
            unquote(source.partition("?")[0]) if _PICTURE.search(source) else source for _, source in sources
        ]
    if without_photo_suffix(text) != text and " - " not in text and "<" not in text:
        return [text]
    return _PICTURE.findall(text)


def numbered_raters(table: Table) -> list[str]:
    """List the columns with titles such as `rater1` and `rater2`."""
    return [column for column in table.columns if _NUMBERED_RATER.fullmatch(fold(column))]


def face_id(title: str) -> str:
    """Remove the X that R puts before a title that starts with a digit."""
    return re.sub(r"^X(?=\d)", "", title)
