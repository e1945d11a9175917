"""The settings of the commands that have no folder of their own."""

from dataclasses import KW_ONLY
from pathlib import Path

from featurex.analyses.settings import condition, shape_source
from featurex.analyses.taxonomy.settings import TaxonomySettings
from featurex.analyses.traits.settings import BankSettings, trait_columns
from featurex.errors import InputError, listing
from featurex.inputs.photos.settings import ExtractSettings
from featurex.settings import REQUIRED, Names, Option, Settings, choice, names, output_file, paths, switch


class RunSettings(BankSettings, TaxonomySettings, ExtractSettings):
    _: KW_ONLY
    traits: Option[Names] = trait_columns(())


def _check_named(ids: Names, where: str | None) -> None:
    if not (ids or where):
        raise InputError("Give ids as in photos.csv, subjects, or a condition in `where`.")
    if ids and where:
        raise InputError(
            f"Give either names ({listing(ids, 3)}) or `where`, not both. A condition that holds spaces needs "
            "double quotation marks around it."
        )


class ExcludeSettings(Settings):
    ids: Option[Names] = names((), "Ids, as in photos.csv, or subjects.", argument=True, repeated=True)
    undo: Option[bool] = switch(False, "Let them in again.")
    _: KW_ONLY
    where: Option[str | None] = condition("In place of names, a condition that chooses photos or subjects.")
    subject: Option[bool] = switch(False, "Take each name as a subject, even if an input has it as its id.")
    erase: Option[bool] = switch(
        False,
        "For a withdrawn consent: also remove every picture, array and row of their subjects from the study.",
    )

    def __post_init__(self) -> None:
        _check_named(self.ids, self.where)
        if self.erase and self.undo:
            raise InputError("Give `erase` or `undo`, not both.")


class AcceptSettings(Settings):
    ids: Option[Names] = names((), "Ids, as in photos.csv, or subjects.", argument=True, repeated=True)
    undo: Option[bool] = switch(False, "Bring their flags back.")
    _: KW_ONLY
    where: Option[str | None] = condition("In place of names, a condition that chooses photos or subjects.")

    def __post_init__(self) -> None:
        _check_named(self.ids, self.where)


class ForgetSettings(Settings):
    items: Option[tuple[Path, ...]] = paths(
        REQUIRED,
        "Sources, tables, results or missing inputs, as `featurex status` lists them.",
        argument=True,
        repeated=True,
    )
    _: KW_ONLY
    keep: Option[bool] = switch(
        False, "Stop following a source or table, but go on using all that came from it."
    )


def _with_hidden() -> Option[bool]:
    return switch(
        False, "Also give faces with a hidden or cut-off part, or with points that do not fit the photo."
    )


def _standardised() -> Option[bool]:
    return switch(False, "Give the points that each photo's face would have facing the camera, not smiling.")


class LandmarkSettings(Settings):
    source: Option[str | None] = shape_source()
    _: KW_ONLY
    with_hidden: Option[bool] = _with_hidden()
    standardised: Option[bool] = _standardised()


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
    standardised: Option[bool] = _standardised()
