"""`featurex dimorphism`."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from featurex.analyses.analysis import Output
from featurex.analyses.anatomy import LARGEST_GROUP, Anatomy
from featurex.analyses.circumstances import read_circumstances
from featurex.analyses.context import Context
from featurex.analyses.dimorphism.analysis import (
    FEWEST_OF_A_SEX,
    Dimorphism,
    allows_hold_out,
    study_dimorphism,
)
from featurex.analyses.dimorphism.columns import Sex
from featurex.analyses.dimorphism.groups import angle_table
from featurex.analyses.dimorphism.reported import Description, DimorphismDisplay
from featurex.analyses.dimorphism.scoring import INCLUDED, Cohort, ScoringOptions
from featurex.analyses.dimorphism.section import dimorphism_section
from featurex.analyses.dimorphism.settings import DimorphismSettings
from featurex.analyses.dimorphism.subjects import Subjects, read_subjects
from featurex.analyses.dimorphism.verdicts import check_terms, verdict_table
from featurex.analyses.drawing import artist_for
from featurex.analyses.relatives import find_families
from featurex.errors import InputError, listing
from featurex.formats.files import encode_arrays
from featurex.report.plates import morph_files, stems
from featurex.stats.families import count_units
from featurex.stats.scores import Design

_FAMILIES = (
    "Folds took families whole. Permutations exchanged whole families of one size, and subjects within a "
    "family. Correlations were tested with the degrees of freedom of Kish’s effective sample size."
)


def run(context: Context, settings: DimorphismSettings) -> Output:
    anatomy = Anatomy(context.shapes())
    subjects = read_subjects(context, sorted(set(anatomy.sample.subjects)), settings)
    families = find_families(context, subjects.ids, settings.family)
    everybody, sex = replace(subjects.cohort, families=families.of(subjects.ids)), subjects.sex
    groups = _usable_groups(context, subjects, everybody, settings.group)
    cohorts = {label: everybody.take(rows) for label, rows in groups.items()}
    # With one design for all the groups, their figures can be compared.
    hold_out = all(allows_hold_out(each, settings.seed) for each in cohorts.values())
    options = ScoringOptions(settings.components, settings.within_sex, settings.seed, hold_out)

    circumstances = read_circumstances(context, subjects.ids, settings.studied).without(
        [sex.column, subjects.height or ""]
    )
    displays, frames, checks = {}, [], {}
    for (label, cohort), stem in zip(cohorts.items(), stems(groups, "-"), strict=True):
        members = np.take(subjects.ids, groups[label]).tolist()
        space = anatomy.space(members, settings.symmetric)
        found = study_dimorphism(
            replace(cohort, landmarks=space.fit.landmarks),
            options,
            settings.permutations,
            (sex.column, subjects.height or ""),
            anatomy.mirror,
            context.workers,
            space,
        )
        own_circumstances = circumstances.take(groups[label])
        checks[label] = check_terms(found.tables["anova"], space.scores, cohort, own_circumstances, settings)
        del space  # before the next group's shapes are copied
        displays[label] = DimorphismDisplay(
            found, stem, artist_for(anatomy, members, found.mean, context.workers)
        )
        own = found.tables | {"scores": _scores(found, members, sex)}
        frames.append({name: frame.assign(group=label)[["group", *frame]] for name, frame in own.items()})
    tables = {name: _joined([each[name] for each in frames if name in each]) for name in ChainMap(*frames)}
    tables["summary"]["positive"] = pd.Series(sex.levels[1], tables["summary"].index, dtype=object)
    tables["verdicts"] = verdict_table(checks)
    if subjects.suspect_heights is not None:
        tables["suspect_heights"] = subjects.suspect_heights
    if len(groups) > 1 and len(subjects.ids) > LARGEST_GROUP:
        context.notes.append(
            f"Angles between groups need one alignment, which takes {LARGEST_GROUP:,} subjects."
        )
    elif len(groups) > 1:
        scores = anatomy.space(subjects.ids, settings.symmetric).scores
        tables["angles"] = angle_table(
            scores, everybody, groups, np.random.default_rng(settings.seed), circumstances
        )

    description = Description(
        sex,
        subjects.height,
        subjects.age,
        options,
        settings.permutations,
        anatomy.methods(settings.symmetric),
        settings.morph_distance,
        list(everybody.covariates),
        subjects.weight,
    )
    files = _files(list(displays.values()), sex, settings.morph_distance)
    output = Output(tables, dimorphism_section(displays, description, tables, circumstances), files)
    return families.added_to(output, "dimorphism", _FAMILIES)


def _usable_groups(
    context: Context, subjects: Subjects, everybody: Cohort, names: Sequence[str]
) -> dict[str, np.ndarray]:
    """Return the rows of each group in which the sexes can be compared, and leave out the other groups."""
    groups, problems, are_few = {}, [], False
    for label, members in context.groups(subjects.ids, names).items():
        rows = np.flatnonzero(np.isin(subjects.ids, members))
        cohort = everybody.take(rows if everybody.height is None else rows[~np.isnan(everybody.height[rows])])
        too_few = _too_few(cohort, subjects)
        are_few |= bool(too_few)
        if problem := too_few or _confounded(cohort, subjects):
            problems.append(f"{label}: {problem}")
            context.leave_out(members, f"the dimorphism of {label}", problem)
        else:
            groups[label] = rows
    if not groups and not are_few:
        raise InputError(f"The sexes cannot be compared ({listing(problems, 4)}). Give fewer `covariates`.")
    if not groups:
        other = ", or fewer `covariates`" if everybody.covariates else ""
        raise InputError(
            f"There are too few subjects to compare the sexes ({listing(problems, 4)}). Add some, or use larger "
            f"groups{other}."
        )
    return groups


def _too_few(cohort: Cohort, subjects: Subjects) -> str:
    counts = count_units(~cohort.positive, cohort.families), count_units(cohort.positive, cohort.families)
    if min(counts) >= FEWEST_OF_A_SEX:
        return ""
    having, levels = f" with a {subjects.height}" if subjects.height else "", subjects.sex.levels
    if cohort.families is not None:
        having += ", counting each person or family once"
    return f"{counts[0]} {levels[0]} and {counts[1]} {levels[1]}{having}, where each needs {FEWEST_OF_A_SEX}"


def _confounded(cohort: Cohort, subjects: Subjects) -> str:
    design = Design.of(len(cohort.positive), cohort.nuisance)
    if design.freedom < FEWEST_OF_A_SEX:
        return "the covariates have nearly as many categories as there are subjects"
    for name, values in (
        (subjects.sex.column, cohort.positive.astype(float)),
        (subjects.height, cohort.height),
    ):
        if values is not None and design.residuals(values).std() < 1e-8 * values.std():
            return f"the covariates determine {name}"
    return ""


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(frames, ignore_index=True)
    return joined.astype(dict.fromkeys(joined.select_dtypes(exclude=["number", "bool"]), object))


def _scores(found: Dimorphism, subjects: list[str], sex: Sex) -> pd.DataFrame:
    scores = {
        method if kind == INCLUDED else f"{method}_{kind}": values
        for (method, kind), values in found.scores.items()
    }
    return pd.DataFrame(
        {"subject": subjects, "sex": np.take(sex.levels, found.positive), "set": found.sets, **scores}
    )


def _files(groups: list[DimorphismDisplay], sex: Sex, distance: float) -> dict[str, bytes | str]:
    files: dict[str, bytes | str] = {}
    vectors: dict[str, np.ndarray] = {}
    for group in groups:
        found, artist, stem = group.found, group.artist, group.stem
        vectors |= {f"{stem}_{name}": array for name, array in {"mean": found.mean, **found.changes}.items()}
        if found.segments is not None:
            vectors[f"{stem}_segments"] = found.segments + 1
        for name in found.morphed:
            change = found.changes[name]
            ends = ("low", "high") if name == "height" else stems(["heat", *sex.levels])[1:]
            files |= morph_files(
                artist, f"morphs/{stem}_{name}", change * found.exaggeration(name, distance), ends
            )
        for signs, (_, change) in found.quadrants.items():
            suffix, content = artist.file(found.mean + change)
            regression, cva = ("positive" if sign else "negative" for sign in signs)
            files[f"quadrants/{stem}_regression_{regression}_cva_{cva}{suffix}"] = content
    return files | {"vectors.npz": encode_arrays(vectors)}
