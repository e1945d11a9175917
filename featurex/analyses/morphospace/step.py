"""`featurex morphospace`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featurex.analyses import standardising
from featurex.analyses.analysis import Output
from featurex.analyses.anatomy import Anatomy
from featurex.analyses.circumstances import read_circumstances
from featurex.analyses.context import Context
from featurex.analyses.drawing import artist_for
from featurex.analyses.morphospace.allometry import read_sizes, study_allometry
from featurex.analyses.morphospace.analysis import DRAWN_AXES, END, Morphospace
from featurex.analyses.morphospace.asymmetry import digitising_error, study_asymmetry
from featurex.analyses.morphospace.cva import study_cva
from featurex.analyses.morphospace.groups import (
    FEWEST_COMPARED,
    MOST_GROUPS,
    GroupedShapes,
    disparity_table,
    distance_table,
)
from featurex.analyses.morphospace.model import SIZE, Model, is_from_shape, read_model
from featurex.analyses.morphospace.section import morphospace_section
from featurex.analyses.morphospace.settings import MorphospaceSettings
from featurex.analyses.morphospace.terms import term_shapes
from featurex.analyses.relatives import find_families
from featurex.analyses.weights import is_dominated
from featurex.errors import InputError, counted
from featurex.formats.files import encode_arrays
from featurex.formats.tables.writing import encode_table
from featurex.report.artists import Artist
from featurex.report.plates import morph_files, stems
from featurex.shape.space import ShapeSpace
from featurex.stats.families import families_among
from featurex.stats.scores import shuffles

_FEWEST_SUBJECTS = 3
_MOST_AS_TEXT = 1000  # coordinates of one shape
_FAMILIES = "Permutations exchanged whole families of one size, and subjects within a family."


def run(context: Context, settings: MorphospaceSettings) -> Output:
    anatomy = Anatomy(context.shapes())
    subjects = sorted(set(anatomy.sample.subjects))
    if len(subjects) < _FEWEST_SUBJECTS:
        raise InputError(
            f"The study has {counted(len(subjects), 'usable subject')}, and a space of shapes needs "
            f"{_FEWEST_SUBJECTS}. Add more subjects."
        )
    model = None if settings.model is None else read_model(context, subjects, settings.model)
    groups = _groups(context, subjects, settings)
    relatives = find_families(context, subjects, settings.family)
    circumstances = read_circumstances(context, subjects, settings.studied)
    families, permutations = relatives.of(subjects), settings.permutations
    # Each test has its own draws, so that asking for one more does not change the others.
    of_model, of_groups, of_sides, of_replicates, of_folds = np.random.default_rng(settings.seed).spawn(5)

    space = anatomy.space(subjects, settings.symmetric)
    if not space.scores.size:
        raise InputError("All the subjects have the same shape. Check the files that they came from.")
    tables = _component_tables(space, subjects, settings.components, anatomy.has_size)
    replicates, error = digitising_error(anatomy, subjects, settings.symmetric, permutations, of_replicates)
    untested = [name for name in settings.group if is_from_shape(context, name)]

    grouping = [*settings.group, ",".join(settings.group)]  # A column's title may hold a comma.
    shapes = GroupedShapes(space.scores, groups, np.empty((len(subjects), 0)), error, families)
    allowed_for = (
        [term for term in model.columns if term not in model.terms_within(grouping)]
        if model and settings.group
        else []
    )
    if model and allowed_for:
        shapes = _with_covariates(shapes, model, model.terms_within(grouping))
    tables["disparity"] = disparity_table(shapes)
    if len(shapes.compared) > 1:
        recorded = circumstances.without(settings.group)
        tables["distances"] = distance_table(shapes, permutations, of_groups, not untested, recorded)

    # An interaction with the groups would tell the CVA which group a held-out subject is in.
    cva = None if untested else study_cva(shapes, subjects, _covariates(shapes, model, grouping), of_folds)
    if cva:
        tables["cva"] = cva.table
    sizes, allometry = read_sizes(context, anatomy, subjects, space.fit.sizes, model), None
    if sizes is not None:
        sizes = np.where(model.known, sizes, np.nan) if model else sizes
        allometry = study_allometry(shapes, subjects, sizes, _covariates(shapes, model, [*grouping, SIZE]))
    if allometry:
        tables["allometry"] = allometry.table

    terms = []
    if model:
        orders = shuffles(
            int(model.known.sum()), permutations, of_model, families_among(families, model.known)
        )
        tables["anova"] = model.anova(space.scores, orders, settings.sums, circumstances)
        terms = list(term_shapes(model, space, families, context.aliases.of))
        untested += model.untested
    asymmetry = None
    if frontal := _showing_asymmetry(context, anatomy):
        shown = sorted(set(frontal.sample.subjects))
        asymmetry = study_asymmetry(
            frontal, shown, space.fit.mean, relatives.of(shown), permutations, of_sides
        )
    if asymmetry:
        tables["asymmetry"] = asymmetry.table
    if replicates is not None:
        tables["replicates"] = replicates

    ends = END * space.component_changes(min(DRAWN_AXES, len(tables["components"])))
    dominated = [axis for axis in range(len(ends)) if is_dominated(space.scores[:, axis], families)]
    found = Morphospace(
        space,
        space.mean,
        ends,
        dominated,
        groups,
        tables,
        untested,
        asymmetry,
        allowed_for,
        terms,
        cva,
        allometry,
    )
    artist = artist_for(anatomy, subjects, found.mean, context.workers)
    section = morphospace_section(found, anatomy, artist, settings, circumstances)
    return relatives.added_to(
        Output(tables, section, _files(found, artist, subjects)), "morphospace", _FAMILIES
    )


def _with_covariates(shapes: GroupedShapes, model: Model, own_terms: list[str]) -> GroupedShapes:
    """Allow for the model's terms other than the groups' own, and leave out the subjects who lack a variable."""
    groups = {
        label: rows[model.known[rows]] for label, rows in shapes.groups.items() if model.known[rows].any()
    }
    if not groups:
        raise InputError("No subject has both a `group` and every variable of `model`. Fill in the table.")
    return replace(shapes, groups=groups, covariates=model.covariates(own_terms))


def _covariates(shapes: GroupedShapes, model: Model | None, variables: list[str]) -> np.ndarray:
    """Return the columns of the model's terms that hold none of these variables."""
    return model.covariates(model.terms_with(variables)) if model else np.empty((len(shapes.scores), 0))


