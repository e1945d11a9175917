"""How long the command takes to start."""

import sys
from collections.abc import Iterator

from common import FEATUREX, Comparison, measure


def compare() -> Iterator[Comparison]:
    ours, theirs = (
        min((measure(command, every=0.005) for _ in range(7)), key=lambda usage: usage.seconds)
        for command in ([*FEATUREX, "--help"], [sys.executable, "-c", "import numpy, pandas"])
    )
    peer = "`import numpy, pandas`"
    yield Comparison("`featurex --help`", ours.seconds, ours.total_megabytes, peer, theirs.seconds, 1)
