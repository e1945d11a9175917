"""The settings of `taxonomy`, and of the commands that apply one."""

from dataclasses import KW_ONLY
from pathlib import Path

from featurex.analyses.settings import AnalysisSettings, group_columns, random_seed, run_name
from featurex.inputs.photos.settings import photo_files
from featurex.inputs.subjects.settings import Linking
from featurex.settings import (
    REQUIRED,
    Names,
    Option,
    Settings,
    choice,
    integer,
    names,
    output_file,
    path,
    switch,
    text,
)


def _part_names(spellings: list[str]) -> list[str]:
    from featurex.faces.parts import part_names

    return part_names(spellings)


def taxonomy_name() -> Option[str | None]:
    return run_name("The taxonomy's label, if it was given one.")


class TaxonomySettings(AnalysisSettings, kw_only=True):
    group: Option[Names] = group_columns()
    k: Option[int | None] = integer(None, "Fix the number of clusters.", (2, 99), otherwise="by Dunn's index")
    parts: Option[Names] = names(
        ("mouth", "nose", "eye"), "Any of eye, nose, mouth, eyebrow and chin, or all.", _part_names
    )
    recipe: Option[str] = choice(
        "frontal",
        "frontal takes pose and light out of parts; steady only the studio's light; even only smooth light and "
        "gaze; paper leaves all in.",
        ("frontal", "steady", "even", "paper"),
    )
    seed: Option[int] = random_seed()


class AssignSettings(Linking):
    photos: Option[tuple[Path, ...]] = photo_files()
    output: Option[Path | None] = output_file("The CSV file to write.", "TABLE")
    _: KW_ONLY
    group: Option[Names] = names(
        (),
        "The columns of `subjects` that tell each new face's group.",
        metavar="COLUMNS",
        otherwise="the study's",
    )
    calibrate: Option[bool] = switch(
        False, "Remove the mean difference between these faces and the taxonomy's own."
    )
    landmarks: Option[Path | None] = path(None, "Use these landmark files, named like the photos.")
    dlib_model: Option[Path | None] = path(None, "The 68-point model, for a taxonomy of dlib's points.")
    name: Option[str | None] = taxonomy_name()


class CompositeSettings(Settings):
    code: Option[str] = text(REQUIRED, "A face code, such as W-M01N01E01.", argument=True)
    output: Option[Path | None] = output_file("The PNG file to write.", "IMAGE")
    _: KW_ONLY
    name: Option[str | None] = taxonomy_name()
