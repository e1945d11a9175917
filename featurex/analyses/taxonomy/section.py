"""The findings, the order of the figures and tables, and the methods."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd

from featurex.analyses.taxonomy import figures, sheets
from featurex.analyses.taxonomy import types as method
from featurex.analyses.taxonomy.expressions import LEAST_SMILE
from featurex.analyses.taxonomy.private import PAGE
from featurex.analyses.taxonomy.sheets import Averages
from featurex.analyses.taxonomy.stability import (
    DISSOLVED,
    FEWEST_JUDGED,
    LEAST_EXCESS,
    MOST_RESAMPLED,
    RESAMPLES,
    SEEDS,
    SLIGHT,
    STABLE,
)
from featurex.analyses.taxonomy.structure import ENOUGH_REACHED, MOST_TESTED, NULL_DRAWS
from featurex.analyses.taxonomy.tables import ValidatedTaxonomy
from featurex.analyses.taxonomy.types import Taxonomy
from featurex.errors import counted
from featurex.faces.frontal import MIRRORED_FROM
from featurex.faces.recipes import SCORES
from featurex.report.formatting import fixed, percent, with_and
from featurex.report.groups import opened
from featurex.report.section import Block, Figure, Heading, Listing, Section
from featurex.stats.fdr import LEVEL

_VERDICTS = {
    "clustered": "{parts} form distinct clusters, which come out again when subjects are resampled.",
    "weak": "{parts} are more clumped than unclustered data, but these types do not reliably follow the clumps. "
    "Try another K.",
    "unclustered": "{parts} are unclustered: they vary along a continuum, and the types are a convenient "
    "partition of it, not natural kinds.",
    "too small": "{parts} may or may not form clusters: the group is too small to tell, with fewer than "
    f"{FEWEST_JUDGED} subjects.",
}
_TERMS = {
    "Type": "A set of eyes, noses or mouths that look alike. Any data can be split into types. They are distinct "
    "clusters only if there are gaps between them, and unclustered if there are none.",
    "Stable": "A type is stable if it comes out again when the subjects are drawn again at random.",
    "Eigenfeatures": "The main ways in which a part’s images vary, which are their principal components.",
    "Silhouette and Dunn’s index": "Two measures that rise as the types get tighter and further apart.",
}
_EVENED = (
    "Each was weighted by a soft window around its outline, and a quadratic surface was subtracted from "
    "its log intensity to remove lighting and the level of the skin. Eyes were centred on their corners, "
    "with the iris moved to look ahead; parts on the midline were averaged with their mirror image."
)
_RECIPES = {
    "frontal": "Before the cut, each face was warped to its standardised shape, and in a face turned by over "
    f"{MIRRORED_FROM}° the mirror image of the near side came to replace the far side. {_EVENED} This shading "
    f"and the part’s standardised points were scored on {SCORES} fixed axes, learnt from the Face Research Lab "
    "London Set, along which people differ most and their poses and lights least.",
    "steady": f"{_EVENED} Each was then scaled to a standard contrast, the main directions in which simulated "
    "lamps and cameras change it were projected out, and its blurred outline was joined to it.",
    "even": _EVENED,
    "paper": "Each was masked by its grown outline and centred on its centroid.",
}


def taxonomy_section(
    groups: Sequence[ValidatedTaxonomy], averages: Sequence[Averages], k: int | None, recipe: str, seed: int
) -> Section:
    cases = [(validated, part) for validated in groups for part in validated.taxonomy.parts]
    trust = (
        "How far to trust them. Jaccard is a type’s mean overlap with its best match after resampling the "
        f"subjects: from {STABLE} it is stable, and up to {DISSOLVED} it dissolves. Seeds is the adjusted "
        "Rand index between runs. The silhouette, of one part a subject, stands beside that of Gaussian "
        "data with the same covariance. A small p alone shows that the data are not Gaussian, not that "
        "they have gaps."
    )
    tone = (
        "Whether the types merely sort by skin tone (the grey of the cheeks) or exposure (that of the "
        "whites of the eyes). A type can predict tone through shape alone, where the two go together in "
        "the sample."
    )
    pose = (
        "Whether the types describe the person or the photo. The spread of types is due to pose or smile as far as "
        "it goes when those are regressed out. Where subjects have several photos, the last columns say how often "
        "two of a subject’s photos have the same type."
    )
    found = (
        "The types found for each group and part. K clusters were made. Those of a single subject were set aside, and "
        "the rest are the types. An image of a cluster that was set aside joined a type that was near enough, or is an "
        "outlier with no type."
    )
    blocks: list[Block] = [
        Listing(found, pd.DataFrame(_overview(*case) for case in cases)),
        Listing(trust, pd.DataFrame(_trust(*case) for case in cases)),
        Listing(pose, pd.DataFrame(_pose(*case) for case in cases)),
        Listing(tone, pd.DataFrame(_tone(*case) for case in cases)),
    ]
    for validated, shown in zip(groups, averages, strict=True):
        blocks += _group_blocks(validated, shown, recipe, swept=k is None)
    findings = [line for validated in groups for line in _findings(validated)]
    notes = [note for validated in groups for note in _notes(validated, k, recipe)]
    notes.append(f"The types’ representatives and members are single people, and are in taxonomy/{PAGE}.")
    methods = _methods(groups[0].taxonomy, k, recipe, seed)
    if expression := groups[0].expression:
        methods += (
            f" Mouths were typed only in the {expression} photos, which were the commoner; a photo counted as "
            f"smiling from a smile of {LEAST_SMILE}."
        )
    return Section("Taxonomy", findings, blocks, methods, notes, _headlines(groups), terms=_TERMS)


def _headlines(groups: Sequence[ValidatedTaxonomy]) -> list[str]:
    counts = []
    for part in groups[0].taxonomy.parts:
        sizes = [len(each.taxonomy.parts[part].sizes) for each in groups]
        counts.append(f"{'–'.join(map(str, sorted({min(sizes), max(sizes)})))} {part}")
    who = f"Each of {len(groups)} groups has" if len(groups) > 1 else "The faces have"
    structures = [found.structure for each in groups for found in each.stabilities.values()]
    if clustered := structures.count("clustered"):
        verdict = (
            f"They are distinct clusters in {clustered} of the {counted(len(structures), 'set')} of types."
        )
    elif set(structures) == {"too small"}:
        verdict = "There are too few subjects to tell whether they are distinct clusters."
    else:
        verdict = "They were not shown to be distinct clusters, so take them as a convenient partition."
    jaccard = [value for each in groups for found in each.stabilities.values() for value in found.jaccard]
    stable = f"Of the {len(jaccard)} types, {sum(value >= STABLE for value in jaccard)} are stable under resampling."
    return [f"{who} {with_and(counts)} types. {verdict} {stable}"]


def _findings(validated: ValidatedTaxonomy) -> list[str]:
    taxonomy = validated.taxonomy
    rows = {part: validated.summary(part) for part in taxonomy.parts}
    counts = with_and([counted(row["types"], f"{part} type") for part, row in rows.items()])
    first = f"{counted(len(taxonomy.ids), 'photo')} give {counts}."
    if (eyes := rows.get("eye")) and not math.isnan(eyes["sides_agree"]):
        which = "photos" if validated.circumstances.two_sided.all() else "the frontal photos"
        first += (
            f" Both eyes share a type in {eyes['sides_agree']:.0%} of {which} "
            f"({eyes['sides_agree_by_chance']:.0%} by chance)."
        )
    verdicts = [
        verdict.format(parts=_plural(parts).capitalize())
        for structure, verdict in _VERDICTS.items()
        if (parts := [part for part, row in rows.items() if row["structure"] == structure])
    ]
    stable = sum(int((found.jaccard >= STABLE).sum()) for found in validated.stabilities.values())
    verdicts.append(
        f"Stable under resampling: {stable} of the {sum(row['types'] for row in rows.values())} types."
    )
    verdicts.append(
        f"Skin tone accounts for {_span(row['due_to_tone'] for row in rows.values())} of the spread between "
        f"types, and a part’s type predicts {_span(row['tone_explained'] for row in rows.values())} of the "
        "variance in tone."
    )
    person = (
        f"Pose accounts for {_span(row['due_to_pose'] for row in rows.values())} of the spread between types, and "
        f"smiling for {_span(row['due_to_smile'] for row in rows.values())}."
    )
    if kept := {part: row for part, row in rows.items() if not math.isnan(row["type_kept"])}:
        shares = with_and([f"{row['type_kept']:.0%} for {part}s" for part, row in kept.items()])
        chance = _span(row["type_kept_by_chance"] for row in kept.values())
        person += (
            f" The share of pairs of a subject’s photos with the same type is {shares} ({chance} by chance)."
        )
    return [opened(taxonomy.group, line) for line in (first, " ".join(verdicts), person)]


def _span(shares: Iterable[float]) -> str:
    """Write a range of shares, such as `10–24%`."""
    known = [share for share in shares if not math.isnan(share)]
    ends = dict.fromkeys(percent(pick(known), 0) for pick in (min, max) if known)
    return f"{'–'.join(ends)}%" if ends else "an unknown share"


def _plural(parts: Sequence[str]) -> str:
    return with_and([f"{part}s" for part in parts])


def _overview(validated: ValidatedTaxonomy, part: str) -> dict[str, object]:
    types = validated.taxonomy.parts[part]
    clusters = types.sweep.k[types.sweep.chosen].item()
    return {
        "Group": validated.taxonomy.group,
        "Part": part,
        "Images": types.labels[types.placement.typed].size,
        "Eigenfeatures": len(types.codebook.axes),
        "Variance explained": f"{types.explained:.1%}",
        "Dunn’s index": fixed(types.sweep.dunn[types.sweep.chosen].item(), 3),
        "K": clusters,
        "Clusters set aside": clusters - len(types.sizes),
        "Types": len(types.sizes),
        "Outlier images": types.placement.outliers.sum(),
    }


def _trust(validated: ValidatedTaxonomy, part: str) -> dict[str, object]:
    row = validated.summary(part)
    return {
        "Group": validated.taxonomy.group,
        "Part": part,
        "Structure": row["structure"],
        "Jaccard": fixed(row["jaccard"]),
        "Seeds": fixed(row["seed_agreement"]),
        "Silhouette": fixed(row["subject_silhouette"]),
        "Gaussian": fixed(row["null_silhouette"]),
        "p": fixed(row["p"]),
        "Sides agree, %": percent(row["sides_agree"], 0),
    }


def _pose(validated: ValidatedTaxonomy, part: str) -> dict[str, object]:
    row = validated.summary(part)
    return {
        "Group": validated.taxonomy.group,
        "Part": part,
        "Spread of types due to pose, %": percent(row["due_to_pose"], 0),
        "Due to smile, %": percent(row["due_to_smile"], 0),
        "Same type, %": percent(row["type_kept"], 0),
        "By chance, %": percent(row["type_kept_by_chance"], 0),
        "κ": fixed(row["type_kept_kappa"]),
    }


def _tone(validated: ValidatedTaxonomy, part: str) -> dict[str, object]:
    row = validated.summary(part)
    return {
        "Group": validated.taxonomy.group,
        "Part": part,
        "Spread of types due to tone, %": percent(row["due_to_tone"], 0),
        "Due to exposure, %": percent(row["due_to_exposure"], 0),
        "Tone that the type predicts, %": percent(row["tone_explained"], 0),
        "Exposure that it predicts, %": percent(row["exposure_explained"], 0),
    }


def _notes(validated: ValidatedTaxonomy, k: int | None, recipe: str) -> list[str]:
    taxonomy, notes, limits = validated.taxonomy, [], []
    if (mouths := taxonomy.parts.get("mouth")) and (untyped := int((~mouths.placement.typed).sum())):
        notes.append(
            f"The mouth types are of {validated.expression} mouths, since a mouth does not keep its type through "
            f"a smile. That leaves {counted(untyped, 'photo')} with no mouth type. Their face codes have M00 "
            "for the mouth."
        )
    counts = list(taxonomy.parts.values())[-1].sweep.k
    if k is None and counts[-1] < method.MOST_CLUSTERS:
        limits.append(f"K was limited to {counts[0]}–{counts[-1]}")
    if (fewest := min(len(types.codebook.axes) for types in taxonomy.parts.values())) < _most_axes(recipe):
        limits.append(f"there were as few as {fewest} eigenfeatures")
    if limits:
        notes.append(f"The sample is small, so {' and '.join(limits)}.")
    if len(set(taxonomy.subjects)) > MOST_RESAMPLED:
        notes.append(
            f"Stability was measured on {MOST_RESAMPLED:,} subjects drawn at random, which "
            "understates that of the whole group."
        )
    if withheld := sum(int((~types.shareable).sum()) for types in taxonomy.parts.values()):
        notes.append(
            f"The portable file leaves out {counted(withheld, 'type')} of too few people to average, so it gives "
            "their members the next nearest type. A smaller K avoids that."
        )
    for part, types in taxonomy.parts.items():
        singles = types.sweep.single_element_clusters[types.sweep.chosen].item()
        if k is None and singles > method.MOST_SINGLES:
            notes.append(
                f"Every K left over {method.MOST_SINGLES} single-element {part} clusters; "
                "the fewest was taken."
            )
    return [opened(taxonomy.group, note) for note in notes]


def _most_axes(recipe: str) -> int:
    return SCORES if recipe == "frontal" else method.EIGENFEATURES


def _group_blocks(validated: ValidatedTaxonomy, averages: Averages, recipe: str, swept: bool) -> list[Block]:
    taxonomy, prefix = validated.taxonomy, validated.taxonomy.prefix
    atlas = (
        "The average of each type’s members, with its code, share and bootstrap Jaccard index J (bold if stable). "
        "Left parts are mirrored. A type of too few people to average is left blank."
    )
    trust = (
        "Top: the parts on the first two eigenfeatures, coloured and numbered by type; outliers are black. "
        f"Middle: how well each type comes out again in {RESAMPLES} resamples (blue if stable). Bottom: the "
        f"silhouette of the data (red) against up to {NULL_DRAWS} unclustered samples of the same covariance; "
        f"below {SLIGHT} (dotted), structure is slight."
    )
    sweep = (
        "Dunn’s index (line; higher means tighter, better separated clusters) and single-element clusters "
        f"(bars) for each K. Open dots have more than {method.MOST_SINGLES} single-element clusters. The ring "
        "marks the chosen K."
    )
    if recipe == "frontal":
        sweep += (
            f" It is in the top third of the range, unless a smaller K has an index over {method.SEPARATED}."
        )
    tone = "Skin tone by type: a dot for each photo, and each type’s mean in red."
    blocks: list[Block] = [
        Heading(opened(taxonomy.group, f"Codes that start with {prefix}")),
        Figure(f"atlas_{prefix}", atlas, partial(sheets.atlas, validated, averages)),
    ]
    blocks.append(Figure(f"stability_{prefix}", trust, partial(figures.trust, validated)))
    if swept:
        blocks.append(Figure(f"dunn_{prefix}", sweep, partial(figures.dunn_curves, taxonomy)))
    blocks.append(Figure(f"tone_{prefix}", tone, partial(figures.tones, validated), folded=True))
    return blocks


def _methods(taxonomy: Taxonomy, k: int | None, recipe: str, seed: int) -> str:
    choice = (
        f"with K fixed at {k}"
        if k
        else f"for K from {method.FEWEST_CLUSTERS} to {method.MOST_CLUSTERS} (fewer in small groups). "
        f"The K with the highest Dunn index among those with at most {method.MOST_SINGLES} single-element clusters "
        "was kept, and those clusters were removed as outliers; a cluster of one subject counted as single-element"
    )
    if recipe == "frontal" and len(set(taxonomy.subjects)) < len(taxonomy.subjects):
        choice += ". Each subject’s photos were averaged for the clustering, and then typed one by one"
    if recipe == "frontal" and not k:
        choice += (
            f". A K below two thirds of the largest counted only with a Dunn index over {method.SEPARATED}"
        )
    if recipe in ("frontal", "steady"):
        choice += (
            ". Small clusters were topped up by k-means with a least size (Bradley, Bennett and Demiriz, 2000), and "
            "each part took the nearest centre; an outlier within reach of a type joined it"
        )
    if recipe == "frontal":
        choice += (
            ". Before that, unless the clusters lay well apart, each centre’s distance from the mean was moved "
            "half way to the median of those distances"
        )
    return (
        f"{_plural(list(taxonomy.parts)).capitalize()} were cut from the aligned grey faces, and left parts "
        f"were mirrored. {_RECIPES[recipe]} Within each group, each part was described by at most "
        f"{_most_axes(recipe)} principal components (eigenfeatures) and clustered by k-means "
        f"({method.STARTS} starts, seed {seed}) {choice}. Stability was measured by the Jaccard index over "
        f"{RESAMPLES} bootstrap samples of subjects (Hennig, 2007) and the adjusted Rand index between "
        f"{SEEDS} seeds. The mean silhouette of one part a subject (of at most {MOST_TESTED}) was compared with "
        f"that of up to {NULL_DRAWS} Gaussian samples of the same covariance, stopping once {ENOUGH_REACHED} had "
        "reached it (Besag and Clifford, 1991). The data and each sample were clustered alike, with any choice of K "
        "and of outliers made anew. A part "
        f"counted as clustered at p ≤ {LEVEL}, {LEAST_EXCESS} times the Gaussian "
        f"silhouette and a mean Jaccard index of {STABLE}, and as weakly clustered if it lacked only the "
        f"last and its silhouette was over {SLIGHT}. Groups of fewer than {FEWEST_JUDGED} subjects were "
        "not judged."
    )
