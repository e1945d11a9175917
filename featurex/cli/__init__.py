"""The `featurex` command: argument parsing and messages, nothing else."""

import logging
import sys
from typing import Annotated

import typer

from featurex import __version__
from featurex.cli import exchange, photos, prints, questionnaires, run, scans, shape, taxonomy, traits, upkeep
from featurex.errors import InputError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for commands in (run, photos, scans, prints, exchange, questionnaires, taxonomy, traits, shape, upkeep):
    app.add_typer(commands.app)


@app.callback(invoke_without_command=True)
def _about(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """From face photos and a table of subjects to landmarks, taxonomies and trait tables.

    Start with `featurex run PHOTOS -o STUDY`. Every command works on one study folder.
    """
    if version:
        typer.echo(f"featurex {__version__}")
        raise typer.Exit


class _Echo(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        typer.echo(record.getMessage(), err=True)


def main(arguments: list[str] | None = None) -> None:
    log, handler = logging.getLogger("featurex"), _Echo()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        # A Windows pipe cannot encode every name.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(arguments, prog_name="featurex")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        typer.echo(
            f"Error: {place}{error.strerror or error}. Finished work is kept; put this right and run the "
            "command again.",
            err=True,
        )
        sys.exit(2)
    finally:
        log.removeHandler(handler)
