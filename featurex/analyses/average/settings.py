"""The settings of `average`."""

from pathlib import Path

from featurex.analyses.average.picture_settings import PictureSettings, keep_texture
from featurex.analyses.settings import ShapeSettings, covariate_columns, group_columns
from featurex.errors import InputError
from featurex.formats.suffixes import is_image
from featurex.settings import Names, Option, integer, names, numbers, switch, text


def _with_whole_paths(names: list[str]) -> list[str]:
    """Make the paths of outside images absolute, so that `update` finds them from any folder."""
    paths = {name: Path(name).expanduser() for name in names if is_image(name)}
    return [str(paths[name].resolve()) if name in paths and paths[name].is_file() else name for name in names]


class AverageSettings(PictureSettings, ShapeSettings, kw_only=True):
    group: Option[Names] = group_columns("Make an average for each level of these columns.")
    traits: Option[Names] = names((), "Make composites of these columns' low and high scorers.")
    extremes: Option[int | None] = integer(
        None, "Subjects in each composite.", (1, 10**6), otherwise="a quarter, at least 10"
    )
    between: Option[Names] = names(
        (),
        "Transform along the difference from A to B: averages, subjects, or images with their templates.",
        _with_whole_paths,
        metavar="A,B",
    )
    along: Option[str | None] = text(
        None, "Transform along the vector fitted to this column.", metavar="COLUMN"
    )
    covariates: Option[Names] = covariate_columns("Columns that the fitted vector holds constant.")
    transform: Option[Names] = names(
        (), "Faces or subjects to transform, besides the average, or all.", metavar="IDS"
    )
    amounts: Option[tuple[float, ...]] = numbers(
        (), "Multiples of the direction.", (-20, 20), otherwise="-0.5,0.5 of a difference; -2,2 SD"
    )
    colour_amounts: Option[tuple[float, ...]] = numbers(
        (), "Multiples for photos' colour, one for each of `amounts`.", (-20, 20), otherwise="the same"
    )
    shape_only: Option[bool] = switch(False, "Transform photos' shape, and not their colour.")
    texture: Option[bool] = keep_texture()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.colour_amounts and (self.shape_only or not self.amounts):
            raise InputError("`colour_amounts` go with `amounts` of shape, and without `shape_only`.")
        if len({len(self.amounts), len(self.colour_amounts)} - {0, 1}) > 1:
            raise InputError("Give as many `colour_amounts` as `amounts`, or only one of either.")
        if self.extremes is not None and not self.traits:
            raise InputError("`extremes` is the size of a trait's composites. Give `traits` too.")
        if self.between and (self.along or len(self.between) != 2):
            raise InputError(
                "Give either `between` two averages, such as female,male, or `along` one column."
            )
        if (self.transform or self.amounts or self.shape_only) and not (self.between or self.along):
            raise InputError(
                "A transform needs a direction. Give `between` two averages, or `along` a column."
            )
        if self.covariates and not self.along:
            raise InputError("`covariates` are held constant in a fitted vector. Give `along` too.")
