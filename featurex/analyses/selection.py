"""The subjects and the traits that an analysis takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from featurex.analyses.context import Context
from featurex.analyses.targets import FEWEST_SUBJECTS, Trait, read_traits
from featurex.errors import InputError, listing
from featurex.inputs.sample import Sample


def complete_subjects(
    context: Context,
    samples: Sequence[Sample],
    covariates: Sequence[str],
    more: Mapping[str, set[str]] | None = None,
) -> list[str]:
    """Return the subjects who have every needed kind of input, a row in the table, and every covariate.

    `more` holds further requirements. It maps the reason for leaving subjects out to the subjects who meet the
    requirement.
    """
    subjects = sorted({subject for sample in samples for subject in sample.subjects})
    joined = context.snapshot.joined
    requirements: dict[str, set[str]] = {}
    for sample in samples:
        requirements.setdefault(f"no usable {sample.kind}", set(subjects)).intersection_update(
            sample.subjects
        )
    requirements["no row in the table"] = set(joined.rows if joined.table else subjects)
    complete = ~np.isnan(context.covariates(subjects, covariates)).any(axis=1)
    requirements["a covariate is missing"] = {
        subject for subject, known in zip(subjects, complete, strict=True) if known
    }
    for reason, met in (requirements | dict(more or {})).items():
        context.leave_out([subject for subject in subjects if subject not in met], "every trait", reason)
        subjects = [subject for subject in subjects if subject in met]
    if len(subjects) < FEWEST_SUBJECTS:
        raise InputError(
            f"Only {len(subjects)} subjects have all that is needed, and a trait needs {FEWEST_SUBJECTS}."
        )
    return subjects


def asked_traits(
    context: Context,
    subjects: Sequence[str],
    names: Sequence[str],
    covariates: Sequence[str] = (),
    setting: str = "traits",
) -> list[Trait]:
    for name in names:
        if ":" not in name and name.casefold() != "16pf":
            context.variables.check_known(name, setting)
    traits = read_traits(context.table(subjects, setting, names), names)
    context.note_columns(column for trait in traits for column in trait.columns)
    columns = {context.covariate(subjects, name)[0].variable for name in covariates}
    if both := [trait.name for trait in traits if columns.intersection(trait.columns)]:
        raise InputError(f"{listing(both)} cannot be both a trait and a covariate. Take it out of one list.")
    circular = {variable.name for variable in context.variables.asked(names) if variable.from_shape}
    return [
        replace(trait, from_shape=not circular.isdisjoint(trait.columns), levels=_aliases(context, trait))
        for trait in traits
    ]


def _aliases(context: Context, trait: Trait) -> tuple[str, ...]:
    counts = (int(np.sum(trait.values == value)) for value in range(len(trait.levels)))
    return tuple(context.aliases.of(level, n == 1) for level, n in zip(trait.levels, counts, strict=True))


def no_trait_error(problems: Iterable[str]) -> InputError:
    """Make the error for a run in which every trait has a problem. It names the first few problems."""
    return InputError(f"No trait can be analysed. {' '.join(list(dict.fromkeys(problems))[:4])}")
