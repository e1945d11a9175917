"""The options that commands share. Those that go together are the parameters of one empty function."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Command = Callable[..., None]

StudyFolder = Annotated[Path, Argument(metavar="STUDY", help="The study folder.", show_default=False)]
Output = Annotated[
    Path, Option("--output", "-o", metavar="STUDY", help="The study folder to create or add to.")
]
IdPattern = Annotated[
    str | None, Option(metavar="REGEX", help=r"Its first group is a file's subject, such as '^(\d+)_'.")
]
IdColumn = Annotated[
    str | None, Option(metavar="COLUMN", help="The table's subject column, if not `id` or `subject`.")
]
Group = Annotated[str | None, Option(metavar="COLUMN", help="Analyse each level of this column apart.")]
Covariates = Annotated[str | None, Option(metavar="LIST", help="Columns whose effect is removed.")]
Source = Annotated[
    str | None,
    Option(metavar="KIND", help="In a study with several kinds of input: which to take shapes from."),
]
Seed = Annotated[int, Option(metavar="N", help="The seed of every random choice.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Processes to use. [default: all cores]")]


def linking(
    subjects: Annotated[
        Path | None, Option(metavar="TABLE", help="CSV, TSV or XLSX, one row a subject. Kept in the study.")
    ] = None,
    id_pattern: IdPattern = None,
    id_column: IdColumn = None,
) -> None: ...


def running(
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    ] = None,
) -> None: ...


def with_flags(*sets: Command) -> Callable[[Command], Command]:
    """Adds these functions' parameters to a command, which receives them in its `**flags`."""

    def extended(command: Command) -> Command:
        parameters = {
            name: parameter.replace(kind=Parameter.KEYWORD_ONLY)
            for function in (command, *sets)
            for name, parameter in signature(function).parameters.items()
            if parameter.kind != Parameter.VAR_KEYWORD
        }
        command.__signature__ = Signature(list(parameters.values()))  # type: ignore[attr-defined]
        return command

    return extended
