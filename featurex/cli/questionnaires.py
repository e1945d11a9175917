"""The command for questionnaires."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from featurex.cli import shared

app = typer.Typer()


@app.command()
def score(
    responses: Annotated[Path, Argument(metavar="RESPONSES", help="CSV, TSV or XLSX, one row a person.")],
    key: Annotated[
        str, Option("--key", metavar="KEY", help="bfi44, or a file of scale, item, reversed, min, max.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="TABLE", help="The .csv file to write.")],
    group: Annotated[str | None, Option(metavar="COLUMN", help="Give reliability for each level.")] = None,
    id_column: shared.IdColumn = None,
    items: Annotated[
        str | None, Option(metavar="PREFIX", help="What the item columns start with, where several sets fit.")
    ] = None,
    range: Annotated[
        str | None, Option(metavar="MIN-MAX", help="The lowest and highest answer, in place of the key's.")
    ] = None,
    min_answered: Annotated[
        float, Option(metavar="SHARE", help="The share of a scale's items that a score needs.")
    ] = 0.8,
) -> None:
    """Questionnaire answers to scale scores, with reliability."""
    options = dict(locals())
    from featurex.study import Study

    result = Study.score(**options)
    for finding in result.findings:
        typer.echo(finding)
    typer.echo(f"\nWrote {', '.join(map(str, result.files))}.")
