"""The flags of each command, made from its settings."""

from functools import partial
from typing import Any

import click

from featurex.cli.messages import flag_of, show, with_flags_named
from featurex.errors import InputError
from featurex.settings import REQUIRED, Option
from featurex.study import Study
from featurex.study.declaring import Command
from featurex.study.settings import Computing


def click_command(command: Command) -> click.Command:
    options = command.settings.options()
    parameters: list[click.Parameter] = [_parameter(option) for option in options]
    if command.study == "first":
        parameters.insert(0, click.Argument(["study"]))
    elif command.study == "output":
        about = "The study folder to create or add to."
        parameters.insert(
            1, click.Option(["--output", "-o", "study"], required=True, metavar="STUDY", help=about)
        )
    if command.study != "none":
        parameters += map(_parameter, Computing.options())
    # A flag takes one word, so the rest of `--answers a b c` arrive as arguments.
    if any(option.repeated and not option.argument for option in options):
        parameters.append(click.Argument(["more"], nargs=-1, metavar=""))
    arguments = [f"{option.name.upper()}: {option.help}" for option in options if option.argument]
    return click.Command(
        command.name,
        callback=partial(_call, command),
        params=parameters,
        help=with_flags_named("\n\n".join([command.summary, *arguments])),
        short_help=command.summary,
    )


def _parameter(option: Option[Any]) -> click.Parameter:
    """Make the click argument or option for a setting.

    Values stay text, and are None if they are not given, because the settings convert them and hold the defaults.
    """
    if option.argument:
        return click.Argument(
            [option.name], nargs=-1 if option.repeated else 1, required=option.default is REQUIRED
        )
    spellings, help = (
        [*(option.flags or [flag_of(option)]), option.name],
        with_flags_named(option.description),
    )
    if not option.metavar:
        return click.Option(spellings, is_flag=True, default=None, help=help)
    required = option.default is REQUIRED or option.needed_on_command_line
    return click.Option(
        spellings, metavar=option.metavar, multiple=option.repeated, required=required, help=help
    )


def _call(command: Command, /, **given: Any) -> None:
    if more := given.pop("more", ()):
        option = next(each for each in command.settings.options() if each.repeated and not each.argument)
        if not given[option.name]:
            raise InputError(f"{more[0]} was not expected. Put `{option.name}` before it.")
        given[option.name] += more
    settings = command.settings.from_json(given)
    if command.study == "none":
        show(command.function(settings), None)
    else:
        study = Study(given["study"], given["jobs"], scheduler=given["scheduler"])
        show(command.function(study, settings), study.path)
