"""The output of the command line."""

import logging
import re
from pathlib import Path
from typing import Any

import click

from featurex.settings import Option
from featurex.study.declaring import COMMANDS
from featurex.study.settings import Computing


def flag_of(option: Option[Any]) -> str:
    """Return a setting's flag, without the underscore that follows a Python keyword such as `with_`."""
    return "--" + option.name.rstrip("_").replace("_", "-")


_OPTIONS = [
    *Computing.options(),
    *(option for each in COMMANDS.values() for option in each.settings.options()),
]
_FLAGS = {option.name: flag_of(option) for option in _OPTIONS if not option.argument}


def with_flags_named(message: str) -> str:
    """Replace each setting's name in a message with its flag, such as `id_column` with --id-column."""
    return re.sub(r"`(\w+)`", lambda match: _FLAGS.get(match[1], match[0]), message)


class Echo(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(with_flags_named(record.getMessage()), err=record.levelno > logging.INFO)


def show(outcome: Any, study: Path | None) -> None:
    """Print the findings of a command's outcome. An outcome without findings was already reported in the log."""
    from featurex.analyses.result import Result, Results

    if not isinstance(outcome, Result | Results):
        for line in getattr(outcome, "findings", ()):
            click.echo(with_flags_named(line))
        return
    results = list(outcome.values()) if isinstance(outcome, Results) else [outcome]
    for result in results:
        click.echo(f"\n{result.section['title'] if result.section else 'Inputs'}")
        for finding in result.findings:
            click.echo(f"  {with_flags_named(finding)}")
    if results and study:
        click.echo(f"\nOpen {study / 'report.html'} and {study / 'quality.html'}.")
