"""Model formulas in R's syntax. `formulaic` parses them, and nothing in them is ever evaluated as Python."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from featurex.errors import InputError

_CALL = re.compile(r"(?P<function>log|sqrt|C|factor|I)\(`?(?P<variable>(?<=`)[^`]+(?=`)|[\w.]+)`?\)")
_POWER = re.compile(r"I\(`?(?P<variable>(?<=`)[^`]+(?=`)|[\w.]+)`? ?(\^|\*\*) ?(?P<power>[23])\)")
_COVARIATE = re.compile(
    r"(?P<function>log|sqrt|C|factor|I) ?\( *(?P<variable>.+?) *((\^|\*\*) ?(?P<power>[23]))?\)"
)
# The parser expands every product and power, which these would keep from ending.
_VAST = re.compile(r"(\*.*){9}|(\^|\*\*)[\s(]*(\d\d|[5-9])|((\^|\*\*)[\s\d()]*){2}", re.DOTALL)
_MOST_COLUMNS = 500


@dataclass(frozen=True)
class Factor:
    """One variable of a formula, as in `height`, `log(height)` or `I(height^2)`."""

    variable: str
    function: str = ""
    power: int = 1

    @property
    def label(self) -> str:
        inner = self.variable.replace(":", " ") + (f"^{self.power}" if self.power > 1 else "")
        return f"{self.function}({inner})" if self.function else inner

    @property
    def is_categorical(self) -> bool | None:
        """Tell whether the formula makes the factor categorical, or return None if its values decide that."""
        return self.function in ("C", "factor") if self.function else None

    def transformed(self, numbers: np.ndarray, setting: str = "model") -> np.ndarray:
        if self.function not in ("log", "sqrt"):
            return numbers**self.power
        if (numbers < 0).any() or (self.function == "log" and (numbers == 0).any()):
            raise InputError(
                f"`{setting}` has {self.label}, but {self.variable} goes down to {np.nanmin(numbers):g}. "
                "Correct that value, or use the variable as it is."
            )
        return np.log(numbers) if self.function == "log" else np.sqrt(numbers)


Term = tuple[Factor, ...]


def parse_covariate(text: str) -> Factor:
    """Read one covariate, such as `age`, `I(age)` or `factor(site)`. Its name needs no backticks."""
    if not (call := _COVARIATE.fullmatch(text)) or (call["power"] and call["function"] != "I"):
        return Factor(text)
    return Factor(call["variable"].strip("`"), call["function"], int(call["power"] or 1))


def parse_formula(text: str) -> list[Term]:
    """Return a formula's terms in R's order: main effects, then interactions.

    Anything left of a `~` stands for shape.
    """
    from formulaic import Formula
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    def refusal(cause: str) -> InputError:
        return InputError(
            f"`model` cannot be {text!r}. {cause} Write it as in R, such as 'population * sex + log(height)', "
            "with backticks around a name that holds a space or a sign."
        )

    if _VAST.search(text):
        raise refusal("It has too many interactions.")
    try:
        parsed = Formula(text.split("~", 1)[-1], _parser=DefaultFormulaParser(feature_flags=set()))
    except FormulaicError as error:
        raise refusal(str(error).partition("\n")[0].replace("`", "'")) from error
    except (SyntaxError, RecursionError) as error:
        raise refusal("A function's brackets hold no variable's name.") from error
    terms = []
    for term in parsed:
        factors = []
        for factor in term.factors if term != "1" else ():
            if factor.eval_method.name == "LOOKUP":
                factors.append(Factor(factor.expr))
            elif call := _CALL.fullmatch(factor.expr):
                factors.append(Factor(call["variable"], call["function"]))
            elif power := _POWER.fullmatch(factor.expr):
                factors.append(Factor(power["variable"], "I", int(power["power"])))
            else:
                raise refusal(
                    f"{factor.expr} is none of: x, log(x), sqrt(x), I(x), I(x^2), I(x^3), factor(x)."
                )
        terms.append(tuple(factors))
    if () not in terms:
        raise refusal("The mean shape, which is its intercept, cannot be left out.")
    if len(terms) == 1:
        raise refusal("It names no variable.")
    return list(filter(None, terms))


def model_columns(terms: list[Term], values: Mapping[Factor, np.ndarray]) -> dict[str, np.ndarray]:
    """Return each term's (n, columns) numbers, from each factor's (n,) numbers or text, with none missing.

    Categories have contrasts that sum to zero and numbers are centred, so that a type III test is of the average
    effect. As in R, a factor stays whole in a term that nests the others in it, such as `a` in `a + a:b`.
    """
    for factor, each in values.items():
        if len(np.unique(each)) < 2:
            raise InputError(f"{factor.label} is the same for all these subjects. Take it out of `model`.")
    present, count = {frozenset(), *map(frozenset, terms)}, len(next(iter(values.values())))
    columns = {}
    for term in terms:
        name, block = term_label(term), np.ones((count, 1))
        centred = {factor: frozenset(term) - {factor} in present for factor in term}
        if all(centred.values()):
            _check_cells(name, {f: values[f] for f in term if values[f].dtype.kind == "U"})
        for factor in term:
            coded = _coded(name, values[factor], centred[factor], block.shape[1])
            block = (block[:, :, None] * coded[:, None]).reshape(count, -1)
        columns[name] = block
    return columns


def term_label(term: Term) -> str:
    return ":".join(factor.label for factor in term)


def _coded(term: str, values: np.ndarray, centred: bool, width: int) -> np.ndarray:
    """Code one factor of a term as columns. `width` is the number of columns that the term has so far."""
    if values.dtype.kind != "U":
        return (values - centred * values.mean())[:, None]
    levels = np.unique(values)
    if width * len(levels) > _MOST_COLUMNS:
        raise InputError(
            f"The term {term} has over {_MOST_COLUMNS} categories. Merge some, or take it out of `model`."
        )
    indicators = (values[:, None] == levels).astype(float)
    return indicators[:, :-1] - indicators[:, -1:] if centred else indicators


def _check_cells(term: str, crossed: Mapping[Factor, np.ndarray]) -> None:
    filled = set(zip(*crossed.values(), strict=True))
    empty = (cell for cell in product(*map(np.unique, crossed.values())) if cell and cell not in filled)
    cells = [
        " and ".join(f"{factor.variable} = {level}" for factor, level in zip(crossed, cell, strict=True))
        for cell in islice(empty, 4)
    ]
    if cells:
        raise InputError(
            f"The term {term} has an empty cell: no subject has {', or '.join(cells)}. Merge "
            "or exclude a level, or take the interaction out of `model`, with + for *."
        )
