"""How long the review page's saves take, in a small study and in a large one.

python benchmarks/review.py

Twenty London photos are really extracted, and the saves are made on them. The rest of a study repeats their records.
Half of those are accepted and a quarter corrected, as in a review that is well under way.
"""

import shutil
import time
from itertools import count
from pathlib import Path
from unittest import mock

import numpy as np
from common import LONDON, WORK

from featurex import Study
from featurex.inputs.photos.recipe import PhotoRecipe
from featurex.parallel import Workers
from featurex.review.server import create_app
from featurex.review.session import ReviewSession
from featurex.store.corrections import Corrections
from featurex.store.documents import json_digest
from featurex.store.folder import Folder
from featurex.workspace.opening import Workspace

FOLDER = WORK / "review"
REAL = sorted((LONDON / "neutral").glob("*.jpg"))[:20]


def study_of(size: int) -> Path:
    shutil.rmtree(FOLDER, ignore_errors=True)
    (photos := FOLDER / "photos").mkdir(parents=True)
    for path in REAL:
        shutil.copy(path, photos)
    for number in range(size - len(REAL)):
        (photos / f"repeat{number}.jpg").write_text(str(number))
    rng, records, fill = np.random.default_rng(0), [], PhotoRecipe.fill

    def fill_or_repeat(recipe, record, file, data, entry, old):
        if not file.id.startswith("repeat"):
            fill(recipe, record, file, data, entry, old)
            return records.append(record)
        model = records[int(data) % len(records)]
        record.contents, record.facts = [json_digest(file.id)], model.facts
        record.pictures = {f"faces/{file.stem}.jpg": next(iter(model.pictures.values()))}
        # Shuffled pixels keep them from being copies of each other.
        record.arrays = {name: rng.permutation(model.arrays[name]) for name in recipe.indexed}
        record.arrays |= {name: model.arrays[name] for name in ("landmarks", "standardised")}

    study = Study(FOLDER / "study", jobs=1, progress=False)
    with mock.patch.object(PhotoRecipe, "fill", fill_or_repeat):
        study.extract(photos)
        folder, corrections = Folder(study.path), Corrections.load(study.path, "frl")
        repeats = folder.index("photos").made[len(REAL) :]
        for entry in repeats[::2]:
            folder.decisions.accept(entry, records[0].arrays["landmarks"])
        folder.save_decisions()
        for entry in repeats[::4]:
            corrections.set(entry.digests, entry.id, records[0].arrays["landmarks"])
        study.update()
    return study.path


def measure(size: int) -> None:
    study, start = study_of(size), time.process_time()
    session = ReviewSession(Workspace(study, Workers()))
    opening, client = time.process_time() - start, create_app(session, "token", print).test_client()
    numbers, seconds = count(1), {"points": [], "accepted": [], "excluded": []}
    for face in session.overview()["faces"]:
        if face["id"].startswith("repeat"):
            continue
        address = f"/faces/{face['key']}?token=token"
        x, y = client.get(address).json["points"][0]
        for kind, value in (("points", {0: [x + 3, y]}), ("accepted", True), ("excluded", True)):
            edit = {"sender": "", "number": next(numbers), "change": {kind: value}, "expected": {}}
            start = time.process_time()
            answer = client.post(address, json=edit)
            seconds[kind].append(time.process_time() - start)
            assert answer.json["corrected" if kind == "points" else kind], answer.json
    cells = [f"{1000 * np.median(each):.0f} ({1000 * max(each):.0f})" for each in seconds.values()]
    print(f"| {size:,} | {opening:.1f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print("CPU time of the server: the median, and the longest of 20.")
    print(f"| Photos | Opening, s | Move a point, ms | Accept, ms | Exclude, ms |\n{'| --- ' * 5}|")
    for size in (20, 2000):
        measure(size)
    shutil.rmtree(FOLDER)
