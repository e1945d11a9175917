"""The taxonomy's memory and accuracy. Each takes a few minutes.

python benchmarks/taxonomy_checks.py memory     `featurex taxonomy` on 20,000 faces
python benchmarks/taxonomy_checks.py accuracy   eye agreement and `assign` on the London photos
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from common import FEATUREX, LONDON, ROOT, measure
from large_study import repeated_study
from PIL import Image

from featurex import Study
from featurex.analyses.taxonomy.stability import share_due_to, share_explained
from featurex.analyses.taxonomy.types import find_types
from featurex.faces import AlignedFace, Photo, align
from featurex.faces.frontal import frontal_view
from featurex.faces.recipes import RECIPES, describe_parts, tone_and_exposure
from featurex.landmarks import find_face
from featurex.pose import standardise


def memory(recipe: str = "frontal", faces: int = 20_000) -> list[dict[str, Any]]:
    """The demo cohort, repeated with its landmarks shaken, stands in for a large extraction."""
    with TemporaryDirectory() as scratch:
        study = repeated_study(Path(scratch), faces)
        usage = measure([*FEATUREX, "taxonomy", study, "--recipe", recipe])
        coded = len(pd.read_csv(study / "taxonomy/faces.csv"))
    return [{"faces": coded, "recipe": recipe, **vars(usage)}]


def aligned(folder: Path, detector: str) -> list[AlignedFace]:
    photos = (Photo.from_bytes(path.read_bytes()) for path in sorted(folder.glob("*.jpg")))
    return [align(photo, (found := find_face(photo, detector)).landmarks, found.scheme) for photo in photos]


def relit(faces: list[AlignedFace]) -> list[AlignedFace]:
    """Each with its own exposure (SD 15%) and side light (SD 20% on either cheek)."""
    rng, across = np.random.default_rng(0), np.tanh(np.linspace(-2.7, 2.7, faces[0].pixels.shape[1]))[:, None]
    lights = [np.exp(rng.normal(-0.1, 0.15) + rng.normal(0, 0.2) * across) for _ in faces]
    return [
        replace(face, pixels=(face.pixels * light).clip(0, 255).astype(np.uint8))
        for face, light in zip(faces, lights, strict=True)
    ]


def eye_agreement() -> list[dict[str, Any]]:
    neutral = aligned(LONDON / "neutral", "refined")
    sets = {
        "neutral": neutral,
        "neutral, relit": relit(neutral),
        "neutral, mediapipe": aligned(LONDON / "neutral", "mediapipe"),
        "smiling": aligned(LONDON / "smiling", "refined"),
        "demo cohort": aligned(ROOT / "sample_images", "refined"),
    }
    table = []
    for name, faces in sets.items():
        tones = np.array([tone_and_exposure(face)[0] for face in faces])
        views = [frontal_view(face, (found := standardise(face)).landmarks, found.yaw) for face in faces]
        for recipe in RECIPES:
            shown, top_up = views if recipe == "frontal" else faces, recipe in ("frontal", "steady")
            eyes = np.array([describe_parts(face, ["eye"], recipe)["eye"] for face in shown])
            runs = [find_types(eyes, 12, seed, top_up=top_up).placement for seed in range(10)]
            table.append(
                {
                    "photos": name,
                    "recipe": recipe,
                    "eyes agree": np.mean([run.labels[:, 0] == run.labels[:, 1] for run in runs]),
                    "largest type": max(np.bincount(run.labels.ravel()).max() for run in runs)
                    / 2
                    / len(faces),
                    "due to tone": np.mean([share_due_to(tones, run.scores, run.labels) for run in runs]),
                    "tone predicted": np.mean([share_explained(tones, run.face_labels) for run in runs]),
                }
            )
    return table


def repeatability() -> list[dict[str, Any]]:
    """Whole codes through the portable file, after a rescaling, a 5° turn and JPEG quality 70."""
    table, rng = [], np.random.default_rng(0)
    sets = (
        (LONDON / "neutral", "refined", (0.5, 0.9)),
        (LONDON / "neutral", "mediapipe", (0.5, 0.9)),
        (LONDON / "smiling", "refined", (0.5, 0.9)),
        (ROOT / "sample_images", "refined", (0.8, 1.3)),
    )
    for photos, detector, scales in sets:
        with TemporaryDirectory() as scratch:
            study, changed = Study(Path(scratch, "study"), progress=False), Path(scratch, "changed")
            changed.mkdir()
            for path in sorted(photos.glob("*.jpg")):
                image, scale = Image.open(path), rng.uniform(*scales)
                image = image.resize([round(side * scale) for side in image.size])
                image.rotate(rng.choice([-5, 5]), Image.Resampling.BICUBIC).save(
                    changed / path.name, quality=70
                )
            codes = study.run(photos, detector=detector)["taxonomy"].faces.set_index("id").code
            file = Study(shutil.copy(study.path / "taxonomy/taxonomy.npz", scratch), progress=False)
            own, again = (file.assign(each).set_index("id").loc[codes.index] for each in (photos, changed))
        table.append(
            {
                "photos": photos.name,
                "detector": detector,
                "own code": (own.code == codes).mean(),
                "changed: same code": (again.code == codes).mean(),
                **{f"same {part}": (again[part] == own[part]).mean() for part in ("mouth", "nose", "eye")},
                "parts far": again.filter(regex="_far$").to_numpy(float).mean(),
            }
        )
    return table


if __name__ == "__main__":
    job, *options = sys.argv[1:] or ["accuracy"]
    for run in {"memory": [memory], "accuracy": [eye_agreement, repeatability]}[job]:
        print(pd.DataFrame(run(*options)).to_string(index=False, float_format="{:.3f}".format), end="\n\n")
