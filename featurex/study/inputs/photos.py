"""A study's photos: `extract`, and the checks of its results."""

import hashlib
import logging
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError, check_choice, check_range, listing
from featurex.faces.alignment import frame_size, levelled, to_frame
from featurex.formats.files import read_bytes
from featurex.formats.suffixes import PHOTO_SUFFIXES
from featurex.landmarks import DEFAULT_DETECTOR, DETECTORS, check_detector, quality
from featurex.landmarks.networks import model_checksums
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.schemes import REFERENCE_SHAPE, SALIENT, SCHEMES, scheme_of_size
from featurex.study.decisions import Corrections
from featurex.study.folder import Folder, stamp
from featurex.study.inputs.index import Entry, Index
from featurex.study.inputs.intake import take_in
from featurex.study.inputs.kinds import Assessment, Kind, check_shapes
from featurex.study.inputs.photo_recipe import PhotoRecipe
from featurex.study.inputs.sources import Source, gather, named_like

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class PhotoSettings:
    landmarks: str | None = None
    detector: str = DEFAULT_DETECTOR
    dlib_model: str | None = None
    pupil_distance: int = 100
    crop_size: int = 128
    levels: int = 4
    mean_shape: str = "reference"

    def __post_init__(self) -> None:
        check_range("--pupil-distance", self.pupil_distance, 40, 400)
        check_range("--crop-size", self.crop_size, 64, 256)
        check_range("--levels", self.levels, 1, 1 + int(np.log(self.crop_size / 16) / np.log(1.5)))
        check_choice("--mean-shape", self.mean_shape, ("reference", "sample"))
        check_detector(self.detector, self.dlib_model)


@dataclass(frozen=True)
class Extraction:
    """An extraction that has been checked, and can be run."""

    folders: list[str]
    sources: list[Source]
    settings: PhotoSettings
    scheme: str

    @classmethod
    def plan(cls, folder: Folder, photos: Path, settings: PhotoSettings) -> "Extraction":
        folders, sources = gather(folder, "photos", photos, PHOTO_SUFFIXES)
        if settings.landmarks is None:
            return cls(folders, sources, settings, DETECTORS[settings.detector].name)
        sources, scheme = _with_landmarks(sources, Path(settings.landmarks))
        return cls(folders, sources, settings, scheme)

    @classmethod
    def stored(cls, folder: Folder) -> "Extraction":
        """The study's last extraction, on the files as they are now."""
        state = folder.state["inputs"]["photos"]
        if gone := [path for path in state["folders"] if not Path(path).is_dir()]:
            raise InputError(
                f"The photos are no longer in {listing(gone)}. Run `featurex extract` on their new folder."
            )
        return cls.plan(folder, Path(state["folders"][0]), PhotoSettings(**state["settings"]))

    @property
    def ids(self) -> list[str]:
        return [source.id for source in self.sources]

    def run(self, folder: Folder, workers: Workers) -> tuple[Index, int]:
        settings, models = self.settings, dict(model_checksums())
        if settings.detector == "dlib" and settings.dlib_model:
            models["dlib"] = hashlib.sha256(read_bytes(Path(settings.dlib_model))).hexdigest()
        before = folder.state["inputs"].get("photos", {})
        if changed := [
            name for name, value in before.get("settings", {}).items() if asdict(settings)[name] != value
        ]:
            flags = (
                f"--{name.replace('_', '-')} (was {before['settings'][name] or 'not given'})"
                for name in changed
            )
            log.warning("The settings differ from the last extraction's: %s.", listing(flags))
        sample_mean = settings.mean_shape == "sample"
        recipe = PhotoRecipe(
            corrections=Corrections(folder.path.resolve(), self.scheme),
            detector=settings.detector,
            dlib_model=settings.dlib_model,
            models=stamp(settings.detector, models),
            scheme=self.scheme,
            expects_files=settings.landmarks is not None,
            pupil_distance=settings.pupil_distance,
            crop_size=settings.crop_size,
            levels=settings.levels,
            mean=tuple(before["mean"] if sample_mean and before else REFERENCE_SHAPE.ravel().tolist()),
        )
        corrections = recipe.corrections.stamp()
        state: dict[str, Any] = {
            "folders": self.folders,
            "settings": asdict(settings),
            "scheme": self.scheme,
            "models": models,
        }
        # Until `corrections` is stored, the study counts as unfinished.
        folder.state["inputs"]["photos"] = state = state | {"mean": recipe.mean}
        folder.save()
        index, processed = take_in(folder, recipe, self.sources, workers, "Extracting")
        if sample_mean and index.made:
            scheme = SCHEMES[self.scheme]
            mean = scheme.points(levelled(index.arrays["landmarks"], scheme), SALIENT).mean(axis=0)
            recipe = replace(recipe, mean=tuple(mean.round(9).ravel().tolist()))
            index, again = take_in(folder, recipe, self.sources, workers, "Warping to the mean")
            processed = max(processed, again)
        state |= {"mean": recipe.mean, "corrections": corrections}
        folder.save()
        return index, processed


