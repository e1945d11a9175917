"""The pose and smile of a face in a photo, and its shape without them."""

from featurex.pose.head import Head
from featurex.pose.standard import StandardFace, standardise

__all__ = ["Head", "StandardFace", "standardise"]
