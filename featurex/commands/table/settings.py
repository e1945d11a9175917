"""The settings of `table`."""

from dataclasses import KW_ONLY
from pathlib import Path

from featurex.analyses.settings import condition, deep_model_folder, photographed_shape, shape_source
from featurex.inputs.subjects.settings import Linking
from featurex.settings import Names, Option, choice, names, output_file


class TableSettings(Linking):
    output: Option[Path | None] = output_file("The .csv, .xlsx or .npz file to write.", "FILE")
    _: KW_ONLY
    per: Option[str] = choice(
        "subject",
        "Write a row for each subject, or for each photo (or scan, or imported shape).",
        ("subject", "photo"),
    )
    features: Option[Names] = names(
        (),
        "Descriptors to add: any of structural, hog, lbp, gabor, gist, sift and fingerprint, or all for all "
        "seven. You can also add deep and deep_face.",
        lambda spellings: dict.fromkeys(map(str.lower, spellings)),
    )
    deep_model: Option[Path | None] = deep_model_folder()
    where: Option[str | None] = condition()
    source: Option[str | None] = shape_source()
    as_photographed: Option[bool] = photographed_shape()
