"""The command for photos."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from featurex.cli import shared
from featurex.cli.calling import call

app = typer.Typer()

Photos = Annotated[Path, Argument(metavar="PHOTOS", help="A folder of face photos.", show_default=False)]
Landmarks = Annotated[
    Path | None, Option(metavar="DIR", help="Use these landmark files, named like the photos.")
]
DlibModel = Annotated[Path | None, Option(metavar="FILE", help="dlib's 68-point model, for --detector dlib.")]


def of_extraction(
    landmarks: Landmarks = None,
    detector: Annotated[
        str | None, Option(metavar="NAME", help="refined (the default), mediapipe or dlib.")
    ] = None,
    dlib_model: DlibModel = None,
    pupil_distance: Annotated[
        int, Option(metavar="PX", help="Pupil distance of the aligned faces and parts.")
    ] = 100,
    crop_size: Annotated[int, Option(metavar="PX", help="Side of the crop that descriptors see.")] = 128,
    levels: Annotated[int, Option(metavar="N", help="Levels of the image pyramid.")] = 4,
    mean_shape: Annotated[
        str, Option(metavar="NAME", help="Warp faces to the fixed `reference` shape, or the `sample` mean.")
    ] = "reference",
) -> None: ...


@app.command()
@shared.with_flags(shared.linking, of_extraction, shared.running)
def extract(photos: Photos, study: shared.Output, **flags: Any) -> None:
    """Landmarks, aligned crops, parts and descriptors."""
    call("extract", locals())
