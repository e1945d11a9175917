"""The declaration of a command's settings, each with a default, a range and help.

The command line, the methods of `Study` and their documentation are made from these declarations. So that `--help` is
quick, no module of settings imports a numerical library.
"""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, FrozenInstanceError, dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypedDict, TypeVar, Unpack, dataclass_transform

from featurex.errors import InputError, check_choice, check_range

Value = TypeVar("Value")
Part = TypeVar("Part", bound="Settings")
Names = tuple[str, ...]
REQUIRED: Any = object()


class Details(TypedDict, total=False):
    """The optional fields of an `Option`."""

    metavar: str
    otherwise: str
    flags: tuple[str, ...]
    argument: bool
    repeated: bool
    needed_on_command_line: bool
    stored: bool
    held: bool


@dataclass(eq=False)
class Option(Generic[Value]):
    """A field of a settings class. It converts the value that it is given, and keeps its default for None."""

    default: Any
    help: str
    accepts: str  # the types that Python may give, for the documentation
    # Takes the setting's name and a value, and returns the converted value.
    convert: Callable[[str, Any], Any]
    metavar: str = ""  # empty for a switch
    otherwise: str = ""  # what happens when the setting is not given, if the default does not show that
    flags: tuple[str, ...] = ()  # the flags on the command line, if they differ from the name
    argument: bool = False  # whether it is a positional argument on the command line
    repeated: bool = False  # whether it takes several words on the command line
    needed_on_command_line: bool = False
    stored: bool = True  # whether it is saved with the study or the result
    held: bool = False  # whether it keeps its last value until it is given again
    name: str = ""
    by_keyword: bool = False  # whether it is keyword-only in Python

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, settings: object, owner: type) -> Value:
        return self if settings is None else vars(settings).get(self.name, self.default)  # type: ignore[return-value]

    def __set__(self, settings: object, value: Any) -> None:
        if value is not None:
            vars(settings)[self.name] = self.convert(self.name, value)
        kept = vars(settings).get(self.name)
        if self.default is REQUIRED and (kept is None or (isinstance(kept, tuple) and not kept)):
            raise InputError(f"`{self.name}` is needed. {self.help}")

    @property
    def description(self) -> str:
        """The help text, followed by the default."""
        default = self.otherwise
        if not default and self.metavar and self.default not in (REQUIRED, None, ()):
            default = ",".join(self.default) if isinstance(self.default, tuple) else str(self.default)
        if self.held:
            default = f"as last time, and at first {default}" if default else "as last time"
        return f"{self.help} [default: {default}]" if default else self.help


@dataclass_transform(frozen_default=True)
class Settings:
    """The base class of a command's settings. `vars(settings)` holds only the settings that were given.

    A subclass is declared like a frozen dataclass, with `kw_only` or `KW_ONLY`. It is not a real dataclass, since
    compiling the methods of dataclasses would make `--help` take half as long again.
    """

    _options: ClassVar[list[Option[Any]]] = []

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        for name, annotation in inspect.get_annotations(cls).items():
            kw_only |= annotation is KW_ONLY
            if isinstance(option := vars(cls).get(name), Option):
                option.by_keyword = kw_only
        options: dict[str, Option[Any]] = {}
        for base in cls.__mro__:
            for name, option in vars(base).items():
                if isinstance(option, Option):
                    options.setdefault(name, option)
        cls._options = sorted(options.values(), key=lambda option: option.by_keyword)

    def __init__(self, *positional: Any, **keywords: Any) -> None:
        places = [option.name for option in self._options if not option.by_keyword][: len(positional)]
        given = dict(**dict(zip(places, positional, strict=True)), **keywords)
        for option in self._options:
            option.__set__(self, given.pop(option.name, None))
        if given:
            raise TypeError(f"{type(self).__name__} has no setting {next(iter(given))!r}")
        self.__post_init__()

    def __post_init__(self) -> None:
        """Raise InputError for settings that cannot be used together."""

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"
        )

    @classmethod
    def options(cls) -> list[Option[Any]]:
        """Return the options: first the positional ones, then the class's own, then the inherited ones."""
        return cls._options

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """Rebuild stored settings. A setting that is missing from `values` takes its default."""
        return cls(**{option.name: values[option.name] for option in cls.options() if option.name in values})

    def to_json(self) -> dict[str, Any]:
        return {each.name: _plain(getattr(self, each.name)) for each in self.options() if each.stored}

    def part(self, kind: type[Part], **changes: Any) -> Part:
        """Make settings of another class from the settings that both classes have, with any `changes`."""
        return kind.from_json(_given(self) | changes)

    def over(self, earlier: Mapping[str, Any]) -> Self:
        """Fill each `held` setting that was not given with its stored value from `earlier`."""
        held = {each.name: earlier.get(each.name) for each in self.options() if each.held}
        return self.from_json(held | vars(self))


