"""A signature of 405 meshes of 32,251 vertices, with 20 components and 1000 permutations, beside ikpls.

Both use one core. ikpls is given the principal component scores for nothing, runs the faster of its own
cross-validation and a plain loop, and is timed on a few permutations and scaled up.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from common import FEATUREX, WORK, Comparison, measure
from ikpls.fast_cross_validation.numpy import PLS as FastPLS
from ikpls.numpy import PLS
from simulated_faces import FaceModel, planted_trait, saved

from featurex.shape.space import ShapeSpace
from featurex.stats import pls_loo

SUBJECTS, POINTS, COMPONENTS, PERMUTATIONS, TIMED = 405, 32251, 20, 1000, 3


def peer_folds(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    model = FastPLS(scale_X=False, scale_Y=False)
    with redirect_stdout(None):
        folds = model.cross_validate(
            scores,
            values,
            COMPONENTS,
            np.arange(len(values)),
            lambda _, fits: fits.ravel(),
            n_jobs=1,
            verbose=0,
        )
    return np.array(list(folds.values()))


def peer_loop(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    model = PLS(scale_X=False, scale_Y=False, copy=False)
    return np.array(
        [
            model.fit(scores[~row], values[~row], COMPONENTS).predict(scores[row]).ravel()
            for row in np.eye(len(values), dtype=bool)
        ]
    )


def compare() -> Iterator[Comparison]:
    rng, model = np.random.default_rng(0), FaceModel.load(POINTS)
    weights = rng.normal(size=(SUBJECTS, 40))
    faces, values = model.faces(weights, rng), planted_trait(weights, 0.5, rng)[0]
    scores = ShapeSpace.of(faces).scores
    gap = abs(peer_loop(scores, values) - pls_loo(scores, values, COMPONENTS)).max()
    laps = []
    for peer in (peer_folds, peer_loop):
        start = time.perf_counter()
        for _ in range(TIMED):
            peer(scores, rng.permutation(values))
        laps.append((time.perf_counter() - start) * PERMUTATIONS / TIMED)

    meshes, table = saved("signature", faces, model, pd.DataFrame({"trait": values}))
    del faces
    shutil.rmtree(study := WORK / "signature", ignore_errors=True)
    measure([*FEATUREX, "import", meshes, "-o", study, "--subjects", table])
    ours = measure([*FEATUREX, "signature", study, "--traits", "trait", "--jobs", 1])
    job = f"`signature`, one core: {SUBJECTS} × {3 * POINTS:,}, {PERMUTATIONS} permutations"
    remark = f"the leave-one-out predictions differ by at most {gap:.0e}"
    yield Comparison(job, ours.seconds, ours.total_megabytes, "`ikpls` on PCA scores", min(laps), 20, remark)
