"""The language of `where`. A condition is parsed into a tree of comparisons, and none of it runs as code."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from featurex.errors import InputError

_TOKEN = re.compile(
    r"""(?P<quoted>"[^"]*"|'[^']*'|`[^`]*`|[“„][^“”]*[”“]|\u2018[^’]*’)
    |(?P<symbol>%in%|[<>=!~]=|=[<>]|<>|&&|\|\||[<>=≤≥≠&|!~()\[\]{},])
    |(?P<word>(?!['`“„\u2018])(?:(?!%in%)[^\s"<>=≤≥≠&|!~()\[\]{},])+)
    |(?P<unclosed>\S)""",
    re.VERBOSE,
)
# fmt: off
_SPELLINGS = {
    "=": "==", "<>": "!=", "~=": "!=", "≠": "!=", "=<": "<=", "≤": "<=", "=>": ">=", "≥": ">=",
    "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "~": "not", "%in%": "in",
    "[": "(", "{": "(", "]": ")", "}": ")",
}
# fmt: on
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_CONNECTIVES = ("and", "or")
_KEYWORDS = (*_CONNECTIVES, "not", "in", "is", "between")
_NUMBER = re.compile(r"[+−-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_CALL = re.compile(r"(abs|is\.na|isna|missing)\s*\(\s*['\"`]?(.+?)['\"`]?\s*\)", re.IGNORECASE)
_DEEPEST = 50


@dataclass(frozen=True)
class Term:
    """A variable's name or a value, and its place in the condition."""

    text: str
    span: tuple[int, int]
    is_quoted: bool = False

    @property
    def number(self) -> float | None:
        return float(self.text.replace("−", "-")) if _NUMBER.fullmatch(self.text) else None


@dataclass(frozen=True)
class Comparison:
    """`operator` is `in`, `<`, `<=`, `>`, `>=`, `missing`, or `true` for a name that stands alone."""

    name: str
    operator: str
    values: tuple[Term, ...] = ()
    is_absolute: bool = False  # the variable is taken without its sign


@dataclass(frozen=True)
class Combination:
    operator: str  # and, or, not
    operands: tuple["Comparison | Combination", ...]


Node = Comparison | Combination


@dataclass(frozen=True)
class Condition:
    text: str
    tree: Node

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """Parse a condition, or raise an InputError that says where it goes wrong."""
        return cls(text, _Parser(text).whole())

    @property
    def comparisons(self) -> list[Comparison]:
        return list(_comparisons(self.tree))

    def with_replaced(self, replacements: Mapping[Term, str]) -> str:
        """Return the text of the condition, with other words in the place of some values."""
        text = self.text
        for term in sorted(replacements, key=lambda term: term.span, reverse=True):
            text = text[: term.span[0]] + replacements[term] + text[term.span[1] :]
        return text


def _comparisons(node: Node) -> Iterator[Comparison]:
    if isinstance(node, Comparison):
        yield node
    else:
        for operand in node.operands:
            yield from _comparisons(operand)


def _negated(node: Node, is_negated: bool = True) -> Node:
    return Combination("not", (node,)) if is_negated else node


def _compared(name: Term, operator: str, *values: Term) -> Node:
    """Make a comparison, in which `abs(yaw)` and `is.na(age)` are understood."""
    call = None if name.is_quoted else _CALL.fullmatch(name.text)
    if call and call[1].lower() != "abs" and operator == "true":
        return Comparison(call[2], "missing")
    inside = call[2] if call and call[1].lower() == "abs" else None
    plain = "in" if operator in ("==", "!=") else operator
    return _negated(Comparison(inside or name.text, plain, values, bool(inside)), operator == "!=")


class _Parser:
    """A recursive descent parser. `not` binds more tightly than `and`, and `and` more tightly than `or`."""

    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, list(_TOKEN.finditer(text))
        self._place = self._depth = 0
        if any(token.lastgroup == "unclosed" for token in self._tokens):
            raise self._error("A quotation mark is not closed.")

    def whole(self) -> Node:
        tree = self._alternatives()
        if self._next == ",":
            raise self._error(
                "A comma only separates the values of a list, as in: site in (north, south). Join "
                "comparisons with 'and' or 'or', and write decimals with a point."
            )
        if self._next:
            raise self._expected("'and' or 'or'")
        return tree

    def _alternatives(self) -> Node:
        return self._joined("or", lambda: self._joined("and", self._factor))

    def _joined(self, connective: str, operand: Callable[[], Node]) -> Node:
        operands = [operand()]
        while self._take(connective):
            operands.append(operand())
        return Combination(connective, tuple(operands)) if len(operands) > 1 else operands[0]

    def _factor(self) -> Node:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise self._error(f"The condition is nested more than {_DEEPEST} levels deep.")
        if self._take("not"):
            node = _negated(self._factor())
        elif self._take("("):
            node = self._alternatives()
            self._close()
        else:
            node = self._comparison()
        self._depth -= 1
        return node

    def _comparison(self) -> Node:
        name = self._term("the name of a variable", _KEYWORDS)
        if self._next in _REVERSED:
            return self._chain(name)
        has_is, is_negated = self._take("is"), self._take("not")
        if self._take("in"):
            return _negated(_compared(name, "in", *self._list()), is_negated)
        if self._take("between"):
            low = self._value()
            if not self._take("and"):
                raise self._expected("'and' and the upper limit")
            limits = _compared(name, ">=", low), _compared(name, "<=", self._value())
            return _negated(Combination("and", limits), is_negated)
        if has_is:
            return _negated(_compared(name, "==", self._value()), is_negated)
        if is_negated:
            raise self._expected("'in' or 'between'")
        return _compared(name, "true")

    def _chain(self, left: Term) -> Node:
        """Parse `age >= 18`, `18 <= age` or `18 <= age < 30`."""
        links = []
        while (operator := self._next) in _REVERSED:
            self._place += 1
            right = self._value()
            if left.number is not None and not left.is_quoted and right.number is None:
                links.append(_compared(right, _REVERSED[operator], left))
            else:
                links.append(_compared(left, operator, right))
            left = right
        return Combination("and", tuple(links)) if len(links) > 1 else links[0]

    def _list(self) -> list[Term]:
        if self._next == "c" and self._ahead(1) == "(":  # as R writes a list
            self._place += 1
        has_brackets, values = self._take("("), [self._value()]
        while self._take(",") and self._next != ")":
            values.append(self._value())
        if has_brackets:
            self._close()
        return values

    def _value(self) -> Term:
        return self._term("a value", _CONNECTIVES)

    def _term(self, wanted: str, ends: tuple[str, ...]) -> Term:
        """Take a quoted text, or words up to a symbol or one of `ends`. `Age (years)` is one term."""
        if not self._next or self._tokens[self._place].lastgroup == "symbol":
            raise self._expected(wanted)
        first = self._tokens[self._place]
        self._place += 1
        if first.lastgroup == "quoted":
            return Term(first[0][1:-1].strip(), first.span(), is_quoted=True)
        while self._next and self._next not in ends:
            if self._take("("):
                while self._next not in ("", ")"):
                    self._place += 1
                self._close()
            elif self._tokens[self._place].lastgroup == "word":
                self._place += 1
            else:
                break
        start, end = first.start(), self._tokens[self._place - 1].end()
        return Term(self._text[start:end], (start, end))

    @property
    def _next(self) -> str:
        return self._ahead(0)

    def _ahead(self, steps: int) -> str:
        """Return a coming token in its standard spelling, or an empty string past the end."""
        place = self._place + steps
        token = self._tokens[place][0].lower() if place < len(self._tokens) else ""
        return _SPELLINGS.get(token, token)

    def _take(self, token: str) -> bool:
        is_next = self._next == token
        self._place += is_next
        return is_next

    def _close(self) -> None:
        if not self._take(")"):
            raise self._expected("a closing bracket")

    def _expected(self, wanted: str) -> InputError:
        if not self._next:
            return self._error(f"The condition ends where {wanted} should follow.")
        rest = self._text[self._tokens[self._place].start() :]
        return self._error(f"The condition needs {wanted} before {rest[:40]!r}.")

    def _error(self, cause: str) -> InputError:
        return InputError(
            f"`where` cannot be {self._text[:200]!r}. {cause} An example is: age >= 18 and site in (north, south). "
            "Put a name or a level in single quotation marks if it holds a symbol or a word such as 'and'."
        )
