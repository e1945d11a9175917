"""The settings of the commands that have no folder of their own."""

from dataclasses import KW_ONLY
from pathlib import Path

from featurex.analyses.settings import shape_source
from featurex.analyses.taxonomy.settings import TaxonomySettings
from featurex.analyses.traits.settings import BankSettings, trait_columns
from featurex.errors import InputError
from featurex.inputs.photos.settings import ExtractSettings
from featurex.settings import REQUIRED, Names, Option, Settings, choice, names, output_file, paths, switch


class RunSettings(BankSettings, TaxonomySettings, ExtractSettings):
    _: KW_ONLY
    traits: Option[Names] = trait_columns(())


class ExcludeSettings(Settings):
    ids: Option[Names] = names(REQUIRED, "Ids, as in photos.csv, or subjects.", argument=True, repeated=True)
    undo: Option[bool] = switch(False, "Let them in again.")
    _: KW_ONLY
    subject: Option[bool] = switch(False, "Take each name as a subject, even if an input has it as its id.")
    erase: Option[bool] = switch(
        False,
        "For a withdrawn consent: also remove every picture, array and row of their subjects from the study.",
    )

    def __post_init__(self) -> None:
        if self.erase and self.undo:
            raise InputError("Give `erase` or `undo`, not both.")


class AcceptSettings(Settings):
    ids: Option[Names] = names(REQUIRED, "Ids, as in photos.csv, or subjects.", argument=True, repeated=True)
    undo: Option[bool] = switch(False, "Bring their flags back.")


class ForgetSettings(Settings):
    items: Option[tuple[Path, ...]] = paths(
        REQUIRED, "Sources, tables or results, as `featurex status` lists them.", argument=True, repeated=True
    )


def _with_hidden() -> Option[bool]:
    return switch(
        False, "Also give faces with a hidden or cut-off part, or with points that do not fit the photo."
    )


class LandmarkSettings(Settings):
    source: Option[str | None] = shape_source()
    _: KW_ONLY
    with_hidden: Option[bool] = _with_hidden()


class ExportSettings(Settings):
    path: Option[Path] = output_file("The folder or file to write.", "PATH", REQUIRED)
    format: Option[str] = choice(
        REQUIRED,
        "tem, pts, obj, ply, or Slicer's fcsv or mrk.json (a folder); tps, csv or npz (one file).",
        ("tem", "pts", "obj", "ply", "fcsv", "mrk.json", "tps", "csv", "npz"),
    )
    source: Option[str | None] = shape_source()
    _: KW_ONLY
    with_hidden: Option[bool] = _with_hidden()
    points: Option[str] = choice(
        "all", "all, or named: only the anatomical points, by name.", ("all", "named")
    )
