"""The findings, the order of the figures and tables, and the methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from featurex.analyses.circumstances import Circumstances
from featurex.analyses.signature import figures
from featurex.analyses.signature.analysis import GroupSignatures, Signature
from featurex.analyses.targets import BY_CONSTRUCTION
from featurex.analyses.weights import FEWEST_SHOWN, subjects_behind
from featurex.errors import counted, listing
from featurex.report import plates
from featurex.report.artists import Artist, PhotoArtist
from featurex.report.formatting import fixed, percent, probability, reduction
from featurex.report.groups import opened, tagged, titled
from featurex.report.section import Block, Figure, Listing, Section, heading
from featurex.report.trait_panels import pages
from featurex.report.verdicts import Test, Verdicts, key_of
from featurex.stats.fdr import LEVEL
from featurex.stats.folds import FOLDS
from featurex.stats.large import MOST_ROWS

_FAMILY, _MOST_COMPONENTS_SHOWN = "signatures", 6
_SUMMARY = (
    "How well shape predicts each trait in subjects whom the model did not see. p, q and the verdict come from the "
    "permutation test of PLS. The cross-check gives no verdict."
)
_TERMS = {
    "Signature": "The change of face shape that goes with a higher score.",
    "PLS": "Partial least squares, the model that predicts a trait from shape. It is built of a few components.",
    "r and R²": "The correlation of predicted with observed values, and the share of the trait’s variance that is "
    "predicted. An R² below 0 is worse than predicting the mean.",
    "CPLSC": "The composite PLS component: the one direction of shape that the model’s components make together. It "
    "leans towards the ways in which faces vary most, so the plain regression of shape on the trait is drawn beside "
    "it. A small angle between the two means that they agree.",
    "Principal component (PC)": "One of the main ways in which these faces vary. PC1 is the largest.",
    "Cross-check": "The same prediction, made from the leading principal components in place of PLS.",
}
# The standard deviations at which faces are drawn. The paper's 5 lie beyond any real face, and a photo shows that.
_STEPS, _PHOTO_STEPS = (-5, -2, 2, 5), (-3, -1, 1, 3)


@dataclass(frozen=True)
class SignatureDisplay:
    """A group's results, the stems of its files' names, and the artist that draws its faces."""

    found: GroupSignatures
    stem: str
    stems: list[str]  # of its signatures
    artist: Artist | None  # None if there is nothing to draw
    covariates: Sequence[str] = ()


def deviations(artist: Artist) -> int:
    """Give the number of standard deviations by which the furthest morphs lie from the mean."""
    return (_PHOTO_STEPS if isinstance(artist, PhotoArtist) else _STEPS)[-1]


def _steps(artist: Artist) -> dict[str, float]:
    """Give the label of each morph, and its share of the way to the furthest one."""
    steps = _PHOTO_STEPS if isinstance(artist, PhotoArtist) else _STEPS
    return {f"{count:+} SD".replace("-", "−"): count / steps[-1] for count in steps}


def signature_section(
    groups: Mapping[str, SignatureDisplay],
    tables: Mapping[str, pd.DataFrame],
    shapes: str,
    covariates: Sequence[str],
    permutations: int,
    seed: int,
    circumstances: Circumstances,
) -> Section:
    """Make the report's section on signatures. `shapes` is the methods' sentence on what was analysed."""
    summary = tables["summary"]
    tested = summary[summary.reason == ""]
    notes = [
        f"{tagged(row.trait, row.group)} was not tested. {row.reason}"
        for row in summary.itertuples()
        if row.reason
    ]
    blocks: list[Block] = [
        Listing(_SUMMARY, _cells(tested), tests=_keys(tested)),
        *_charts(groups, tested, tables["pcs"]),
    ]
    for label, group in groups.items():
        own = {name: table[table.group == label] for name, table in {**tables, "summary": tested}.items()}
        blocks += _group_blocks(label, group, own, notes)
    traits = [each.trait for group in groups.values() for each in group.found.signatures]
    related = any(trait.known_families is not None for trait in traits)
    methods = _methods(tables, shapes, covariates, permutations, seed, related)
    if reduced := [label for label, group in groups.items() if group.found.reduced]:
        methods += " " + reduction(reduced)
    derivations = {trait.name: trait.derivation for trait in traits}
    tests = [
        _test(row, tables["pcs"], derivations[row.trait], permutations)
        for row in tested.dropna(subset="p").itertuples()
    ]
    return Section(
        "Signatures",
        _untested(tested, len(summary)),
        blocks,
        f"{methods} {circumstances.methods()}",
        notes,
        verdicts=Verdicts(tests, "that shape predicts {}", circumstances.names),
        terms=_TERMS,
    )


def _keys(rows: pd.DataFrame) -> list[str]:
    return [key_of(_FAMILY, row.group, row.trait) for row in rows.itertuples()]


def _test(row: Any, pcs: pd.DataFrame, derivation: str, permutations: int) -> Test:
    own = pcs.pc[pcs.evidence & (pcs.group == row.group) & (pcs.trait == row.trait)]
    fit = f"out-of-sample r = {fixed(row.r)}" if row.components else "no model beat the mean"
    return Test.of(
        row,
        _FAMILY,
        row.trait,
        claim=f"shape predicts {row.trait}",
        finding=f"Shape predicts {row.trait}",
        numbers=f"{fit}, R² = {fixed(row.r2, 3)}, n = {row.n}",
        if_found=f"Of the principal components, it goes with {listing(f'PC{pc}' for pc in own)}."
        * bool(len(own)),
        remark=derivation,
        least_p=1 / (permutations + 1),
    )


def _untested(tested: pd.DataFrame, asked: int) -> list[str]:
    findings = [
        opened(
            row.group, f"The shape that goes with {row.trait} is described, but not tested. {BY_CONSTRUCTION}"
        )
        for row in tested[tested.p.isna()].itertuples()
    ]
    if asked > len(tested):
        findings.append(
            f"{counted(asked - len(tested), 'pair')} of trait and group could not be tested; see the notes."
        )
    return findings


def _cells(tested: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": tested.group,
            "Trait": tested.trait,
            "n": tested.n,
            "PLS components": tested.components.astype(int),
            "R²": tested.r2.map(partial(fixed, digits=3)),
            "r": tested.r.map(fixed),
            "Angle of CPLSC to regression (°)": tested.angle.where(tested.components > 0).map(
                partial(fixed, digits=0)
            ),
            "r of the cross-check": tested.pca_r.map(fixed),
        }
    )


def _charts(groups: Mapping[str, SignatureDisplay], tested: pd.DataFrame, pcs: pd.DataFrame) -> list[Block]:
    signatures = pd.DataFrame(
        [
            (label, each.trait.name, each.r2_curve, each.observed, each.predicted)
            for label, group in groups.items()
            for each in group.found.signatures
        ],
        columns=["group", "trait", "curve", "observed", "predicted"],
    )
    accuracy = (
        "How well shape predicts each trait, in cross-validation. Colour shows the verdict of the permutation test. "
        "There is no bar where no model beat the mean."
    )
    blocks: list[Block] = [
        Figure(
            f"accuracy{page}",
            accuracy,
            partial(figures.accuracies, some),
            named_rows=True,
            needs=_keys(some[some.evidence]),
        )
        for page, some in pages(tested)
    ]
    for page, some in pages(signatures):
        curves = "Cross-validated R² by the number of PLS components. The dot marks the best positive value."
        values = "Each subject’s value, and its prediction by the best PLS model fitted without them."
        blocks += [
            Figure(f"components{page}", curves, partial(figures.r2_curves, some), folded=True),
            Figure(f"predictions{page}", values, partial(figures.predictions, some), folded=True),
        ]
    caption = (
        "Correlations of each group’s principal components with each trait. Where there is evidence for a trait, "
        f"those that pass a false discovery rate of {LEVEL:.0%} are marked."
    )
    return blocks + [
        Figure(
            f"pcs{page}",
            caption,
            partial(figures.pc_correlations, some),
            folded=not some.evidence.any(),
            named_rows=True,
            needs=_keys(some[some.evidence]),
        )
        for page, some in pages(pcs)
    ]


def _group_blocks(
    label: str, group: SignatureDisplay, tables: Mapping[str, pd.DataFrame], notes: list[str]
) -> list[Block]:
    found, pcs = group.found, tables["pcs"]
    blocks: list[Block] = []
    for signature, stem, row in zip(
        found.signatures, group.stems, tables["summary"].itertuples(), strict=True
    ):
        if not (signature.components and group.artist):
            continue
        behind = subjects_behind(signature.trait.values[signature.trait.known])
        if behind >= FEWEST_SHOWN and not signature.dominated:
            blocks += _faces(group.artist, signature, stem, row, group.covariates)
        else:
            notes.append(
                f"The morphs of {tagged(row.trait, label)} rest mostly on under {FEWEST_SHOWN} subjects, so "
                "they are only in signature/morphs."
            )
    blocks += _component_blocks(label, group, pcs[pcs.evidence], notes)
    return heading(label) + blocks if blocks else []


def _faces(
    artist: Artist, signature: Signature, stem: str, row: Any, covariates: Sequence[str]
) -> list[Block]:
    reach, given = deviations(artist), f", given {listing(covariates, 50)}" * bool(covariates)
    changes = {
        "CPLSC": reach * signature.cplsc,
        "Regression of shape on the trait": reach * signature.regression,
    }
    doubt = "" if row.evidence else " There is no evidence for it, so it may be noise or a circumstance."
    towards = f", towards {signature.trait.levels[1]}" if signature.trait.levels else ""
    held = (
        " The covariates are held constant, so these faces can differ from those that score high and low."
        * bool(given)
    )
    title = titled(f"Signature of {row.trait}{given}", row.group)
    caption = (
        f"The signature of {row.trait}{given}: the mean face moved by up to {reach} standard deviations (SD) "
        f"along each direction (+ is higher{towards}). The SD is that of the faces’ shapes along the direction, and "
        f"not that of the trait.{held} The two directions are {fixed(row.angle, 0)}° apart; "
        f"CPLSC leans towards the ways in which faces vary most. {plates.CHANGE}{doubt}"
    )
    blocks = [
        plates.block(
            f"signature_{stem}",
            caption,
            partial(plates.morphs, artist, changes, _steps(artist), title),
            not row.evidence,
        ),
        Figure(
            f"animation_{stem}",
            f"The signature of {row.trait}{given}, in motion through ±{reach} SD: CPLSC on the "
            f"left, regression on the right.{doubt}",
            partial(plates.animation, artist, list(changes.values())),
            folded=True,
            suffix=".gif",
        ),
    ]
    return [replace(block, needs=[key_of(_FAMILY, row.group, row.trait)] * row.evidence) for block in blocks]


def _component_blocks(
    label: str, group: SignatureDisplay, evident: pd.DataFrame, notes: list[str]
) -> list[Block]:
    if not (len(evident) and group.artist):
        return []
    cells = {"Trait": evident.trait, "PC": evident.pc, "Variance (%)": evident.variance.map(percent)}
    for name in evident.columns.intersection(["r", "p", "q", "partial_r", "partial_p", "partial_q"]):
        cells[name.replace("_", " ")] = evident[name].map(fixed if name.endswith("r") else probability)
    caption = "The principal components that correlate with a trait. Here q is corrected over this run’s components."
    blocks: list[Block] = [Listing(caption, pd.DataFrame(cells), needs=_keys(evident))]
    if hidden := sorted(group.found.dominated.intersection(evident.pc)):
        notes.append(
            f"The morphs of {tagged(listing(f'PC{pc}' for pc in hidden), label)} rest mostly on one or two "
            "subjects, so they are only in signature/morphs."
        )
    evident = evident[~evident.pc.isin(hidden)]
    by_p = evident.sort_values("partial_p" if "partial_p" in evident else "p")
    strongest = by_p.pc.unique()[:_MOST_COMPONENTS_SHOWN]
    for start in range(0, len(strongest), 2):
        pair = strongest[start : start + 2]
        changes = {
            f"PC{pc} ({percent(group.found.shares[pc - 1])}% of variance)": deviations(group.artist)
            * group.found.component_changes[pc - 1]
            for pc in pair
        }
        names = [f"PC{pc}" for pc in pair]
        draw = partial(
            plates.morphs, group.artist, changes, _steps(group.artist), titled("Principal components", label)
        )
        caption = f"The mean face moved along {' and '.join(names)}. {plates.CHANGE}"
        plate = plates.block(f"morphs_{group.stem}_{'_'.join(names)}", caption, draw, folded=True)
        blocks.append(replace(plate, needs=_keys(evident[evident.pc.isin(pair)])))
    return blocks


def _methods(
    tables: Mapping[str, pd.DataFrame],
    shapes: str,
    covariates: Sequence[str],
    permutations: int,
    seed: int,
    related: bool,
) -> str:
    removal = (
        f" Each fold first removed {listing(covariates, 50)} from both shape and trait, the trait’s "
        "residuals were permuted, and the components’ correlations were judged as partial correlations."
    )
    in_folds = f"in {FOLDS}-fold cross-validation"
    reason = "families" if related else f"over {MOST_ROWS:,} subjects"
    used = set(tables["summary"].validation.dropna())
    if used == {"leave-one-out"}:
        validation = "leaving out one subject at a time"
    elif len(used) == 1:
        validation = f"{in_folds} (there were {reason})"
    else:
        validation = f"leaving out one subject at a time or, with {reason}, {in_folds}"
    return (
        f"{shapes} Each trait was predicted from shape by partial least squares with 1 to "
        f"{tables['curves'].components.max()} components, {validation}, and the best positive R² fixed the "
        "number of components. The correlation of predicted with observed values was tested by "
        f"{permutations:,} permutations (seed {seed}), each of which chose its own number of components, "
        "with a Benjamini–Hochberg correction across traits and groups. As a cross-check, each trait was "
        f"regressed on up to {tables['pcs'].pc.max()} principal components of each fold and tested by the "
        "same permutations, which also gave the false discovery rate of the correlations between single "
        f"components and traits. Those counted only for a trait with evidence."
        f"{removal if covariates else ''} The composite PLS component (CPLSC) is the "
        "sum of the unit loadings, each weighted by the faces’ standard deviation along it."
    )
