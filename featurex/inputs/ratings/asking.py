"""Stop when ratings can be read in several ways, and show the whole command for each way."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from featurex.errors import InputError
from featurex.inputs.ratings.settings import RatingsSettings

# A condition in words, such as "If f01 and f02 are faces", and the settings that are right when it holds.
Reading = tuple[str, dict[str, Any]]


def ask(problem: str, readings: Sequence[Reading], settings: RatingsSettings) -> InputError:
    """Make the error that states a problem, and gives the command for each reading of the file."""
    lines = (f"{condition}:\n  {_command(vars(settings) | changes)}" for condition, changes in readings)
    return InputError("\n".join([problem, *lines]))


def _command(given: dict[str, Any]) -> str:
    sources = given.pop("ratings")
    given = {name: value for name, value in given.items() if value not in (None, ()) and value is not False}
    if not isinstance(sources, tuple):
        plain = {name: str(value) if name == "output" else value for name, value in given.items()}
        return f"Study.ratings(table, {', '.join(f'{name}={value!r}' for name, value in plain.items())})"
    output = given.pop("output", "means.csv")
    words = ["featurex ratings", *map(_quoted, sources)]
    for name, value in given.items():
        flag = "--" + name.replace("_", "-")
        text = _quoted(",".join(map(str, value)) if isinstance(value, tuple) else value)
        words.append(
            flag if value is True else f"{flag}{'=' if text.lstrip(chr(34))[:1] == '-' else ' '}{text}"
        )
    return " ".join([*words, "-o", _quoted(output)])


def _quoted(value: object) -> str:
    """Quote a word for the shell. Double quotes work on Windows too, so they are used where they are safe."""
    text = str(value)
    if re.fullmatch(r"[\w./:=-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`]|!(?!=)|\\\\|\\$', text) else f'"{text}"'
