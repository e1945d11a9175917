"""A whole study of 1,004 unposed photos, and the README's job, beside the previous release in one run.

python benchmarks/release.py [COMMIT]

The earlier release is taken from this repository's history, and both run on the libraries that are installed here.
"""

import compileall
import io
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from common import FEATUREX, ROOT, WORK, Comparison, Usage, measure
from study_photos import TRAITS, large_photos, unposed_study

RELEASE = "330ab4d"
FOLDER = WORK / "release"
STUDY, PICTURES = FOLDER / "study", FOLDER / "pictures"
_LARGE_PHOTOS, _MORPH_STEPS = 16, 11


def checkout(commit: str) -> Path:
    """Unpack the package as it was at a commit, and give it the networks that an install would fetch."""
    folder = WORK / f"featurex-{commit}"
    if not folder.exists():
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit, "featurex", "models"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        models = shutil.copytree(ROOT / "featurex/_models", folder / "featurex/_models")
        for weights in (folder / "models").glob("*.npz"):
            shutil.copy(weights, models)
    return folder


def run(source: Path, *arguments: object) -> Usage:
    """Run a command of the featurex in a folder. Each source has its own compiled loops and list of fonts."""
    cache = str(FOLDER / f"cache-{source.name}")
    with patch.dict(os.environ, PYTHONPATH=str(source), NUMBA_CACHE_DIR=cache, MPLCONFIGDIR=cache):
        # -P keeps the package in the working folder out of the way.
        usage = measure([FEATUREX[0], "-P", *FEATUREX[1:], *arguments])
    shutil.rmtree(PICTURES, ignore_errors=True)
    return usage


def jobs(source: Path) -> Iterator[tuple[str, float | None, Usage]]:
    """Run every job with one source. Yield its name, the ratio that it should reach, and its time and memory."""
    study = STUDY / source.name
    demo, (photos, ratings) = ROOT / "sample_images", unposed_study()
    options = "--subjects", demo / "subjects.csv", "--group", "gender", "--traits", "16pf,iq:75"
    yield "The README's job, first run", 1, run(source, "run", demo, "-o", study / "demo", *options)
    # That run compiled all the loops but those of `signature`.
    run(source, "signature", study / "demo", "--traits", "iq", "--permutations", 99)

    unposed = study / "unposed"
    yield "`extract`", 1, run(source, "extract", photos, "-o", unposed, "--subjects", ratings)
    yield "`taxonomy`", None, run(source, "taxonomy", unposed)
    yield "`traits`, 12 traits", None, run(source, "traits", unposed, "--traits", ",".join(TRAITS))
    yield "`signature`, 3 traits", None, run(source, "signature", unposed, "--traits", ",".join(TRAITS[:3]))
    yield "`average`", None, run(source, "average", unposed)
    yield "`stimuli`", None, run(source, "stimuli", unposed, "-o", PICTURES)

    large = study / "large"
    run(source, "extract", large_photos(_LARGE_PHOTOS), "-o", large)
    yield (
        f"`stimuli`, {_LARGE_PHOTOS} photos of 24 megapixels",
        2,
        run(source, "stimuli", large, "-o", PICTURES),
    )
    morph = "morph", large, "00", "01", "--steps", _MORPH_STEPS, "-o", PICTURES
    yield f"`morph`, {_MORPH_STEPS} steps of 24 megapixels", 2, run(source, *morph)


def compare(commit: str = RELEASE) -> Iterator[Comparison]:
    """Run the two releases in turn, job by job, so that a change in the machine's load affects both."""
    earlier, six = checkout(commit), list[tuple[Usage, Usage]]()
    for source in (earlier, ROOT):
        compileall.compile_dir(source / "featurex", quiet=1)  # As an install does.
    shutil.rmtree(FOLDER, ignore_errors=True)

    def row(job: str, target: float | None, theirs: Usage, ours: Usage) -> Comparison:
        peer = f"{commit} ({theirs.total_megabytes:.0f} MB)"
        return Comparison(job, ours.seconds, ours.total_megabytes, peer, theirs.seconds, target)

    for (job, target, theirs), (*_, ours) in zip(jobs(earlier), jobs(ROOT), strict=True):
        yield row(job, target, theirs, ours)
        if job == "`extract`" or target is None:
            six.append((theirs, ours))
        if job == "`stimuli`":
            yield row("Those six commands together", 2, *map(_in_a_row, zip(*six, strict=True)))
    shutil.rmtree(FOLDER)


def _in_a_row(usages: tuple[Usage, ...]) -> Usage:
    return Usage(
        sum(each.seconds for each in usages),
        max(each.largest_megabytes for each in usages),
        max(each.total_megabytes for each in usages),
    )


if __name__ == "__main__":
    from speed import HEADER, line

    print(HEADER)
    for comparison in compare(*sys.argv[1:]):
        print(line(comparison), flush=True)
