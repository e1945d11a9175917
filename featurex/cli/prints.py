"""The command for fingerprints."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument

from featurex.cli import shared
from featurex.cli.calling import call

app = typer.Typer()


@app.command()
@shared.with_flags(shared.linking, shared.running)
def fingerprints(
    prints: Annotated[Path, Argument(metavar="PRINTS", help="A folder of images, one fingerprint in each.")],
    study: shared.Output,
    **flags: Any,
) -> None:
    """Minutiae features of fingerprints."""
    call("fingerprints", locals())
