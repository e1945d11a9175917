"""Whether the standardised shape recovers a planted difference, and whether its angles are the true ones.

python -m benchmarks.pose_planted DLIB_MODEL
"""

import sys
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd

from benchmarks.common import DATA, LONDON
from benchmarks.pose import WAYS, HeldOut, aligned
from featurex.faces import Photo, align
from featurex.formats.meshes import read_mesh
from featurex.landmarks import find_face
from featurex.pose import standardise
from featurex.scans.guides import face_rotation
from featurex.scans.render import Camera, render, turn
from featurex.schemes import FRL
from models.pose_examples import examples
from models.posed_views import Relief

# Each change pulls at named points: to the outside and down, in pixels at a pupil distance of 100, and how far
# around them.
CHANGES = {
    "wider jaw": (["right_jaw", "left_jaw"], (4, 0), 40),
    "longer chin": (["chin"], (0, 6), 40),
    "longer nose": (["subnasale"], (0, 3), 18),
    "wider mouth": (["right_mouth_corner", "left_mouth_corner"], (3, 0), 18),
}
SPLITS = 200


def shifts(places: np.ndarray, landmarks: np.ndarray, change: str) -> np.ndarray:
    """Give the (..., 2) planted movement at some places in a face's picture."""
    names, (outward, down), reach = CHANGES[change]
    total = np.zeros(places.shape, np.float32)
    for name, centre in zip(names, FRL.points(landmarks, names), strict=True):
        pull = np.exp(-((places - centre) ** 2).sum(axis=-1, keepdims=True) / (2 * reach**2))
        total += pull * [-outward if name.startswith("right") else outward, down]
    return total


def planted(study: HeldOut) -> pd.DataFrame:
    """Change each of London's sitters, photograph them with and without the change, and compare two halves."""
    rng, views, truths = np.random.default_rng(1), {}, {}
    for path in sorted((LONDON / "neutral").glob("*.jpg")):
        relief, person = Relief.of(Photo.of(path)), path.name[:3]
        landmarks = find_face(relief.pixels).landmarks
        grid = np.dstack(np.meshgrid(*map(np.arange, relief.pixels.shape[1::-1]))).astype(np.float32)
        pose = rng.uniform(-30, 30), rng.uniform(-15, 12)
        for change in (None, *CHANGES):
            pixels, moved = relief.pixels, landmarks
            if change:
                pixels = cv2.remap(pixels, grid - shifts(grid, landmarks, change), None, cv2.INTER_CUBIC)
                moved = landmarks + shifts(landmarks, landmarks, change)
            posed = replace(relief, pixels=pixels).view(*pose)
            truths[change, person] = moved
            views["frontal", change, person], views["posed", change, person] = (
                study.example(person, each) for each in (pixels, posed)
            )
    people = sorted({person for *_, person in views} - {key[2] for key, view in views.items() if not view})
    rows = {}
    for change in CHANGES:
        truth = np.array([truths[each, person] for each in (None, change) for person in people])
        for photos in ("frontal", "posed"):
            for way in WAYS:
                found = study.points(
                    [views[photos, each, person] for each in (None, change) for person in people], way
                )
                shapes = aligned(np.concatenate([truth, found])).reshape(4, len(people), -1)
                rows[change, photos, way] = _recovery(*shapes[2:], (shapes[1] - shapes[0]).mean(axis=0), rng)
    table = pd.DataFrame(rows).T
    return pd.concat([table, pd.concat({"mean": table.groupby(level=[1, 2]).mean()})])


def _recovery(
    plain: np.ndarray, changed: np.ndarray, truth: np.ndarray, rng: np.random.Generator
) -> dict[str, float]:
    """Give the share of the change's size that is found, its Cohen's d, and how well two groups show its pattern."""
    unit = truth / np.linalg.norm(truth)
    shift = (changed - plain).mean(axis=0) @ unit
    cosines = []
    for _ in range(SPLITS):
        first = rng.permutation(len(plain)) < len(plain) / 2
        difference = changed[first].mean(axis=0) - plain[~first].mean(axis=0)
        cosines.append(difference @ unit / np.linalg.norm(difference))
    return {
        "size": shift / np.linalg.norm(truth),
        "d": shift / (plain @ unit).std(ddof=1),
        "pattern": np.mean(cosines),
    }


def known_angles() -> pd.DataFrame:
    """Render a real textured scan at known angles. Its own level pose is taken from the frontal view."""
    mesh = read_mesh(DATA / "menpo3d_james/james.obj", colours=True)
    upright = mesh.vertices @ face_rotation(mesh.vertices, mesh.triangles)
    rows, shapes = [], {way: [] for way in WAYS}
    for yaw, pitch in [
        (0, 0),
        *((0, each) for each in (-30, -20, -10, 10, 20, 30)),
        *((each, 0) for each in (-45, -30, -15, 15, 30, 45)),
    ]:
        camera = Camera.framing(upright, turn(pitch=-pitch) @ turn(yaw), 600, 0.2)
        pixels = render(upright, mesh.triangles, camera, mesh.colours, 0.2)
        found = find_face(pixels)
        standard = standardise(align(pixels, found.landmarks, found.scheme))
        rows.append((yaw, pitch, standard.yaw, standard.pitch))
        shapes[WAYS[0]].append(found.landmarks)
        shapes[WAYS[1]].append(standard.landmarks)
    table = pd.DataFrame(rows, columns=["true yaw", "true pitch", "yaw", "pitch"])
    table -= table.iloc[0]
    for way, points in shapes.items():
        each = aligned(np.array(points), symmetric=True)
        table[f"100 × distance, {way}"] = 100 * np.linalg.norm(each - each[0], axis=1)
    return table


if __name__ == "__main__":
    print(known_angles().round(1).to_string(index=False))
    print(planted(HeldOut(list(examples(DATA, sys.argv[1])), sys.argv[1])).round(2).to_string())
