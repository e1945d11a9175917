"""The typefaces of figures: DejaVu Sans, then the system's own for the scripts that it lacks."""

import logging
from functools import cache

from matplotlib import font_manager

_OWN = "DejaVu Sans"
# fmt: off
_FALLBACKS = (
    "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI",  # Windows
    "Arial Unicode MS", "Hiragino Sans",  # macOS
    "Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "WenQuanYi Micro Hei", "Droid Sans Fallback",
)
# fmt: on
# A fallback font that has no bold weight is still good enough for titles.
logging.getLogger(font_manager.__name__).addFilter(lambda record: "font weight" not in str(record.msg))


@cache
def families() -> list[str]:
    installed = set(font_manager.fontManager.get_font_names())
    return [_OWN, *(name for name in _FALLBACKS if name in installed)]


def file_for(text: str, bold: bool = False) -> str:
    """Return the file of the font that covers most of this text, for drawing without fallback fonts."""
    needed = families() if set(text) - _characters(_OWN) else [_OWN]
    return _file(min(needed, key=lambda family: len(set(text) - _characters(family))), bold)


def lacking(text: str) -> set[str]:
    """Return the letters of a text that no installed font has."""
    letters = set(filter(str.isalpha, text))
    for family in families():
        if letters:
            letters -= _characters(family)
    return letters


def _file(family: str, bold: bool = False) -> str:
    return font_manager.findfont(
        font_manager.FontProperties(family=[family], weight="bold" if bold else "normal")
    )


@cache
def _characters(family: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(_file(family)).get_charmap()))
