"""The results of `morphospace`, from which its files and its section are written."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.analyses.morphospace.allometry import Allometry
from featurex.analyses.morphospace.asymmetry import Asymmetry
from featurex.analyses.morphospace.cva import Cva
from featurex.analyses.morphospace.terms import TermShapes
from featurex.shape.space import ShapeSpace

DRAWN_AXES = 3
END = 3  # the standard deviations from the mean at which an axis is drawn


@dataclass(frozen=True)
class Morphospace:
    space: ShapeSpace
    mean: np.ndarray  # (points, dims), in the input's units
    ends: np.ndarray  # (axes, points, dims): the change from the mean to the high end of each leading axis
    dominated: list[int]  # the axes that one or two subjects dominate, counted from 0
    groups: dict[str, np.ndarray]  # the rows of each group
    tables: dict[str, pd.DataFrame]
    untested: list[str]  # the terms and groupings that were made from the shapes
    asymmetry: Asymmetry | None
    allowed_for: list[str]  # the model's terms that the comparisons between groups allow for
    terms: list[TermShapes]
    cva: Cva | None
    allometry: Allometry | None
