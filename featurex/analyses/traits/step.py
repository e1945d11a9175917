"""`featurex traits`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from featurex.analyses import standardising
from featurex.analyses.analysis import Output
from featurex.analyses.anatomy import LARGEST_GROUP
from featurex.analyses.circumstances import read_circumstances, to_be_checked
from featurex.analyses.context import Context
from featurex.analyses.relatives import find_families
from featurex.analyses.selection import asked_traits, complete_subjects, no_trait_error
from featurex.analyses.targets import Trait
from featurex.analyses.traits.features import FeatureSet, feature_definitions, feature_names, feature_sets
from featurex.analyses.traits.manuscript import (
    best_dimensions,
    dimension_tables,
    page_wide,
    paper_tables,
    summary_tables,
)
from featurex.analyses.traits.own_features import OwnFeatures, own_features
from featurex.analyses.traits.section import traits_section
from featurex.analyses.traits.settings import TraitSettings
from featurex.analyses.traits.tables import Group, trait_study
from featurex.colour.skin import COLOURS
from featurex.descriptors import describe, sift_at
from featurex.errors import InputError, listing
from featurex.faces import VARIANTS, pyramid
from featurex.formats.tables import fold
from featurex.formats.tables.publish import latex, workbook
from featurex.inputs.photos.deep import store_deep_features
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.sample import Sample
from featurex.report.groups import tagged
from featurex.stats.formula import parse_covariate

log = logging.getLogger("featurex")
_DEFAULTS = {
    "photos": ["structural", "appearance", "all"],
    "shapes": ["shape", "all"],
    "prints": ["fingerprint"],
}
_ONLY_SHAPE = "Of the features, only the Procrustes coordinates were corrected for pose and smile."
_FAMILIES = (
    "Folds, tuning and bootstrap samples took families whole. Permutations exchanged whole families of one "
    "size, and subjects within a family."
)


def run(context: Context, settings: TraitSettings) -> Output:
    main = _main_inputs(context, settings.source)
    names = feature_names(settings.features) if settings.features else _DEFAULTS[main]
    definitions = feature_definitions(names, main)
    # With no built-in set, the subjects are those whom the default one would take.
    needs = dict.fromkeys([each.inputs for each in definitions.values()] or [main])
    samples = {need: context.shapes() if need == "shapes" else context.sample(need) for need in needs}
    # Unless the user names the features, the verdicts see the photos' dense shape too.
    extra_shape = not settings.features and "photos" in samples
    dense = samples.get("shapes")
    if "all" in names and main == "photos":
        dense = samples["photos"] if settings.as_photographed else samples["photos"].standardised
        samples["photos"] = dense
    everybody = sorted({subject for sample in samples.values() for subject in sample.subjects})
    brought = own_features(context, settings.features, everybody)
    demands = {f"no value in the features {each.name}": set(each.owners) for each in brought}
    subjects = complete_subjects(context, list(samples.values()), settings.covariates, demands)
    wanted = asked_traits(context, subjects, settings.traits, settings.covariates)
    _check_apart(brought, wanted, settings.covariates)
    of_faces = [*(each.inputs != "prints" for each in definitions.values()), *(f.of_faces for f in brought)]
    if not any(of_faces):
        wanted = [replace(trait, from_shape=False) for trait in wanted]
    circumstances = read_circumstances(context, subjects, settings.studied)
    wanted = to_be_checked(wanted, circumstances)
    design = context.covariates(subjects, settings.covariates)
    families = find_families(context, subjects, settings.family)
    if photos := samples.get("photos"):
        ids = photos.of(subjects).ids
        store_deep_features(context.folder, ids, names, settings.deep_model, context.workers)

    places, groups = {subject: place for place, subject in enumerate(subjects)}, {}
    for label, members in context.groups(subjects, settings.group).items():
        rows = np.array([places[subject] for subject in members])
        related = families.of(members)
        own = [trait.take(rows, related) for trait in wanted]
        removed = np.linalg.matrix_rank(design[rows] - design[rows].mean(axis=0)) if design.size else 0
        if removed > len(rows) / 3:
            fault = f"The covariates take {removed} columns, which is too many for {len(rows)} subjects."
            own = [replace(trait, fault=trait.problem() or fault) for trait in own]
        _announce(context, label, members, own)
        sets = {
            each.name: each
            for need, sample in samples.items()
            for each in _build([n for n in names if definitions[n].inputs == need], need, sample, members)
        }
        shape = _build(["shape"], "shapes", dense, members)[0] if extra_shape and dense else sets.get("shape")
        features = [*(sets[name] for name in names), *(each.feature_set(members) for each in brought)]
        groups[label] = Group(members, own, features, design[rows], shape, related)
    if all(trait.problem() for each in groups.values() for trait in each.traits):
        raise no_trait_error(
            f"{t.name}: {t.problem()} {t.detail}".strip() for each in groups.values() for t in each.traits
        )

    study = trait_study(groups, settings.repeats, settings.permutations, settings.seed, context.workers)
    tables = {name: table for name, table in vars(study).items() if isinstance(table, pd.DataFrame)}
    tables["best_dimensions"] = best_dimensions(study)
    paper, summary, dimensions = paper_tables(study), summary_tables(study), dimension_tables(study)
    files: dict[str, bytes | str] = {
        "paper_tables.xlsx": workbook(paper),
        "paper_tables.tex": latex(page_wide(paper)),
        "summary_tables.xlsx": workbook(summary),
        "summary_tables.tex": latex(summary),
        "dimension_tables.xlsx": workbook(dimensions),
        "dimension_tables.tex": latex(page_wide(dimensions)),
    }
    section = traits_section(
        study,
        wanted,
        {each.name: each.description for each in features},
        extra_shape,
        settings.covariates,
        settings.seed,
        circumstances,
    )
    if dense and (pose := standardising.methods(dense)):
        section = replace(section, methods=f"{section.methods} {_ONLY_SHAPE} {pose}")
    return families.added_to(Output(tables, section, files), "traits", _FAMILIES)


def _check_apart(brought: Sequence[OwnFeatures], traits: Sequence[Trait], covariates: Sequence[str]) -> None:
    """Refuse a variable that is both a feature and a trait or covariate.

    Such a trait would predict itself, and such a covariate would be removed from itself.
    """
    removed = (parse_covariate(name).variable for name in covariates)
    used = {
        fold(name)
        for name in (*covariates, *removed, *(column for trait in traits for column in trait.columns))
    }
    if both := [column for each in brought for column in each.columns if fold(column) in used]:
        raise InputError(
            f"{listing(both)} cannot be both a feature and a trait or covariate. Take it out of one."
        )
    if len({each.name for each in brought}) < len(brought):
        raise InputError("Two files of `features` have the same name. Rename one of them.")


def _main_inputs(context: Context, source: str | None) -> str:
    """Tell what the default features are made of: photos, shapes or prints."""
    kinds = sorted(context.snapshot.indexes, key=lambda kind: (kind != "photos", kind == "prints"))
    kind = source or next(iter(kinds), "photos")
    return kind if kind in _DEFAULTS else "shapes"


def _announce(context: Context, label: str, subjects: Sequence[str], traits: Sequence[Trait]) -> None:
    for trait in traits:
        if problem := trait.problem(as_classes=True):
            log.warning(
                "%s is not %s. %s",
                tagged(trait.name, label),
                "analysed" if trait.problem() else "classified",
                f"{problem} {trait.detail}".strip(),
            )
        if not trait.fault:
            context.leave_out(
                np.compress(~trait.known, subjects).tolist(), trait.name, context.no_value(trait.name)
            )


def _build(names: Sequence[str], need: str, whole: Sample, subjects: Sequence[str]) -> list[FeatureSet]:
    sample = whole.of(subjects)
    if len(sample.ids) > LARGEST_GROUP:
        raise InputError(
            f"A group has {len(sample.ids):,} {sample.kind}, and this analysis takes at most {LARGEST_GROUP:,}. "
            "Split it with `group`."
        )
    return feature_sets(names, partial(_rows, sample), sample.subject_numbers(subjects), need)


def _rows(sample: Sample, name: str) -> Iterable[np.ndarray]:
    """Return the named array of each input. Descriptors that few studies need are computed from the crops."""
    if name == "shape":
        return sample.array("symmetric") if sample.kind == "scans" else sample.shapes
    if name == "colour":
        return np.column_stack([sample.facts(colour) for colour in COLOURS])
    if name.startswith("cropped_"):
        levels = PhotoSettings.from_json(sample.collection.settings).levels
        texture = name.removeprefix("cropped_")
        return (describe(pyramid(image, levels), texture) for image in _rows(sample, "cropped"))
    if name == "sift_landmarks":
        size = PhotoSettings.from_json(sample.collection.settings).crop_size
        points = VARIANTS["segmented"].place(np.reshape(sample.collection.mean, (-1, 2)), size)
        return (sift_at(image, points, size / 32).ravel() for image in _rows(sample, "segmented"))
    return (sample.take([place]).array(name)[0] for place in range(len(sample.ids)))