def _with_landmarks(sources: list[Source], path: Path) -> tuple[list[Source], str]:
    from featurex.formats.shapes import read_photo_landmarks

    placed = read_photo_landmarks(path)
    given = named_like(sources, placed)
    sources, matched = (
        [replace(source, given=given.get(source.id)) for source in sources],
        list(given.values()),
    )
    for error in placed.values():
        if isinstance(error, InputError) and not any(error is each for each in matched):
            log.warning("%s", error)
    if not matched:
        raise InputError(
            f"No landmarks in {path}, such as {next(iter(placed))!r}, are named like a photo, such as "
            f"{sources[0].id!r}. Name each landmark file or specimen after its photo."
        )
    shapes = Counter(each.points.shape for each in matched if not isinstance(each, InputError))
    if not shapes:
        raise InputError(str(matched[0]))
    points, dims = shapes.most_common(1)[0][0]
    if dims != 2 or (scheme := scheme_of_size(points)) is None:
        sizes = listing(f"{each.size} ({each.name})" for each in SCHEMES.values())
        raise InputError(
            f"The landmarks in {path} have {points} points in {dims}D, and `extract` knows 2D templates of "
            f"{sizes}. For shape statistics on other templates, use `featurex import`."
        )
    return sources, scheme.name


def _assess(index: Index, state: dict[str, Any]) -> list[Assessment]:
    assessments = [_assess_photo(entry.facts, state["settings"], state["scheme"]) for entry in index.made]
    check_shapes(index.arrays["landmarks"][:, SCHEMES[state["scheme"]].on_face], assessments)
    for later, earlier in quality.copies(index.arrays["thumbnail"]):
        assessments[later].copy_of = earlier
    return assessments


def _assess_photo(facts: dict[str, Any], settings: dict[str, Any], scheme: str) -> Assessment:
    result = Assessment(dict(facts))
    yaw, pitch, roll, pupil_distance = (facts[name] for name in ("yaw", "pitch", "roll", "pupil_distance"))
    result.check(
        facts.get("faces", 1) / 1.5 * (facts.get("faces", 1) > 1),
        f"It shows {facts.get('faces')} faces; the largest was used.",
    )
    result.check(abs(yaw) / 15, f"The head is turned about {abs(yaw):.0f}° to one side.")
    result.check(
        abs(pitch) / 22, f"The head is tipped about {abs(pitch):.0f}° {'up' if pitch > 0 else 'down'}."
    )
    result.check(min(abs(roll) / 15, 1.2), f"The face leans {abs(roll):.0f}° in the photo; it was levelled.")
    result.check((0.37 - facts["eye_opening"]) / 0.17, "An eye is closed or nearly so.")
    # MediaPipe's own points leave a gap between full lips that are closed.
    widest = 0.15 if scheme == "mediapipe" else 0.055
    result.check(min(facts["mouth_opening"] / widest, 1.5), "The mouth is open.")
    result.check(
        min(50 / pupil_distance, 2), f"The face is small: its pupils are {pupil_distance:.0f} px apart."
    )
    if min(pupil_distance, settings["pupil_distance"]) >= 50:
        # A face with fewer pixels has less fine detail without being out of focus.
        least = 0.46 * (min(pupil_distance, settings["pupil_distance"], 100) / 100) ** 0.35
        result.check((least / max(facts["sharpness"], 1e-3)) ** 2, "The photo is blurred.")
    result.check(0.3 / max(facts["brightness"], 0.01), "The photo is underexposed.")
    result.check(
        min(facts["clipped"] / 0.15, 3),
        f"The photo is overexposed: {facts['clipped']:.0%} of the face is white.",
    )
    if gap := facts.get("disagreement"):
        reason = (
            f"The points of the {facts['disputed']} lie {gap:.0%} of pupil distance from where the "
            "detector sees it."
        )
        result.check(gap / 0.055, reason)
    if settings["landmarks"] and facts["landmarks"] == "detector":
        result.check(1.1, "It has no landmark file, so the detector's points were used.")
    return result


def _picture(index: Index, state: dict[str, Any], row: int, entry: Entry) -> Picture:
    scheme = SCHEMES[state["scheme"]]
    points = to_frame(levelled(index.arrays["landmarks"][row], scheme), 100) + 0.5
    return Picture(f"faces/{entry.id}.jpg", frame_size(100), points, scheme)


def _methods(state: dict[str, Any]) -> str:
    settings, size = state["settings"], SCHEMES[state["scheme"]].size
    found = {
        "refined": "found with MediaPipe's face networks and refined to the Face Research Lab template",
        "mediapipe": "found with MediaPipe's face networks",
        "dlib": "found with dlib's shape predictor",
    }[settings["detector"]]
    return (
        f"In each photo, {size} landmarks were {'read from files' if settings['landmarks'] else found}. "
        f"Faces were aligned on the pupils, {settings['pupil_distance']} px apart. For appearance "
        "descriptors they were warped by 21 points to "
        f"{'the sample’s mean' if settings['mean_shape'] == 'sample' else 'a fixed reference'} shape and "
        f"cut to {settings['crop_size']} px, with a pyramid of {settings['levels']} levels (factor 1.5)."
    )


# fmt: off
_COLUMNS = (
    "right_pupil_x", "right_pupil_y", "left_pupil_x", "left_pupil_y", "landmarks", "width", "height", "faces", "yaw",
    "pitch", "roll", "eye_opening", "mouth_opening", "sharpness", "brightness", "clipped", "pupil_distance",
    "disagreement", "procrustes_distance",
)
# fmt: on
KIND = Kind("photo", _COLUMNS, _assess, _picture, _methods, PHOTO_SUFFIXES)