def _given(settings: Settings) -> dict[str, Any]:
    # A setting that was cleared by an empty string must stay cleared when it is handed on.
    return {name: "" if value is None else value for name, value in vars(settings).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return str(value.resolve()) if isinstance(value, Path) else value


def _option(
    default: Any, help: str, accepts: str, convert: Callable[[str, Any], Any], metavar: str, details: Details
) -> Option[Any]:
    details.setdefault("metavar", metavar)
    return Option(default, help, accepts, convert, **details)


def integer(default: Any, help: str, within: tuple[int, int], **details: Unpack[Details]) -> Option[Any]:
    def convert(name: str, value: Any) -> int:
        number = _number(within, name, value)
        if not number.is_integer():
            raise InputError(f"`{name}` cannot be {value}. Give a whole number.")
        return int(number)

    return _option(default, help, "int", convert, "N", details)


def number(default: Any, help: str, within: tuple[float, float], **details: Unpack[Details]) -> Option[Any]:
    return _option(default, help, "float", partial(_number, within), "X", details)


def numbers(default: Any, help: str, within: tuple[float, float], **details: Unpack[Details]) -> Option[Any]:
    def convert(name: str, value: Any) -> tuple[float, ...]:
        return tuple(_number(within, name, each) for each in _items(value))

    return _option(default, help, "float or sequence of float", convert, "LIST", details)


def switch(default: bool | None, help: str, **details: Unpack[Details]) -> Option[Any]:
    def convert(name: str, value: Any) -> bool:
        if getattr(value, "ndim", 0) or value not in (True, False):
            raise InputError(f"`{name}` cannot be {value!r}. Give True or False.")
        return bool(value)

    return _option(default, help, "bool", convert, "", details)


def text(default: Any, help: str, **details: Unpack[Details]) -> Option[Any]:
    """Declare a text setting. An empty string becomes None."""
    return _option(default, help, "str", lambda name, value: _text(name, value) or None, "TEXT", details)


def choice(default: Any, help: str, among: Sequence[str], **details: Unpack[Details]) -> Option[Any]:
    def convert(name: str, value: Any) -> str:
        check_choice(name, chosen := _text(name, value).strip().lower(), among)
        return chosen

    return _option(default, help, f"{{{', '.join(map(repr, among))}}}", convert, "NAME", details)


def names(
    default: Any,
    help: str,
    standardise: Callable[[list[str]], Iterable[str]] = list,
    **details: Unpack[Details],
) -> Option[Any]:
    """Declare a list of names, which may also be given as one string with commas."""

    def convert(name: str, value: Any) -> Names:
        stripped = (_text(name, item).strip() for item in _items(value))
        return tuple(standardise([item for item in stripped if item]))

    return _option(default, help, "str or sequence of str", convert, "LIST", details)


def path(default: Any, help: str, **details: Unpack[Details]) -> Option[Any]:
    """Declare a path setting. An empty string becomes None."""
    return _option(default, help, "path", _path, "PATH", details)


def output_file(help: str, metavar: str, default: Any = None) -> Option[Any]:
    """Declare the `-o` setting. In Python it is optional, unless the default is `REQUIRED`."""
    return path(default, help, metavar=metavar, flags=("--output", "-o"), needed_on_command_line=True)


def paths(default: Any, help: str, **details: Unpack[Details]) -> Option[Any]:
    def convert(name: str, value: Any) -> tuple[Path, ...]:
        items = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
        return tuple(filter(None, (_path(name, item) for item in items)))

    return _option(default, help, "path or sequence of paths", convert, "PATH", details)


def table(default: Any, help: str, **details: Unpack[Details]) -> Option[Any]:
    def convert(name: str, value: Any) -> Any:
        if not (hasattr(value, "to_csv") or isinstance(value, str | os.PathLike)):
            raise InputError(
                f"`{name}` cannot be of type {type(value).__name__}. Give a path or a DataFrame."
            )
        return value if hasattr(value, "to_csv") else _path(name, value)

    return _option(default, help, "path or pandas.DataFrame", convert, "TABLE", details)


def as_given(default: Any, help: str, accepts: str, **details: Unpack[Details]) -> Option[Any]:
    """Declare a setting that is not converted, because its command checks the value."""
    return _option(default, help, accepts, lambda name, value: value, "TEXT", details)


def width_and_height(within: tuple[int, int], name: str, value: Any) -> tuple[int, int]:
    """Convert a size in pixels, such as `600x800` or `(600, 800)`, whose sides lie `within` a range."""
    least, most = within
    words = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    found = re.fullmatch(r"(\d{1,9})[x×, ]+(\d{1,9})", words.lower().strip("()[] "))
    if not found or not all(least <= int(side) <= most for side in found.groups()):
        raise InputError(
            f"`{name}` cannot be {words!r}. Give a width and a height in pixels, from {least} to {most:,}, "
            "such as 600x800."
        )
    return int(found[1]), int(found[2])


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [item for item in value.split(",") if item.strip()]
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _number(within: tuple[float, float], name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise InputError(f"`{name}` cannot be {value!r}. Give a number.") from None
    check_range(name, int(number) if number.is_integer() else number, *within)
    return number


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | Real | os.PathLike) and getattr(value, "ndim", None) != 0:
        raise InputError(f"`{name}` cannot be of type {type(value).__name__}. Give one name.")
    return str(value)


def _path(name: str, value: Any) -> Path | None:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"`{name}` cannot be of type {type(value).__name__}. Give a path.")
    return Path(value).expanduser() if os.fspath(value) else None
