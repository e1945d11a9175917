"""The settings that analyses share."""

import re
from pathlib import Path
from typing import Any

from featurex.errors import InputError
from featurex.inputs.subjects.settings import Linking
from featurex.settings import Names, Option, choice, integer, names, path, switch, text

PERMUTATIONS = 1000
# Raise this number when a measure's definition changes. That outdates every result that read a measure.
MEASURES_REVISION = 4
# The circumstances that findings are checked against, each with the facts of a photo that measure it.
CIRCUMSTANCES = {
    "folder": (),
    "rating_block": (),
    "texture": (),
    "size": ("pupil_distance",),
    "pose": ("yaw", "turn", "pitch", "roll"),
    "smile": ("smile", "mouth_opening"),
    "exposure": ("brightness", "clipped"),
    "sharpness": ("sharpness",),
}


def run_name(help: str) -> Option[str | None]:
    def convert(name: str, value: Any) -> str | None:
        # The label becomes part of a folder's name, also on systems that ignore letter case.
        if not re.fullmatch(r"[\w-]{0,40}", label := str(value).strip().lower()):
            raise InputError(f"`{name}` cannot be {value!r}. Give up to 40 letters, digits, _ and -.")
        return label or None

    return Option(None, help, "str", convert, metavar="LABEL", stored=False)


def condition(
    help: str = 'Use only the photos or subjects that meet a condition, such as "age >= 18 and turn < 15".',
    held: bool = False,
) -> Option[str | None]:
    def convert(name: str, value: Any) -> str | None:
        from featurex.analyses.conditions import Condition

        if not isinstance(value, str):
            raise InputError(
                f'`{name}` cannot be of type {type(value).__name__}. Give a text, such as "age >= 18".'
            )
        return Condition.parse(value.strip()).text if value.strip() else None

    return Option(None, help, "str", convert, metavar="CONDITION", held=held)


def group_columns(help: str = "Analyse each level of these columns separately.") -> Option[Names]:
    return names((), help, metavar="COLUMNS")


def covariate_columns(help: str = "Columns whose effect is removed.") -> Option[Names]:
    return names((), f"{help} I(age) treats a column as continuous, and factor(site) as categorical.")


def circumstance_of(variable: str) -> str | None:
    """Return the circumstance that a name stands for, such as `pose` for `yaw`."""
    name = re.sub(r"[\s_-]+", "_", variable.casefold())
    return next((each for each, facts in CIRCUMSTANCES.items() if name in (each, *facts)), None)


def studied_circumstances() -> Option[Names]:
    def standardise(given: list[str]) -> list[str]:
        if unknown := [name for name in given if not circumstance_of(name)]:
            raise InputError(f"`studied` cannot be {unknown[0]!r}. Give some of: {', '.join(CIRCUMSTANCES)}.")
        return [name for name in CIRCUMSTANCES if name in map(circumstance_of, given)]

    return names(
        (),
        f"Circumstances that are part of what you study, so that findings are not checked against them: "
        f"{', '.join(CIRCUMSTANCES)}.",
        standardise,
    )


def family_column() -> Option[str | None]:
    return text(
        None,
        "A column that has the same value for twins or relatives, so that they are kept together.",
        metavar="COLUMN",
    )


def deep_model_folder() -> Option[Path | None]:
    return path(
        None,
        "A folder with the model.safetensors of facebook/dinov2-small, for the deep features.",
        metavar="FOLDER",
        otherwise="it is downloaded once",
    )


def random_seed() -> Option[int]:
    return integer(0, "The seed of every random choice.", (0, 2**32))


def permutation_count() -> Option[int]:
    return integer(PERMUTATIONS, "The number of permutations for each test.", (1, 20_000))


def shape_source() -> Option[str | None]:
    return choice(
        None,
        "The kind of input to take shapes from, in a study that has several: photos, scans or shapes.",
        ("photos", "scans", "shapes", "prints"),
        metavar="KIND",
    )


def photographed_shape() -> Option[bool]:
    return switch(
        False, "Use each photo's shape as it is, with its pose and smile, in place of the standardised shape."
    )


class AnalysisSettings(Linking, kw_only=True):
    name: Option[str | None] = run_name(
        "A label for this run, so that it is kept beside the other runs of the same analysis."
    )
    where: Option[str | None] = condition()


class ShapeSettings(AnalysisSettings, kw_only=True):
    symmetric: Option[bool | None] = switch(
        None,
        "Average each shape with its mirror image.",
        otherwise="only scans",
        flags=("--symmetric/--original",),
    )
    source: Option[str | None] = shape_source()
    seed: Option[int] = random_seed()
