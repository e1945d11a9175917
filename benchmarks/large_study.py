"""A study of 10,000 photos: what the check of its sources costs, and the memory that `table` takes.

python benchmarks/large_study.py
"""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import FEATUREX, ROOT, WORK, measure, timed

from featurex import Study
from featurex.inputs.registry import KINDS
from featurex.store.documents import json_digest
from featurex.store.folder import Folder
from featurex.store.index import Index
from featurex.tracking.changes import SourceCheck, signature_of


def repeated_study(root: Path, count: int) -> Path:
    """The demo cohort stands in for a large extraction: many files and entries share each of its records."""
    photos, rng = shutil.copytree(ROOT / "sample_images", root / "photos"), np.random.default_rng(0)
    Study(root / "study", progress=False).extract(photos)
    folder = Folder(root / "study")
    index, collection = folder.index("photos"), folder.state.inputs["photos"]
    rows = np.arange(count) % len(index.made)
    entries = [
        replace(
            index.made[row],
            id=f"{number:05}",
            file=f"{number:05}.jpg",
            digest=json_digest(number),
            contents=[json_digest(number)],
        )
        for number, row in enumerate(rows.tolist())
    ]
    for entry, row in zip(entries, rows, strict=True):
        (photos / entry.file).hardlink_to(photos / index.made[row].file)
    for entry in index.made:
        (photos / entry.file).unlink()
    # Shuffled pixels keep the repeats from being taken for copies.
    arrays = {name: rng.permuted(stack[rows], axis=1) for name, stack in index.arrays.items()}
    landmarks = index.arrays["landmarks"][rows]
    folder.save_index("photos", Index(entries, arrays | {"landmarks": rng.normal(landmarks, 1.5)}))
    (source,) = collection.sources
    source.signature = signature_of(SourceCheck(folder, KINDS["photos"], collection).listings[source.key])
    folder.save()
    return folder.path


def main() -> None:
    WORK.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=WORK) as scratch:
        study = repeated_study(Path(scratch), 10_000)
        measure([*FEATUREX, "measure", study])
        folder = Folder(study)
        photos = folder.state.inputs["photos"]
        changed, seconds = timed(lambda: SourceCheck(folder, KINDS["photos"], photos).shows_changes)
        print(f"The check of the sources: {seconds:.2f} s, {'changes' if changed else 'no change'} found")
        print(f"`measure` again, whole: {measure([*FEATUREX, 'measure', study]).seconds:.1f} s")
        for suffix in ("npz", "csv"):
            output = Path(scratch, f"table.{suffix}")
            usage = measure([*FEATUREX, "table", study, "-o", output, "--per", "photo", "--features", "all"])
            size = output.stat().st_size / 1e9
            print(
                f"`table`, {size:.1f} GB of {suffix}: {usage.seconds:.0f} s, {usage.total_megabytes:.0f} MB"
            )
            output.unlink()


if __name__ == "__main__":
    main()
