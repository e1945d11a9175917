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
    undo: Option[bool] = switch(
        False, "Undo the exclusion, so that analyses use these inputs or subjects again."
    )
    _: KW_ONLY
    where: Option[str | None] = condition("In place of names, a condition that chooses photos or subjects.")
    subject: Option[bool] = switch(
        False, "Treat each name as a subject, even if an input has the same name as its id."
    )
    erase: Option[bool] = switch(
        False,
        "Use this when a participant withdraws consent. It also removes every picture, array and table row "
        "of the subject from the study.",
    )

    def __post_init__(self) -> None:
        _check_named(self.ids, self.where)
        if self.erase and self.undo:
            raise InputError("Give `erase` or `undo`, not both.")


class AcceptSettings(Settings):
    ids: Option[Names] = names((), "Ids, as in photos.csv, or subjects.", argument=True, repeated=True)
    undo: Option[bool] = switch(False, "Undo the acceptance, so that these inputs are flagged again.")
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
        False, "Stop following a source or table, but keep using the data that came from it."
    )


def _with_hidden() -> Option[bool]:
    return switch(
        False, "Also give faces with a hidden or cut-off part, or with points that do not fit the photo."
    )


def _standardised() -> Option[bool]:
    return switch(
        False, "Give the points that each face would have if it faced the camera and did not smile."
    )


class LandmarkSettings(Settings):
    source: Option[str | None] = shape_source()
    _: KW_ONLY
    with_hidden: Option[bool] = _with_hidden()
    standardised: Option[bool] = _standardised()


class ExportSettings(Settings):
    path: Option[Path] = output_file("The folder or file to write.", "PATH", REQUIRED)
    format: Option[str] = choice(
        REQUIRED,
        "The file format. tps, csv and npz write one file. tem, pts, obj, ply, and Slicer's fcsv and "
        "mrk.json write a folder.",
        ("tem", "pts", "obj", "ply", "fcsv", "mrk.json", "tps", "csv", "npz"),
    )
    source: Option[str | None] = shape_source()
    _: KW_ONLY
    with_hidden: Option[bool] = _with_hidden()
    points: Option[str] = choice(
        "all",
        "Which points to write: all, or named for only the anatomical points with their names.",
        ("all", "named"),
    )
    standardised: Option[bool] = _standardised()
