"""The settings of `stimuli` and `morph`."""

from dataclasses import KW_ONLY
from pathlib import Path

from featurex.analyses.average.picture_settings import PictureSettings, keep_texture
from featurex.analyses.settings import condition, run_name
from featurex.errors import InputError
from featurex.inputs.subjects.settings import Linking
from featurex.settings import REQUIRED, Names, Option, choice, integer, names, path, switch, text


def _folder() -> Option[Path]:
    return path(REQUIRED, "The folder to write to.", flags=("--output", "-o"), metavar="FOLDER")


class StimulusSettings(PictureSettings, Linking):
    output: Option[Path] = _folder()
    _: KW_ONLY
    only: Option[Names] = names(
        (),
        "The photos or subjects to use, or those of a level, as in gender=female.",
        metavar="IDS",
        otherwise="all",
    )
    where: Option[str | None] = condition()
    contrast: Option[str | None] = text(
        None, "Make two sets, of this variable's low and high scorers.", metavar="COLUMN"
    )
    extremes: Option[int | None] = integer(
        None, "Subjects in each of the two sets.", (2, 10**6), otherwise="a quarter"
    )
    alike: Option[Names] = names((), "Variables in which the two sets must be alike.", metavar="COLUMNS")
    match: Option[str | None] = choice(
        None,
        "Give all faces the same luminance (mean and SD), histogram, energy at each frequency, or whole spectrum.",
        ("luminance", "histogram", "frequency", "spectrum"),
    )
    mirror: Option[bool] = switch(False, "Swap left and right.")
    symmetric: Option[str | None] = choice(
        None, "Make each face symmetric in shape, or in both shape and colour.", ("shape", "both")
    )
    anonymous: Option[bool] = switch(
        False, "Name the files by codes, which only a key beside the folder links to the photos."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.extremes or self.alike) and not self.contrast:
            raise InputError("`extremes` and `alike` choose two sets. Give `contrast` too.")


class MorphSettings(PictureSettings):
    first: Option[str] = text(
        REQUIRED,
        "A photo's id, a subject, the name of an average, or an image with its template.",
        argument=True,
    )
    last: Option[str] = text(REQUIRED, "The face to end with, given in the same way.", argument=True)
    output: Option[Path] = _folder()
    _: KW_ONLY
    steps: Option[int] = integer(11, "Pictures to make, with the two faces.", (2, 1001))
    texture: Option[bool] = keep_texture()
    name: Option[str | None] = run_name("Take averages from the run of `featurex average` with this label.")
