"""The tables of docs/performance.md: featurex beside other tools, all in one run.

python benchmarks/speed.py [JOB ...]
"""

import compileall
import importlib
import sys

from common import ROOT, Comparison
from threadpoolctl import threadpool_limits

# Each is a module with `compare()`, which gives its rows.
JOBS = (
    "release",
    "extract",
    "banks",
    "signature",
    "anova",
    "registration",
    "sweep",
    "descriptors",
    "startup",
)
HEADER = f"| Job | featurex | Peak MB | Peer | Its time | Times as fast | Goal |\n{'| --- ' * 7}|"


def duration(seconds: float) -> str:
    for unit, size, most in (("ms", 1e-3, 0.1), ("s", 1, 600), ("min", 60, 6000)):
        if seconds < most:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 3600:.2g} h"


def line(row: Comparison) -> str:
    ratio = row.peer_seconds / row.seconds
    target = "" if row.target is None else f"{row.target:g}{'' if ratio >= row.target else ', missed'}"
    cells = (
        row.job,
        duration(row.seconds),
        f"{row.megabytes:.{0 if row.megabytes >= 10 else 1}f}",
        row.peer,
        duration(row.peer_seconds),
        f"{ratio:.{0 if ratio >= 20 else 1}f}",
        target,
    )
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    compileall.compile_dir(ROOT / "featurex", quiet=1)  # As an install does.
    print(HEADER)
    remarks = []
    for name in sys.argv[1:] or JOBS:
        module = importlib.import_module(name)
        # For what runs in this process. Commands choose their own threads.
        with threadpool_limits(1):
            for row in module.compare():
                print(line(row), flush=True)
                remarks += [f"{row.job}: {row.remark}"] if row.remark else []
    print("", *remarks, sep="\n")
