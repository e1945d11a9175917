"""The preparation of face images: alignment, crops, masks, warps, parts and pyramids."""

from featurex.faces.alignment import AlignedFace, align, levelled
from featurex.faces.crops import VARIANTS, crop, pyramid
from featurex.faces.parts import PARTS, PIECES, cut_part
from featurex.faces.photo import Photo
from featurex.faces.warp import Warp

__all__ = [
    "PARTS",
    "PIECES",
    "VARIANTS",
    "AlignedFace",
    "Photo",
    "Warp",
    "align",
    "crop",
    "cut_part",
    "levelled",
    "pyramid",
]
