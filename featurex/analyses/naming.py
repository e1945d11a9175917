"""Find the faces that a user names in a command."""

import numpy as np

from featurex.formats.suffixes import is_image
from featurex.inputs.sample import Sample
from featurex.inputs.subjects.matching import loose


def rows_named(sample: Sample, name: str) -> np.ndarray:
    """Find the input with this id, or else the inputs of this subject. If neither exists, 1 may stand for 001."""
    for names in (sample.ids, sample.subjects):
        if name in names:
            return np.flatnonzero(np.equal(names, name))
    for names in (sample.ids, sample.subjects):
        if len(alike := {each for each in names if loose(each) == loose(name)}) == 1 and not is_image(name):
            return np.flatnonzero(np.equal(names, alike.pop()))
    return np.array([], int)