def _showing_asymmetry(context: Context, anatomy: Anatomy) -> Anatomy | None:
    """Keep the inputs whose asymmetry can be measured. Return None if too few subjects have such inputs."""
    sample = anatomy.sample
    if (shown := standardising.shows_asymmetry(sample)).all() or anatomy.mirror is None:
        return anatomy
    frontal = sample.take(np.flatnonzero(shown))
    context.note(standardising.missing_note("asymmetry", int((~shown).sum()), standardising.NOT_FRONTAL))
    lost = sorted(set(sample.subjects) - set(frontal.subjects))
    context.leave_out(lost, "the analysis of asymmetry", standardising.NOT_FRONTAL)
    return Anatomy(frontal) if len(set(frontal.subjects)) >= _FEWEST_SUBJECTS else None


def _groups(context: Context, subjects: list[str], settings: MorphospaceSettings) -> dict[str, np.ndarray]:
    groups = context.groups(subjects, settings.group)
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"`group` gives {len(groups):,} groups, and at most {MOST_GROUPS} can be compared. Merge some "
            "groups or, if the variable is a measurement, put it in `model`."
        )
    small = [subject for members in groups.values() if len(members) < FEWEST_COMPARED for subject in members]
    context.leave_out(small, "the comparison of groups", f"a group of under {FEWEST_COMPARED}")
    return {label: np.flatnonzero(np.isin(subjects, members)) for label, members in groups.items()}


def _component_tables(
    space: ShapeSpace, subjects: list[str], most: int, has_size: bool
) -> dict[str, pd.DataFrame]:
    kept = space.principal[:, :most]
    numbers, shares = np.arange(kept.shape[1]) + 1, space.shares[: kept.shape[1]]
    scores = {f"pc{number}": column for number, column in zip(numbers, kept.T, strict=True)}
    return {
        "scores": pd.DataFrame(
            {
                "subject": pd.Series(subjects, dtype=object),
                "centroid_size": space.fit.sizes if has_size else np.nan,
                **scores,
            }
        ),
        "components": pd.DataFrame(
            {
                "pc": numbers,
                "variance": kept.var(axis=0, ddof=1),
                "share": shares,
                "cumulative": shares.cumsum(),
            }
        ),
    }


def _files(found: Morphospace, artist: Artist, subjects: list[str]) -> dict[str, bytes | str]:
    fit, files = found.space.fit, dict[str, bytes | str]()
    is_dense = fit.mean.size > _MOST_AS_TEXT
    aligned = fit.subset(dtype=np.float32 if is_dense else np.float64)
    files["aligned.npz"] = encode_arrays({"ids": np.array(subjects), "points": aligned})
    if not is_dense:
        names = [
            f"{axis}{point + 1}" for point in range(len(fit.mean)) for axis in "xyz"[: fit.mean.shape[1]]
        ]
        columns = dict(zip(names, aligned.reshape(len(subjects), -1).T, strict=True))
        files["aligned.csv"] = encode_table({"subject": subjects, **columns})
    vectors = {"mean": found.mean}
    for number, change in enumerate(found.ends, 1):
        files |= morph_files(artist, f"morphs/pc{number}", change)
        vectors[f"pc{number}"] = change / END
    changes = {
        f"term {each.term} {level}": change for each in found.terms for level, change in each.changes.items()
    }
    vectors |= dict(zip(stems(changes), changes.values(), strict=True))
    if found.cva:
        for number, change in enumerate(found.space.change(found.cva.directions[:DRAWN_AXES]), 1):
            vectors[f"cv{number}"] = change
    if found.allometry:
        vectors["allometry"] = found.space.change(found.allometry.slope)
    if found.asymmetry:
        vectors["directional_asymmetry"] = found.asymmetry.directional * found.space.size
        vectors["fluctuating_asymmetry"] = found.asymmetry.fluctuating * found.space.size
    return files | {"vectors.npz": encode_arrays(vectors)}
