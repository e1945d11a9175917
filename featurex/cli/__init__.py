"""The `featurex` command, made from the methods of `Study` and their settings."""

import logging
import sys

import click

from featurex import __version__
from featurex.cli.commands import click_command
from featurex.cli.messages import Echo, with_flags_named
from featurex.errors import InputError
from featurex.parallel import collect_garbage_rarely
from featurex.study.declaring import COMMANDS, Job

_ABOUT = """From face photos and a table of subjects to landmarks, taxonomies and trait tables.

Start with `featurex run PHOTOS -o STUDY`. `featurex COMMAND --help` lists a command's flags.
"""
_REFUSED, _INTERRUPTED = 2, 130


class _Commands(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job in Job:
            with formatter.section(job.value):
                formatter.write_dl(
                    [(name.ljust(width), each.summary) for name, each in COMMANDS.items() if each.job is job]
                )


app = click.version_option(__version__, message="featurex %(version)s", help="Print the version.")(
    _Commands("featurex", [click_command(command) for command in COMMANDS.values()], help=_ABOUT)
)


def main(arguments: list[str] | None = None) -> None:
    collect_garbage_rarely()
    log, handler = logging.getLogger("featurex"), Echo()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        # The code page that Windows uses for a redirected log has no minus sign, and cannot spell every name.
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        sys.exit(_status(arguments))
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _status(arguments: list[str] | None) -> int:
    try:
        return app.main(arguments, "featurex", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
    except click.Abort:
        return _INTERRUPTED
    except InputError as error:
        click.echo(f"Error: {with_flags_named(str(error))}", err=True)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        click.echo(
            f"Error: {place}{with_flags_named(error.strerror or str(error))}. Finished work is kept. Fix the "
            "problem and run the command again.",
            err=True,
        )
    return _REFUSED
