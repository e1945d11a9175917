"""The step of `correlate`, which reads the study and tests each pair."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featurex.analyses.analysis import Output
from featurex.analyses.circumstances import read_circumstances, to_be_checked
from featurex.analyses.context import Context
from featurex.analyses.correlate.analysis import Group, correlation_table, pairs_of, regression_tables
from featurex.analyses.correlate.section import correlate_section
from featurex.analyses.correlate.settings import CorrelateSettings
from featurex.analyses.relatives import find_families
from featurex.analyses.selection import asked_traits
from featurex.analyses.targets import FEWEST_SUBJECTS, Trait
from featurex.errors import InputError

_FAMILIES = (
    "Tests and intervals counted the subjects at Kish’s effective size, as if a family’s members were alike."
)


def run(context: Context, settings: CorrelateSettings) -> Output:
    subjects = _subjects(context, settings.covariates)
    traits = _numbers(context, subjects, settings.traits, settings.covariates, "traits")
    variables = _numbers(context, subjects, settings.with_, settings.covariates, "with_")
    design = context.covariates(subjects, settings.covariates)
    traits, variables = _with_averageness_within(context, subjects, design, traits, variables)
    circumstances = read_circumstances(context, subjects, settings.studied)
    traits = to_be_checked(traits, circumstances)
    everyone = {each.name: each for each in (*traits, *variables)}
    for name, each in everyone.items():
        context.leave_out(np.compress(~each.known, subjects).tolist(), name, context.no_value(name))

    families = find_families(context, subjects, settings.family)
    groups = {}
    for label, members in context.groups(subjects, settings.group).items():
        rows = np.flatnonzero(np.isin(subjects, members))
        related = families.of(members)
        own_traits, own_variables = (
            [each.take(rows, related) for each in some] for some in (traits, variables)
        )
        groups[label] = Group(own_traits, own_variables, design[rows])
    if not (pairs := pairs_of(groups)):
        raise InputError(f"{traits[0].name} cannot be correlated with itself. Give `with_` other variables.")
    correlations = correlation_table(pairs)
    if correlations.r.isna().all():
        raise InputError(
            f"No correlation can be found. Each needs {FEWEST_SUBJECTS} unrelated subjects of one group, and "
            "one more for each covariate, in whom both values vary. The largest number of subjects with both "
            f"values is {correlations.n.max()}."
        )
    regression, models = regression_tables(groups)
    tables = {"correlations": correlations, "regression": regression, "models": models}
    made = context.variables.asked(everyone)
    section = correlate_section(
        pairs, tables, list(everyone.values()), made, settings.covariates, circumstances
    )
    section = replace(section, methods=f"{section.methods} {context.variables.pose_methods(made)}".rstrip())
    return families.added_to(Output(tables, section), "correlate", _FAMILIES)


def _subjects(context: Context, covariates: Sequence[str]) -> list[str]:
    """Return the subjects who have a usable input of any kind, and every covariate."""
    kinds = [kind for kind, members in context.snapshot.members.items() if members]
    # Taking this kind's sample then reports why there is none.
    kinds = kinds or list(context.snapshot.members)[:1]
    subjects = sorted({subject for kind in kinds for subject in context.sample(kind).subjects})
    missing = np.isnan(context.covariates(subjects, covariates)).any(axis=1)
    context.leave_out(np.compress(missing, subjects).tolist(), "every trait", "a covariate is missing")
    return np.compress(~missing, subjects).tolist()


def _with_averageness_within(
    context: Context, subjects: Sequence[str], covariates: np.ndarray, *lists: list[Trait]
) -> list[list[Trait]]:
    """Take averageness within the categories that are compared or removed, such as the two sexes.

    The mean of all subjects lies nearest to the commonest category, whose faces would then seem more average.
    """
    everyone = [each for traits in lists for each in traits]
    categories = [each.values for each in everyone if each.levels]
    categories += [column for column in covariates.T if len(np.unique(column)) == 2]
    variable = context.variables.find("averageness")
    if not (categories and variable and any(each.columns == (variable.name,) for each in everyone)):
        return list(lists)
    context.note(
        "Averageness was taken within the categories of the covariates and of the variables with two levels."
    )
    # A subject whose category is missing is compared with the mean of all categories.
    columns = np.column_stack([np.nan_to_num(each - np.nanmean(each)) for each in categories])
    of_inputs = context.variables.averageness(subjects, columns)
    found = context.variables.of_subjects(replace(variable, values=lambda: of_inputs))
    values = np.array([found.get(subject) for subject in subjects], float)
    return [
        [replace(each, values=values) if each.columns == (variable.name,) else each for each in traits]
        for traits in lists
    ]


def _numbers(
    context: Context, subjects: Sequence[str], names: Sequence[str], covariates: Sequence[str], setting: str
) -> list[Trait]:
    found = asked_traits(context, subjects, names, covariates, setting)
    for each in found:
        if each.fault:
            raise InputError(f"{each.name} cannot be in `{setting}`. {each.fault} {each.detail}".strip())
    return found
