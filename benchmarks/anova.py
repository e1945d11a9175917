"""Alignment and Procrustes ANOVA of 780 meshes of 5,629 vertices, with 1000 permutations, beside plain NumPy.

Both use one core. The peer is given aligned shapes for nothing, factorises each model once, and is timed on a
few permutations and scaled up.
"""

import sys
import time
from collections.abc import Iterator

import numpy as np
from common import WORK, Comparison, measure
from simulated_faces import FaceModel, saved, sexed_sample

from featurex.shape import gpa, procrustes_anova
from featurex.stats.scores import shuffles

SUBJECTS, POINTS, PERMUTATIONS, TIMED = 780, 5629, 1000, 10
JOB = f"""
import sys, numpy, threadpoolctl
from featurex.shape import gpa, procrustes_anova
threadpoolctl.threadpool_limits(1)
aligned = gpa(numpy.load(sys.argv[1])["points"]).aligned
procrustes_anova(aligned, dict(numpy.load(sys.argv[2])), {PERMUTATIONS})
"""


def peer(rows: np.ndarray, design: np.ndarray, orders: np.ndarray) -> tuple[np.ndarray, float]:
    """(terms, orders) F values, and the seconds that one order takes."""
    basis, f, seconds = np.linalg.qr(design)[0], [], 0.0
    for term in range(1, design.shape[1]):
        residuals = rows - basis[:, :term] @ (basis[:, :term].T @ rows)
        total, start = np.vdot(residuals, residuals), time.perf_counter()
        fits = np.array([((basis.T @ residuals[order]) ** 2).sum(axis=1) for order in orders])
        seconds += time.perf_counter() - start
        f.append(fits[:, term] / (total - fits.sum(axis=1)) * (len(rows) - design.shape[1]))
    return np.array(f), seconds / len(orders)


def compare() -> Iterator[Comparison]:
    rng, model = np.random.default_rng(0), FaceModel.load(POINTS)
    weights, subjects, _ = sexed_sample(SUBJECTS, rng)
    faces = model.faces(weights, rng)
    meshes, _ = saved("anova", faces, model, subjects)
    sex, height = (
        (subjects.sex == "male").to_numpy(float),
        (subjects.height - subjects.height.mean()).to_numpy(),
    )
    terms = {"sex": sex, "height": height, "both": sex * height}
    np.savez(WORK / "anova_terms.npz", **terms)
    aligned, orders = gpa(faces).aligned, shuffles(SUBJECTS, TIMED, rng)
    f, lap = peer(
        aligned.reshape(SUBJECTS, -1), np.column_stack([np.ones(SUBJECTS), *terms.values()]), orders
    )
    gap = abs(procrustes_anova(aligned, terms, orders).permuted_f / f - 1).max()

    ours = measure([sys.executable, "-c", JOB, meshes, WORK / "anova_terms.npz"])
    job = f"Alignment and ANOVA, one core: {SUBJECTS} × {3 * POINTS:,}, {PERMUTATIONS} permutations"
    remark = f"the F values differ by at most {gap:.0e} of their size"
    yield Comparison(
        job, ours.seconds, ours.total_megabytes, "NumPy least squares", lap * PERMUTATIONS, 2, remark
    )
