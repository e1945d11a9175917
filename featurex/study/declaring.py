"""Decorators that turn a function of a settings object into a method of `Study` and a command."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from featurex.errors import did_you_mean
from featurex.settings import REQUIRED, Settings

Arguments = ParamSpec("Arguments")
Declared = TypeVar("Declared", bound=Settings)
Owner = TypeVar("Owner")
Outcome = TypeVar("Outcome")
# How the command line gives the study: as the first argument, as `-o`, or not at all.
StudyPlace = Literal["first", "output", "none"]


class Job(Enum):
    """The headings under which `--help` lists the commands, in order."""

    INPUTS = "Start a study, or add to it"
    LANDMARKS = "Check and teach landmarks"
    TABLES = "Prepare a table of scores"
    TYPES = "Find and use types of eyes, noses and mouths"
    ANALYSES = "Analyse"
    PICTURES = "Make pictures"
    UPKEEP = "Keep a study, and take data out"


@dataclass(frozen=True)
class Command:
    name: str
    job: Job
    settings: type[Settings]
    function: Callable[..., Any]  # takes the study, if the command has one, and the settings
    study: StudyPlace

    @property
    def summary(self) -> str:
        return (self.function.__doc__ or "").strip().partition("\n")[0]


COMMANDS: dict[str, Command] = {}


def command(
    settings: Callable[Arguments, Declared], job: Job, name: str | None = "", study: StudyPlace = "first"
) -> Callable[[Callable[[Owner, Declared], Outcome]], Callable[Concatenate[Owner, Arguments], Outcome]]:
    """Declare a method of `Study` as a command.

    The command has the method's name unless `name` is given. If `name` is None, the method has no command.
    """
    return lambda function: _declare(settings, function, job, name, study)


def command_without_study(
    settings: Callable[Arguments, Declared], job: Job
) -> Callable[[Callable[[Declared], Outcome]], Callable[Arguments, Outcome]]:
    """Declare a static method of `Study` as a command."""
    return lambda function: _declare(settings, function, job, "", "none")


def _declare(
    settings: Any, function: Callable[..., Any], job: Job, name: str | None, study: StudyPlace
) -> Any:
    if name is not None:
        name = name or function.__name__
        COMMANDS[name] = Command(name, job, settings, function, study)
    owner = [] if study == "none" else [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)]
    signature = inspect.Signature(
        [*owner, *_parameters(settings)], return_annotation=function.__annotations__["return"]
    )

    @wraps(function)
    def method(*positional: Any, **keywords: Any) -> Any:
        for keyword in keywords.keys() - signature.parameters.keys():
            hint = did_you_mean(keyword, {name: name for name in signature.parameters})
            raise TypeError(
                f"{function.__qualname__}() got an unexpected keyword argument {keyword!r}.{hint}"
            )
        given = dict(signature.bind(*positional, **keywords).arguments)
        studies = [given.pop("self")] if owner else []
        return function(*studies, settings(**given))

    method.__signature__ = signature  # type: ignore[attr-defined]
    method.__doc__ = _documented(inspect.cleandoc(function.__doc__ or ""), settings)
    return method


def _parameters(settings: type[Settings]) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY if option.by_keyword else inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=inspect.Parameter.empty
            if option.default is REQUIRED
            else None
            if option.held
            else option.default,
        )
        for option in settings.options()
    ]


def _documented(docstring: str, settings: type[Settings]) -> str:
    """Insert a Parameters section, made from the settings, before a docstring's Returns section."""
    lines = ["Parameters", "----------"]
    for option in settings.options():
        lines.append(f"{option.name} : {option.accepts}{'' if option.default is REQUIRED else ', optional'}")
        lines.append(f"    {option.description}")
    section = "\n".join(lines) + "\n\n" if settings.options() else ""
    return docstring.replace("Returns\n---", f"{section}Returns\n---", 1)
