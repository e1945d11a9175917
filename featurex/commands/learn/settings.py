"""The settings of `learn`."""

from dataclasses import KW_ONLY
from pathlib import Path

from featurex.settings import REQUIRED, Option, Settings, output_file, path, paths


class LearnSettings(Settings):
    examples: Option[tuple[Path, ...]] = paths(
        REQUIRED,
        "A folder of photos, some photos, or a study whose faces were corrected or accepted.",
        argument=True,
        repeated=True,
    )
    _: KW_ONLY
    landmarks: Option[Path | None] = path(
        None, "The landmark files of the photos. Each file has the name of its photo."
    )
    output: Option[Path | None] = output_file("The .npz file to write.", "MODEL.npz")
