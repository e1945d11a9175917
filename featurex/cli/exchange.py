"""Commands that take landmark files and meshes in and out."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from featurex.cli import shared
from featurex.cli.calling import call
from featurex.errors import counted

app = typer.Typer()


@app.command("import")
@shared.with_flags(shared.linking)
def import_shapes(
    path: Annotated[Path, Argument(metavar="PATH", help="A landmark or mesh file, or a folder of them.")],
    study: shared.Output,
    jobs: shared.Jobs = None,
    **flags: Any,
) -> None:
    """Landmark files, or meshes that share a topology."""
    call("import_shapes", locals())


@app.command()
def export(
    study: shared.StudyFolder,
    format: Annotated[
        str, Option(metavar="NAME", help="tem, pts, obj or ply (a folder); tps, csv or npz (one file).")
    ],
    path: Annotated[Path, Option("--output", "-o", metavar="PATH", help="The folder or file to write.")],
    source: shared.Source = None,
) -> None:
    """Write the landmarks for other programs."""
    written = call("export", locals())
    typer.echo(f"Wrote {counted(len(written), 'file')} to {path}.")
