"""Each descriptor beside its nearest library counterpart, on one thread."""

import timeit
from collections.abc import Iterator
from functools import partial

import cv2
from common import Comparison, allocated
from descriptor_peers import PEERS
from skimage import data

from featurex.descriptors import TEXTURES

LIBRARIES = {"hog": "scikit-image", "lbp": "scikit-image", "sift": "OpenCV, whose call it is"}


def compare() -> Iterator[Comparison]:
    cv2.setNumThreads(1)
    for name, ours in TEXTURES.items():
        for size in (128,) if name in ("gist", "sift") else (128, 256):
            image = cv2.resize(data.camera(), (size, size), interpolation=cv2.INTER_AREA)
            mine, theirs = (
                min(timeit.repeat(partial(each, image), number=5, repeat=7)) / 5
                for each in (ours, PEERS[name])
            )
            peer, target = LIBRARIES.get(name, "OpenCV"), None if name == "sift" else 2
            yield Comparison(f"`{name}`, {size} px", mine, allocated(ours, image), peer, theirs, target)
