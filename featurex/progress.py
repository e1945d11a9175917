"""Progress bars and progress lines."""

import sys
import time
from collections.abc import Iterator
from typing import TypeVar

Result = TypeVar("Result")

_LAYOUT = "{desc:<22} {n_fmt}/{total_fmt}  {elapsed}, {remaining} to go"
_BAR_LAYOUT = _LAYOUT.replace("{n_fmt}", "{bar:20} {n_fmt}")
_DONE_LAYOUT = _LAYOUT.replace("{elapsed}, {remaining} to go", "done in {elapsed}")
LOG_SECONDS = 30


def with_progress(results: Iterator[Result], total: int, label: str) -> Iterator[Result]:
    """Yield the results while showing progress.

    A terminal or a notebook gets a bar. A log file gets whole lines, since a bar cannot be redrawn there.
    """
    # Plain text shows in a notebook too, where Rich's bars need widgets that may not be installed.
    from tqdm import tqdm

    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        # A terminal that reports no size would otherwise show nothing.
        with tqdm(
            results, label, total, ncols=79, nrows=24, mininterval=0.5, smoothing=0.05, bar_format=_BAR_LAYOUT
        ) as bar:
            yield from bar
        return
    start = said = time.monotonic()
    for done, result in enumerate(results, 1):
        if (now := time.monotonic()) - said >= LOG_SECONDS or done == total:
            layout = _DONE_LAYOUT if done == total else _LAYOUT
            print(
                tqdm.format_meter(done, total, now - start, prefix=label, bar_format=layout), file=sys.stderr
            )
            said = now
        yield result
