"""Declare the settings of `import`."""

from dataclasses import KW_ONLY
from functools import partial
from pathlib import Path

from featurex.inputs.subjects.settings import Linking
from featurex.settings import REQUIRED, Option, Settings, choice, path, paths, switch, width_and_height


class TemplateSettings(Settings, kw_only=True):
    sliders: Option[Path | None] = path(
        None,
        "Semilandmarks, as geomorph or tpsUtil lists them: before, slide, after, counted from 1.",
        metavar="FILE",
        otherwise="the points of any curves",
        held=True,
    )
    slide: Option[str] = choice(
        "bending",
        "What sliding minimises: bending (energy), distance (Procrustes) or none.",
        ("bending", "distance", "none"),
        held=True,
    )
    links: Option[Path | None] = path(
        None, "Pairs of points to join in figures, counted from 1.", metavar="FILE", held=True
    )
    estimate_missing: Option[bool] = switch(
        False,
        "Estimate a specimen's missing points, up to a fifth of them.",
        flags=("--estimate-missing/--no-estimate-missing",),
        held=True,
    )


class ImportSettings(TemplateSettings, Linking):
    path: Option[tuple[Path, ...]] = paths(
        REQUIRED, "A landmark or mesh file, or a folder of them.", argument=True, repeated=True
    )
    _: KW_ONLY
    photo_size: Option[tuple[int, int] | None] = Option(
        None,
        "The photos' width and height. Needed for MediaPipe's points, and for tpsDig's if the photos are unavailable.",
        "str or (int, int)",
        partial(width_and_height, (1, 999_999)),
        "WxH",
    )
