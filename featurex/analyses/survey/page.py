"""Write survey.html, the one file that raters receive."""

import base64
import math
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import numpy as np

from featurex.formats.photos import encode

Questions = dict[str, Any]
_SECONDS_A_CHOICE = 3


def question_set(prefix: str, part: str, targets: Sequence[int], pictures: np.ndarray) -> Questions:
    """Build the questions on one part, from pictures of the representatives followed by those of the targets.

    The page is never told the type of a target.
    """
    images = [f"data:image/png;base64,{base64.b64encode(encode(each, '.png')).decode()}" for each in pictures]
    shown = zip(targets, images[-len(targets) :], strict=True)
    return {
        "prefix": prefix,
        "part": part,
        "types": images[: -len(targets)],
        "targets": [{"target": target, "image": image} for target, image in shown],
    }


def survey_page(about: Mapping[str, Any], sets: Sequence[Questions]) -> str:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("featurex.analyses.survey"), autoescape=True)
    return templates.get_template("survey.html").render(
        survey={"about": about, "sets": sets}, minutes=minutes(sets)
    )


def minutes(sets: Sequence[Questions]) -> int:
    choices = sum(len(each["targets"]) * math.ceil((len(each["types"]) - 1) / 3) for each in sets)
    return math.ceil(choices * _SECONDS_A_CHOICE / 60)
