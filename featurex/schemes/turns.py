"""Load how a scheme's points move in a photo when the head turns. models/README.md gives the method."""

from pathlib import Path

import numpy as np

from featurex.schemes.scheme import Scheme

FILE = Path(__file__).with_name("head_turns.npz")


def head_turns(scheme: Scheme) -> np.ndarray:
    """Return a mean face that is turned a little to each side, as (ways, 2, points on the face, 2).

    Points on an outline slide as the head turns, so there is a pair for each way of placing them.
    """
    with np.load(FILE) as turns:
        return turns[scheme.name].astype(np.float64)
