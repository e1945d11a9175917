"""Commands that correct a study."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from featurex.cli import shared
from featurex.cli.calling import call
from featurex.errors import counted

app = typer.Typer()


@app.command()
def review(
    study: shared.StudyFolder,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, Option(help="Open the page at once.")] = True,
    jobs: shared.Jobs = None,
) -> None:
    """Check and correct landmarks in the browser."""
    call("review", locals())


@app.command()
def exclude(
    study: shared.StudyFolder,
    ids: Annotated[list[str], Argument(metavar="ID...", help="Ids, as in photos.csv.")],
    undo: Annotated[bool, Option("--undo", help="Let them in again.")] = False,
) -> None:
    """Keep inputs out of every analysis."""
    call("exclude", locals())
    typer.echo(
        f"{counted(len(ids), 'input')} {'let in again' if undo else 'excluded'}. `featurex update` runs "
        "the analyses again."
    )


@app.command()
@shared.with_flags(shared.running)
def update(study: shared.StudyFolder, **flags: Any) -> None:
    """Run again the analyses whose inputs have changed."""
    if not call("update", locals()):
        typer.echo("Every result is up to date with the inputs and the table that the study holds.")
