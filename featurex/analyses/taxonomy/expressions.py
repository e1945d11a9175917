"""The expression within which mouths are typed. A smile changes a mouth more than people differ."""

from collections.abc import Sequence

import numpy as np

from featurex.inputs.photos.saved_faces import SavedFace

NEUTRAL, SMILING = EXPRESSIONS = ("neutral", "smiling")
# Few neutral faces reach it. A fainter smile is typed with them.
LEAST_SMILE = 0.45


def commoner_expression(faces: Sequence[SavedFace]) -> str:
    """Return the expression of most of the photos, which is the neutral one if they are as many."""
    return SMILING if 2 * showing(SMILING, faces).sum() > len(faces) else NEUTRAL


def showing(expression: str | None, faces: Sequence[SavedFace]) -> np.ndarray:
    """Return which faces have an expression. None stands for any."""
    smiles = np.array([face.smile >= LEAST_SMILE for face in faces], bool)
    return np.ones(len(faces), bool) if expression is None else smiles == (expression == SMILING)


def why_untyped(expression: str | None) -> str:
    """Return the reason why a mouth of the other expression has no type."""
    state = "does not smile" if expression == SMILING else "smiles"
    return f"The mouth has no type, because it {state} and the types are of {expression} mouths."
