"""The last privacy check of report.html, which removes ids from all of its text."""

import html
import re
from collections.abc import Iterable
from typing import Any

STRUCK = "[id]"
# A decimal or a number with thousands, a word, or a mark other than those that join the words of an id.
_WORD = re.compile(r"\d+\.\d+|[1-9]\d{0,2}(?:,\d{3})+(?!\d)|[^\W_]+|[^\w\s/-]")
_SVG_TEXT = re.compile(r"(?<=>)[^<]+(?=</text>)")


def is_distinctive(id: str) -> bool:
    """Tell whether an id differs from ordinary words and numbers, as `f01` and `007` do and `12` does not."""
    if len(id) < 3 or not any(map(str.isdigit, id)):
        return False
    if any(map(str.isalpha, id)):
        return True
    return "." not in id and (id.startswith("0") or len(id) > 5)


class Ids:
    """A set of ids to remove from text. They match as whole words, in any letter case, with spaces or underscores."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = {words for id in ids if (words := tuple(_WORD.findall(id.lower())))}
        self._first_words = {words[0] for words in self._ids}
        self._lengths = sorted({len(words) for words in self._ids}, reverse=True)

    def struck(self, text: str) -> str:
        if self._first_words.isdisjoint(_WORD.findall(text.lower())):
            return text
        found = list(_WORD.finditer(text))
        words, pieces, done = [match[0].lower() for match in found], [], 0
        for place, match in enumerate(found):
            length = next((n for n in self._lengths if tuple(words[place : place + n]) in self._ids), 0)
            if length and match.start() >= done:
                pieces += [text[done : match.start()], STRUCK]
                done = found[place : place + length][-1].end()
        return "".join([*pieces, text[done:]])

    def struck_from(self, value: Any) -> Any:
        """Remove the ids from all the text of a saved section, except from file names, which the page does not show."""
        if isinstance(value, dict):
            return {key: each if key == "file" else self.struck_from(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.struck_from, value))
        return self.struck(value) if isinstance(value, str) else value

    def struck_from_svg(self, svg: str) -> str:
        return _SVG_TEXT.sub(lambda text: html.escape(self.struck(html.unescape(text[0])), False), svg)
