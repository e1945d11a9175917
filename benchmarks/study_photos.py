"""Photos for timing a whole study: 1,004 unposed ones with ratings, and some of 24 megapixels."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from common import DATA, LONDON, WORK

PHOTOS, SIDE = 1004, 1024
TRAITS = (
    *("trustworthy", "attractive", "dominant", "smart", "age", "weight"),
    *("typical", "happy", "familiar", "outgoing", "memorable", "smug"),
)


def unposed_study() -> tuple[Path, Path]:
    """Return a folder of photos and a table of their ratings.

    The public sets hold too few faces, so the rest are mirrored and distorted until they pass for other people. A
    face that nobody rated takes the ratings of a random one.
    """
    folder, table = WORK / "unposed", WORK / "unposed.csv"
    if table.exists():
        return folder, table
    folder.mkdir(parents=True, exist_ok=True)
    rng, means = np.random.default_rng(0), pd.read_csv(DATA / "unposed/means.csv", index_col="id")
    rated = [DATA / f"unposed/photos/{id}.jpg" for id in means.index]
    originals = [
        *rated,
        *sorted((DATA / "portraits/photos").glob("*.jpg")),
        *sorted((LONDON / "views/smiling_front").glob("*.jpg")),
    ]
    rows = []
    for number in range(PHOTOS):
        lap, place = divmod(number, len(originals))
        image = cv2.resize(cv2.imread(str(originals[place])), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        cv2.imwrite(str(folder / f"{number:04}.jpg"), _distorted(image, rng) if lap else image)
        rows.append(place if place < len(rated) else rng.integers(len(rated)))
    ratings = means[list(TRAITS)].iloc[rows] + rng.normal(0, 1, (PHOTOS, len(TRAITS)))
    ratings.set_axis([f"{number:04}" for number in range(PHOTOS)]).round(2).to_csv(table, index_label="id")
    return folder, table


def _distorted(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shifts = cv2.resize(rng.normal(0, 0.012 * SIDE, (10, 10, 2)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    places = np.dstack(np.meshgrid(np.arange(SIDE)[::-1], np.arange(SIDE))) + shifts
    warped = cv2.remap(
        image, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
    )
    light = cv2.resize(rng.uniform(0.75, 1.15, (8, 8)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return (warped * light[..., None]).clip(0, 255).astype(np.uint8)


def large_photos(count: int) -> Path:
    """Return a folder of London's photos, enlarged to 4000 × 6000 pixels, with a camera's noise."""
    folder = WORK / f"large-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    for number, original in enumerate(sorted((LONDON / "neutral").glob("*.jpg"))[:count]):
        if not (path := folder / f"{number:02}.jpg").exists():
            image = cv2.resize(cv2.imread(str(original))[:, 225:1125], (4000, 6000))
            noise = np.random.default_rng(number).integers(4, size=image.shape, dtype=np.uint8)
            cv2.imwrite(str(path), cv2.add(image, noise))
    return folder
