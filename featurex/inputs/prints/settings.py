"""Declare the settings of `fingerprints`."""

from pathlib import Path

from featurex.inputs.subjects.settings import Linking
from featurex.settings import REQUIRED, Option, paths


class FingerprintSettings(Linking):
    prints: Option[tuple[Path, ...]] = paths(
        REQUIRED, "A folder of images, one fingerprint in each.", argument=True, repeated=True
    )
