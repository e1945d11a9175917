"""The choice of a study's template: a known one, or a lab's own together with featurex's named points."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.faces.transforms import similarity, transform
from featurex.formats.files import read_bytes
from featurex.formats.shapes import Specimen
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.recipe import InputFile
from featurex.landmarks import DETECTORS
from featurex.landmarks.template import MOST_MEGABYTES, LearntTemplate
from featurex.schemes import OwnTemplate, Scheme, scheme_like, scheme_of_size
from featurex.shape import gpa
from featurex.store.documents import json_digest
from featurex.store.folder import Folder

log = logging.getLogger("featurex")
COPY = "template.npz"
FEWEST_POINTS, MOST_POINTS = 3, 500
# Two mean shapes belong to one template if no point is further from its counterpart than this share of their radius.
_ALIKE = 0.4


@dataclass(frozen=True)
class Model:
    """A reference to the study's copy of a learnt template, which each worker process reads only once."""

    path: Path
    digest: str

    @property
    def template(self) -> LearntTemplate:
        return _loaded(self)


@lru_cache(1)
def _loaded(model: Model) -> LearntTemplate:
    return LearntTemplate.load(model.path)


def model_bytes(folder: Folder, settings: PhotoSettings, photos_in_reach: bool) -> bytes | None:
    """Read the file of the learnt template, if there is one.

    The study's copy is read instead while the user's file or any photo is unavailable.
    """
    if (path := settings.model) is None:
        return None
    stored = folder.state.inputs.get("photos")
    if stored and stored.settings.get("detector") == settings.detector and (folder / COPY).is_file():
        if not path.is_file():
            log.warning("%s is unavailable, so the study's copy of it is used.", path)
        if not (photos_in_reach and path.is_file()):
            path = folder / COPY
    return read_bytes(path, MOST_MEGABYTES)


def scheme_in_force(
    files: Sequence[InputFile],
    model: LearntTemplate | None,
    settings: PhotoSettings,
    earlier: OwnTemplate | None,
) -> tuple[str, OwnTemplate | None]:
    """Return the name of the scheme of named points, and the lab's own template if there is one."""
    name, own = (model.about.scheme, model.about.own) if model else (DETECTORS[settings.finder].name, None)
    if given := [file.points for file in files if file.points is not None]:
        theirs = template_of(given)
        if model is None:
            name, own = (theirs.name, None) if isinstance(theirs, Scheme) else (name, theirs)
        elif not (_alike(own, theirs) if isinstance(theirs, OwnTemplate) else theirs == model.scheme):
            raise InputError(
                f"The landmark files ({theirs.size} points) and {settings.model} ({model.scheme.shown.size} "
                "points) follow different templates. Give `detector` a model that was learnt from such files, "
                "or drop one of the two with `reset`."
            )
    # Corrections are stored under the template's name, so the name is kept when files are added or the model is
    # learnt again.
    if own and earlier and _alike(own, earlier):
        own = replace(
            own, name=earlier.name, lines=own.lines or earlier.lines, pairs=own.pairs or earlier.pairs
        )
    return name, own


def template_of(given: Sequence[Specimen | InputError]) -> Scheme | OwnTemplate:
    """Return the template that most of these specimens follow."""
    specimens = [each for each in given if not isinstance(each, InputError)]
    if not specimens:
        raise InputError(str(given[0]))
    flat = [each.points[:, :2] if each.is_normalised else each.points for each in specimens]
    size, dims = usual = Counter(points.shape for points in flat).most_common(1)[0][0]
    shapes = np.array([points for points in flat if points.shape == usual])
    whole = shapes[np.isfinite(shapes).all(axis=(1, 2)) & np.ptp(shapes, axis=1).any(axis=1)]
    if dims != 2 or not FEWEST_POINTS <= size <= MOST_POINTS:
        raise InputError(
            f"The landmark files have {size:,} points in {dims}D, and a photo takes {FEWEST_POINTS} to "
            f"{MOST_POINTS} in 2D. For shape statistics on other landmarks, use `featurex import`."
        )
    if known := scheme_like(whole) if len(whole) else scheme_of_size(size):
        return known
    if not len(whole):
        raise InputError("Every specimen in the landmark files lacks some points. Place the missing points.")
    mean = np.median(gpa(whole).aligned, axis=0).round(4).tolist()
    lines = Counter(each.lines for each in specimens if len(each.points) == size).most_common(1)[0][0]
    return OwnTemplate(f"own{size}_{json_digest(mean)[:6]}", tuple(map(tuple, mean)), lines or ())


def _alike(one: OwnTemplate | None, other: OwnTemplate) -> bool:
    if one is None or one.size != other.size:
        return False
    start, end = np.array(one.mean), np.array(other.mean)
    gaps = np.linalg.norm(transform(similarity(start, end), start) - end, axis=1)
    return bool(gaps.max() < _ALIKE * np.sqrt(end.var(axis=0).sum()))
