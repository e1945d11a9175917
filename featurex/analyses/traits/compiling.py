"""Loading the banks' compiled loops ahead of time. After an install, that is compiling them."""

from functools import partial

import numpy as np

from featurex.parallel import Workers


def compile_ahead(workers: Workers) -> None:
    """Let idle processes compile the loops, so that the command does not wait for every process to do so."""
    workers.prepare(partial(_fit, "forest"), partial(_fit, "lasso", "svr"))


def _fit(*learners: str) -> None:
    from featurex.stats.classifiers import CLASSIFIERS
    from featurex.stats.problem import Split
    from featurex.stats.regressors import REGRESSORS

    rows = np.eye(4)
    for name in learners:
        (CLASSIFIERS | REGRESSORS)[name](Split(rows, rows, (2, 4), np.arange(4), 0), rows[:, :2])
