"""Folds, accuracy, speed and memory of the smooth warp and the averages, on the London photos.

python benchmarks/warps.py [folds] [speed] [memory]
"""

import sys
import time
from functools import cache
from itertools import cycle, islice, product

import cv2
import numpy as np
import pandas as pd
from common import LONDON, allocated
from scipy.ndimage import map_coordinates
from scipy.spatial import Delaunay
from skimage.transform import PiecewiseAffineTransform, warp

from featurex.faces import Photo, levelled
from featurex.formats.photos import decode
from featurex.landmarks import find_face
from featurex.pictures.average import average
from featurex.pictures.flow import flow
from featurex.pictures.portrait import Portrait
from featurex.pictures.transforming import SLACK, Change, transformed
from featurex.schemes import FRL

SETS = {"London": LONDON / "neutral", "Canada": LONDON.parent / "canada/photos"}
UNIT, ORIGIN, SIZE = 200, [400, 500], (800, 1000)


def photos(name):
    return sorted(SETS[name].glob("*.jpg"))


@cache
def points(path, by="templates"):
    if by == "templates":
        return np.loadtxt(path.with_suffix(".tem"), skiprows=1, max_rows=189)
    return find_face(Photo.from_bytes(path.read_bytes())).landmarks


def portrait(path, by="templates"):
    return Portrait(decode(path.read_bytes()), points(path, by), FRL)


def shapes(paths, by="templates"):
    return levelled(np.array([points(path, by) for path in paths]), FRL) * UNIT + ORIGIN


def males(name):
    table = pd.read_csv(SETS[name].parent / "subjects.csv", dtype=str, index_col="id")
    return np.array([table.gender[path.stem.split("_")[0]] == "male" for path in photos(name)])


def sex_difference(name, by="templates"):
    each, male = shapes(photos(name), by), males(name)
    return each[male].mean(axis=0) - each[~male].mean(axis=0)


def judged(source, target, slack):
    """The least Jacobian at any pixel, and the face points' mean miss in % of pupil distance."""
    edges = np.array([each for each in product(range(9), repeat=2) if {0, 8} & set(each)]) / 8 * SIZE
    x, y = cv2.split(flow(source, target, FRL, SIZE, slack, edges).places())
    (x_across, y_across), (x_down, y_down) = (
        [each[1:, 1:] - each[before] for each in (x, y)] for before in (np.s_[1:, :-1], np.s_[:-1, 1:])
    )
    landed = np.transpose([map_coordinates(each, target.T[::-1], order=1) for each in (x, y)])
    misses = np.linalg.norm(landed - source, axis=1)[FRL.on_face]
    return (x_across * y_down - y_across * x_down).min(), 100 * misses.mean() / UNIT


def folds():
    for by in ("templates", "detector"):
        everyone, rng = shapes(photos("London") + photos("Canada"), by), np.random.default_rng(0)
        jobs = {
            "sex transforms": [
                (shape, shape + amount * moves, SLACK)
                for name, moves in ((name, sex_difference(name, by)) for name in SETS)
                for shape, amount in product(shapes(photos(name), by), (-1, -0.5, 0.5, 1))
            ],
            "whole morphs": [(*rng.choice(everyone, 2, replace=False), 1) for _ in range(200)],
        }
        for job, warps in jobs.items():
            areas, misses = np.transpose([judged(*each) for each in warps])
            print(
                f"{len(warps)} {job}, {by}: {(areas <= 0).sum()} fold, least Jacobian {areas.min():.2f}, "
                f"miss {misses.mean():.2f}% (worst face {misses.max():.2f}%)"
            )


def framed(shape):
    return np.vstack([shape, [each for each in product((0, 675, 1349), repeat=2) if each != (675, 675)]])


def by_scikit_image(face, target, order):
    mapping = PiecewiseAffineTransform.from_estimate(framed(target), framed(face.points))
    return warp(face.pixels, mapping, order=order)


def by_triangles(face, target, interpolation):
    """Each triangle is warped within its own box, and copied through its mask, in 8 bits."""
    source, target = (framed(each).astype(np.float32) for each in (face.points, target))
    result = np.zeros_like(face.pixels)
    for corners in Delaunay(target).simplices:
        left, top, width, height = cv2.boundingRect(target[corners])
        local = target[corners] - np.float32([left, top])
        matrix = cv2.getAffineTransform(local, source[corners])
        part = cv2.warpAffine(
            face.pixels, matrix, (width, height), flags=interpolation | cv2.WARP_INVERSE_MAP
        )
        mask = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), np.rint(local).astype(np.int32), 1)
        cv2.copyTo(part, mask, result[top : top + height, left : left + width])
    return result


def speed():
    faces, change = (
        [portrait(path) for path in photos("London")[:10]],
        Change(sex_difference("London") / UNIT),
    )

    def milliseconds(function, count=10):
        start = time.process_time()
        for face in faces[:count]:
            function(face, change.target(face.points, FRL, 0.5))
        return 1000 * (time.process_time() - start) / count

    ours = min(
        milliseconds(lambda face, _: transformed(face, np.eye(2, 3), face.size, change, 0.5, 0))
        for _ in range(3)
    )
    print(f"A 1350 px transform, bicubic: {ours:.0f} ms")
    peers = {
        "scikit-image, bicubic": milliseconds(lambda *each: by_scikit_image(*each, 3), 2),
        "scikit-image, bilinear": milliseconds(lambda *each: by_scikit_image(*each, 1), 2),
        "OpenCV triangles, bicubic": milliseconds(lambda *each: by_triangles(*each, cv2.INTER_CUBIC)),
        "OpenCV triangles, bilinear": milliseconds(lambda *each: by_triangles(*each, cv2.INTER_LINEAR)),
    }
    for peer, taken in peers.items():
        print(f"  {peer}: {taken:.0f} ms, {taken / ours:.1f} times as long")


def memory():
    paths = photos("London")
    for count in (10, 1000):
        faces = map(portrait, islice(cycle(paths), count))
        peak = allocated(average, faces, [1] * count, shapes(paths).mean(axis=0), FRL, SIZE)
        print(f"An average of {count} photos: {peak:.0f} MB of arrays")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for check in (folds, speed, memory):
        if check.__name__ in sys.argv or len(sys.argv) == 1:
            check()
