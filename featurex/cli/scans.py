"""Commands for raw 3D scans."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from featurex.cli import shared
from featurex.cli.calling import call

app = typer.Typer()

_ATLAS = "The mesh to fit, such as MeshMonk's template. [default: the study's, or one built from the scans]"
_GUIDES = (
    "Five points for any scan, in a file named like it: the right and left inner eye corners, the nose tip, "
    "and the right and left mouth corners."
)


@app.command()
@shared.with_flags(shared.linking, shared.running)
def register(
    scans: Annotated[
        Path, Argument(metavar="SCANS", help="A folder of OBJ, PLY or STL scans.", show_default=False)
    ],
    study: shared.Output,
    atlas: Annotated[Path | None, Option(metavar="MESH", help=_ATLAS)] = None,
    guides: Annotated[Path | None, Option(metavar="DIR", help=_GUIDES)] = None,
    rebuild_atlas: Annotated[
        bool, Option("--rebuild-atlas", help="Build a new atlas from the scans, and fit them all again.")
    ] = False,
    **flags: Any,
) -> None:
    """Raw 3D scans to one common mesh."""
    call("register", locals())
