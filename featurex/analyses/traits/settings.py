"""The settings of `traits`."""

from dataclasses import KW_ONLY
from pathlib import Path
from typing import Any

from featurex.analyses.settings import (
    AnalysisSettings,
    covariate_columns,
    deep_model_folder,
    family_column,
    group_columns,
    photographed_shape,
    random_seed,
    shape_source,
    studied_circumstances,
)
from featurex.settings import REQUIRED, Names, Option, integer, names


def is_file_name(name: str) -> bool:
    return name.lower().endswith((".npz", ".csv", ".tsv", ".txt", ".xlsx"))


def _with_whole_paths(names: list[str]) -> list[str]:
    return [str(Path(name).expanduser().resolve()) if is_file_name(name) else name for name in names]


def trait_columns(default: Any) -> Option[Names]:
    return names(
        default,
        "Columns, with commas between. iq:75 cuts at 75, a bare column at its median; 16pf is all 20 factors.",
    )


class BankSettings(AnalysisSettings, kw_only=True):
    """The settings that `traits` and `run` share."""

    features: Option[Names] = names(
        (),
        "Any of structural, appearance, all, deep, deep_face, cropped, hog, lbp, gabor, gist, sift, sift_landmarks, "
        "fused, shape and fingerprint; variables, which form one set; or a CSV or .npz file of your own, with ids.",
        _with_whole_paths,
        otherwise="structural,appearance,all",
    )
    deep_model: Option[Path | None] = deep_model_folder()
    group: Option[Names] = group_columns()
    covariates: Option[Names] = covariate_columns()
    studied: Option[Names] = studied_circumstances()
    family: Option[str | None] = family_column()
    repeats: Option[int | None] = integer(
        None,
        "Repeats of the 10-fold cross-validation.",
        (1, 200),
        otherwise="30, and fewer past 200 in a group",
    )
    permutations: Option[int | None] = integer(
        None, "Permutations for each test. 0 skips the verdicts.", (0, 10**6), otherwise="9999 or more"
    )
    seed: Option[int] = random_seed()
    as_photographed: Option[bool] = photographed_shape()


class TraitSettings(BankSettings):
    traits: Option[Names] = trait_columns(REQUIRED)
    _: KW_ONLY
    source: Option[str | None] = shape_source()
