"""Samples of meshes with planted effects, made from the ICT face model (Li et al. 2020)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from common import ICT, WORK

from featurex.scans.render import turn
from featurex.shape import Procrustes


@dataclass(frozen=True)
class FaceModel:
    """In millimetres. A face is the mean plus standard normal weights times the (40, points, 3) modes."""

    mean: np.ndarray
    modes: np.ndarray
    triangles: np.ndarray

    @classmethod
    def load(cls, points: int = 9409) -> "FaceModel":
        """With the vertices nearest the nose, after dividing the triangles if the model has too few."""
        model = np.load(ICT)
        layers, triangles = (
            10 * np.concatenate([model["mean"][None], model["identity_modes"]]).astype(float),
            model["triangles"],
        )
        if points > layers.shape[1]:
            edges, numbers = np.unique(
                np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0, return_inverse=True
            )
            corners = np.hstack([triangles, layers.shape[1] + numbers.reshape(-1, 3)])
            triangles = corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
            layers = np.concatenate([layers, layers[:, edges].mean(axis=2)], axis=1)
        kept = np.sort(
            np.linalg.norm(layers[0] - layers[0, layers[0, :, 2].argmax()], axis=1).argsort()[:points]
        )
        triangles = kept.searchsorted(triangles[np.isin(triangles, kept).all(axis=1)])
        return cls(layers[0, kept], np.ascontiguousarray(layers[1:, kept]), triangles)

    def faces(self, weights: np.ndarray, rng: np.random.Generator, noise: float = 0.1) -> np.ndarray:
        """Each in a pose of its own. The noise gives the sample full rank, as real ones have."""
        faces = np.tensordot(weights, self.modes, 1)
        for face in faces:
            face += self.mean + rng.normal(0, noise, face.shape)
            face[:] = face @ turn(*rng.uniform(-40, 40, 3)) + rng.normal(0, 50, 3)
        return faces

    def truth(self, mix: np.ndarray, fit: Procrustes) -> np.ndarray:
        """The change of shape that a mix of modes makes, in the pose of an aligned sample."""
        step = 0.01 * np.tensordot(mix, self.modes, 1)
        low, high = fit.align(np.array([self.mean - step, self.mean + step]))
        return high - low


def planted_trait(weights: np.ndarray, r: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Values that correlate with a random mix of the first ten modes, and that mix."""
    mix = random_mix(rng)
    return r * weights @ mix + np.sqrt(1 - r**2) * rng.normal(size=len(weights)), mix


def random_mix(rng: np.random.Generator) -> np.ndarray:
    mix = np.append(rng.normal(size=10), np.zeros(30))
    return mix / np.linalg.norm(mix)


def sexed_sample(
    count: int, rng: np.random.Generator
) -> tuple[np.ndarray, pd.DataFrame, dict[str, np.ndarray]]:
    """Weights, a table, and the mixes that sex (2.5 SD) and height (0.6 SD for 7 cm) each add.

    Men are 13 cm taller.
    """
    male, mixes = np.arange(count) % 2, {"sex": random_mix(rng), "height": random_mix(rng)}
    height = 165 + 13 * male + rng.normal(0, 7, count)
    weights = rng.normal(size=(count, 40)) + np.outer(2.5 * (male - 0.5), mixes["sex"])
    weights += np.outer(0.6 * (height - 171.5) / 7, mixes["height"])
    table = {"sex": np.where(male, "male", "female"), "height": height, "age": rng.integers(18, 41, count)}
    return weights, pd.DataFrame(table), mixes


def saved(name: str, faces: np.ndarray, model: FaceModel, table: pd.DataFrame) -> tuple[Path, Path]:
    """The files that `featurex import` takes."""
    WORK.mkdir(exist_ok=True)
    ids = [f"s{number:04}" for number in range(len(faces))]
    np.savez(WORK / f"{name}.npz", points=faces, triangles=model.triangles, ids=ids)
    table.assign(id=ids).to_csv(WORK / f"{name}.csv", index=False)
    return WORK / f"{name}.npz", WORK / f"{name}.csv"
