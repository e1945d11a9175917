"""The settings of `extract`."""

from dataclasses import KW_ONLY
from pathlib import Path
from typing import Any

from featurex.errors import InputError, check_choice
from featurex.inputs.settings import HeldSettings
from featurex.settings import REQUIRED, Names, Option, Settings, choice, integer, names, path, paths, text

PUPIL_DISTANCES = 40, 400
DESCRIPTORS = ("structural", "hog", "lbp", "gabor", "gist", "sift")


def photo_files() -> Option[tuple[Path, ...]]:
    return paths(
        REQUIRED, "A folder of face photos, or some photos.", argument=True, repeated=True, stored=False
    )


def _detector(setting: str, value: object) -> str | None:
    """Convert the `detector` setting to a detector's name, or to the absolute path of a learnt template."""
    given = text(None, "").convert(setting, value)
    return str(Path(given).expanduser().resolve()) if given and given.lower().endswith(".npz") else given


def _descriptors(spellings: list[str]) -> list[str]:
    given = [each.lower() for each in spellings]
    for name in given:
        check_choice("descriptors", name, (*DESCRIPTORS, "all", "none"))
    if "none" in given and len(set(given)) > 1:
        raise InputError(
            "`descriptors` cannot be none and some at once. Give either none, or the names of descriptors."
        )
    return [name for name in DESCRIPTORS if name in given or "all" in given]


class PhotoSettings(Settings, kw_only=True):
    """The settings with which every photo of a study is processed."""

    detector: Option[str] = Option(
        "refined",
        "The landmark detector: refined, mediapipe, dlib, or an .npz file from `featurex learn`.",
        "str or path",
        _detector,
        "NAME",
        held=True,
    )
    dlib_model: Option[Path | None] = path(
        None, "The file of dlib's 68-point model, which is needed if `detector` is dlib.", held=True
    )
    pupil_distance: Option[int] = integer(
        100,
        "The distance between the pupils in the aligned faces and parts.",
        PUPIL_DISTANCES,
        metavar="PX",
        held=True,
    )
    crop_size: Option[int] = integer(
        128,
        "The side of the square crop from which descriptors are computed.",
        (64, 256),
        metavar="PX",
        held=True,
    )
    levels: Option[int] = integer(4, "The number of levels in the image pyramid.", (1, 7), held=True)
    mean_shape: Option[str] = choice(
        "reference",
        "Warp faces to the fixed reference shape, or to the sample mean.",
        ("reference", "sample"),
        held=True,
    )
    descriptors: Option[Names] = names(
        DESCRIPTORS,
        f"The descriptors to store: all, none, or some of {', '.join(DESCRIPTORS)}. The others are computed "
        "when needed.",
        _descriptors,
        otherwise="all",
        held=True,
    )

    @property
    def front_end(self) -> dict[str, Any]:
        """The settings that affect a photo's landmarks, pictures and values, as JSON."""
        return {name: value for name, value in self.to_json().items() if name != "descriptors"}

    @property
    def model(self) -> Path | None:
        """The path of the learnt template, if `detector` names one."""
        return Path(self.detector) if str(self.detector).lower().endswith(".npz") else None

    @property
    def finder(self) -> str:
        """The detector of the named points."""
        return "refined" if self.model else self.detector


class ExtractSettings(PhotoSettings, HeldSettings):
    photos: Option[tuple[Path, ...]] = photo_files()
    _: KW_ONLY
    landmarks: Option[Path | None] = path(
        None,
        "Use these landmark files in place of the detector. Each file has the name of its photo.",
        held=True,
        stored=False,
    )
