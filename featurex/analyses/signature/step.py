"""`featurex signature`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from featurex.analyses.analysis import Output
from featurex.analyses.anatomy import Anatomy
from featurex.analyses.circumstances import read_circumstances, to_be_checked
from featurex.analyses.context import Context
from featurex.analyses.drawing import artist_for
from featurex.analyses.relatives import find_families
from featurex.analyses.selection import asked_traits, complete_subjects, no_trait_error
from featurex.analyses.signature.analysis import (
    COVARIATE_COLUMNS,
    GroupSignatures,
    covariate_rows,
    find_signatures,
    signature_tables,
)
from featurex.analyses.signature.section import SignatureDisplay, deviations, signature_section
from featurex.analyses.signature.settings import SignatureSettings
from featurex.formats.files import encode_arrays
from featurex.report.plates import morph_files, stems

_FAMILIES = (
    "Folds took families whole. Permutations exchanged whole families of one size, and subjects within a "
    "family, and they also gave the p values of single components."
)


def run(context: Context, settings: SignatureSettings) -> Output:
    anatomy = Anatomy(context.shapes())
    subjects = complete_subjects(context, [anatomy.sample], settings.covariates)
    wanted = asked_traits(context, subjects, settings.traits, settings.covariates)
    circumstances = read_circumstances(context, subjects, settings.studied)
    wanted = to_be_checked(wanted, circumstances)
    design = context.covariates(subjects, settings.covariates)
    families = find_families(context, subjects, settings.family)
    groups, found = context.groups(subjects, settings.group), {}
    for trait in wanted:
        if not trait.fault:
            context.leave_out(
                np.compress(~trait.known, subjects).tolist(), trait.name, context.no_value(trait.name)
            )
    for label, members in groups.items():
        rows = np.flatnonzero(np.isin(subjects, members))
        related = families.of(members)
        own = [trait.take(rows, related) for trait in wanted]
        if all(trait.problem() for trait in own):
            found[label] = GroupSignatures.without_tests(own)
            continue
        found[label] = find_signatures(
            anatomy.of_subjects(members, settings.symmetric),
            own,
            design[rows],
            settings.max_components,
            settings.permutations,
            settings.seed,
            context.workers,
        )
    if not any(each.signatures for each in found.values()):
        raise no_trait_error(
            f"{trait.name}: {why}" for each in found.values() for trait, why in each.untested
        )

    tables, displays = signature_tables(found), {}
    if settings.covariates:
        tables["covariates"] = _covariate_table(context, groups, found, subjects, settings.covariates)
    vectors: dict[str, np.ndarray] = {}
    files: dict[str, bytes | str] = {}
    for (label, each), stem in zip(found.items(), stems(found, "-"), strict=True):
        if not each.signatures:
            continue
        names = [f"{stem}_{name}" for name in stems(signature.trait.name for signature in each.signatures)]
        pcs = tables["pcs"]
        morphs = {
            f"{stem}_pc{pc}": each.component_changes[pc - 1]
            for pc in pcs.pc[pcs.evidence & (pcs.group == label)]
        }
        vectors |= {f"{stem}_mean": each.mean, **morphs}
        for signature, name in zip(each.signatures, names, strict=True):
            changes = {f"{name}_cplsc": signature.cplsc, f"{name}_regression": signature.regression}
            vectors |= changes
            if signature.components:
                morphs |= changes
        artist = None
        if morphs:
            artist = artist_for(anatomy, groups[label], each.mean, context.workers)
            for name, change in morphs.items():
                files |= morph_files(artist, f"morphs/{name}", deviations(artist) * change)
        displays[label] = SignatureDisplay(each, stem, names, artist, settings.covariates)
    section = signature_section(
        displays,
        tables,
        anatomy.methods(settings.symmetric),
        settings.covariates,
        settings.permutations,
        settings.seed,
        circumstances,
    )
    output = Output(tables, section, files | {"vectors.npz": encode_arrays(vectors)})
    return families.added_to(output, "signature", _FAMILIES)


def _covariate_table(
    context: Context,
    groups: Mapping[str, list[str]],
    found: Mapping[str, GroupSignatures],
    subjects: list[str],
    covariates: Sequence[str],
) -> pd.DataFrame:
    """Correlate the signatures with the covariates.

    A covariate of three or more categories has no single correlation, and is left out.
    """
    designs = {name: context.covariates(subjects, [name]) for name in covariates}
    rows = []
    for label, members in groups.items():
        inside = np.isin(subjects, members)
        own = {name: design[inside, 0] for name, design in designs.items() if design.shape[1] == 1}
        rows += covariate_rows(label, found[label], own)
    return pd.DataFrame(rows, columns=COVARIATE_COLUMNS)
