"""Train the networks that find covered parts, spectacles and closed eyes.

python -m models.occlusion.train PORTRAITS LONDON_VIEWS WORK
python -m models.occlusion.train PORTRAITS LONDON_VIEWS WORK --test sunglasses mask hand

The drawn examples are kept in the folder WORK. Empty it after a change to the drawing or to `appearance`.
"""

import argparse
import warnings
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from featurex.formats.photos import decode, encode
from featurex.landmarks.appearance import appearance
from featurex.landmarks.occlusion import QUESTIONS, WEIGHTS, log_odds, of_face
from models.occlusion.examples import COVERS, Sitter, example

BATCHES, BATCH_SIZE = 4, 4000
# The shares of the examples that come from the portraits, London's front views and its turned ones.
_SHARES = (0.6, 0.18, 0.22)
_HIDDEN_UNITS, _PENALTY, _EPOCHS = 48, 0.5, 6
_PARTS = ("eye", "both_eyes", "nose", "mouth", "chin")

# For each example: its `person`, its `cover`, two rows for each patch, and two answers for each question.
Examples = dict[str, np.ndarray]


@cache
def sitters(portraits: Path, views: Path) -> list[list[Sitter]]:
    """Read the portraits, London's front views and its turned ones."""
    paths = portraits.glob("*.jpg"), views.glob("*_front/*.jpg"), views.glob("*_3quarter/*.jpg")
    return [[Sitter.of(path) for path in sorted(each)] for each in paths]


def draw_batch(sets: list[list[Sitter]], seed: int, size: int = BATCH_SIZE) -> Examples:
    rng, rows = np.random.default_rng(seed), []
    scenes = [scene for sitter in sets[0] for scene in sitter.scenes]
    for _ in range(size):
        chosen = sets[rng.choice(len(sets), p=_SHARES)]
        sitter = chosen[rng.integers(len(chosen))]
        drawn = example(sitter, scenes, rng)
        # The check sees a face as the study stores it.
        stored = replace(drawn.face, pixels=decode(encode(drawn.face.pixels, ".jpg")))
        rows.append(
            {"person": sitter.name.partition("_")[0], "cover": drawn.cover}
            | {f"patch.{name}": row.astype(np.float16) for name, row in appearance(stored).items()}
            | answers(drawn.truth)
        )
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def answers(truth: dict[str, float]) -> dict[str, np.ndarray]:
    """Give each question's answer for a face and for its mirror image."""
    right, left = truth["right_eye"], truth["left_eye"]
    whole = truth | {"both_eyes": right if right == left else np.nan}
    return {
        name: np.array([right, left] if name == "eye" else [whole[name]] * 2, float) for name in QUESTIONS
    }


def fit(examples: Examples, chosen: np.ndarray) -> dict[str, np.ndarray]:
    """Train each question's network on the chosen examples."""
    weights: dict[str, np.ndarray] = {}
    for name, question in QUESTIONS.items():
        known = chosen[:, None] & ~np.isnan(examples[name])
        rows = examples[f"patch.{question.patch}"][known].astype(np.float32)
        mean, spread = rows.mean(axis=0), rows.std(axis=0) + np.float32(0.01)
        rows -= mean
        rows /= spread
        network = MLPClassifier((_HIDDEN_UNITS,), alpha=_PENALTY, batch_size=256, random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.set_params(max_iter=_EPOCHS, warm_start=True).fit(rows, examples[name][known])
            # Smaller steps at the end settle the weights, which otherwise depend on the last few batches.
            network.set_params(max_iter=2, learning_rate_init=1e-4).fit(rows, examples[name][known])
        (first, second), (offsets, offset) = network.coefs_, network.intercepts_
        arrays = {"mean": mean, "spread": spread, "first": first, "offsets": offsets}
        arrays |= {"second": second[:, 0], "offset": offset[0]}
        weights |= {f"{name}.{key}": np.asarray(array, np.float16) for key, array in arrays.items()}
    return weights


def test(examples: Examples, kind: str) -> None:
    """Train without a kind of cover and a quarter of the people, and print how those people then fare."""
    held_out = np.array([zlib.crc32(person.encode()) % 4 == 0 for person in examples["person"]])
    weights = fit(examples, ~held_out & (examples["cover"] != kind))
    is_covered, is_clear, left_out = np.zeros_like(held_out), held_out.copy(), np.zeros_like(held_out)
    for name in _PARTS:
        rows = examples[f"patch.{QUESTIONS[name].patch}"][held_out].astype(np.float32)
        left_out[held_out] |= of_face(name, log_odds(weights, name, rows)) > QUESTIONS[name].least_odds
        is_covered |= held_out & (examples[name] == 1).any(axis=1)
        is_clear &= (examples[name] == 0).all(axis=1)
    groups = {cover: is_covered & (examples["cover"] == cover) for cover in COVERS}
    print(f"Left out, after training without the kind {kind!r}:")
    for name, group in (groups | {"no cover": is_clear & (examples["cover"] == "")}).items():
        print(f"  {name}: {left_out[group].sum()} of {group.sum()} ({left_out[group].mean():.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("portraits", "views", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--test", nargs="+", choices=[*COVERS, "none"], help="kinds of cover to hold out")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    paths = [arguments.work / f"batch-{seed}.npz" for seed in range(BATCHES)]
    for seed, path in enumerate(paths):
        if not path.exists():
            np.savez(
                path, allow_pickle=False, **draw_batch(sitters(arguments.portraits, arguments.views), seed)
            )
    batches = [np.load(path) for path in paths]
    examples = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    for kind in arguments.test or ():
        test(examples, kind)
    if not arguments.test:
        np.savez(WEIGHTS, allow_pickle=False, **fit(examples, np.ones(len(examples["cover"]), bool)))


if __name__ == "__main__":
    main()
