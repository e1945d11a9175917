"""The measures' part of the report."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Chart

from featurex.analyses import standardising
from featurex.analyses.anatomy import Anatomy
from featurex.analyses.measure_names import FARKAS, LABELS, MEANINGS, unit_of
from featurex.errors import counted, listing
from featurex.report.formatting import fixed, significant
from featurex.report.groups import ALL
from featurex.report.section import Block, Figure, Listing, Section
from featurex.report.style import COLOURS, panels, short
from featurex.shape.measures import DISTANCES

_SPELT_OUT = 3
_SMALLEST_GROUP = 3  # that the report shows: a mean and SD of two subjects give both their values


def measures_section(
    subjects: pd.DataFrame, summary: pd.DataFrame, faces: int, anatomy: Anatomy, notes: Sequence[str]
) -> Section:
    """`subjects` has a `group` column and one for each measure."""
    names, kind = list(dict.fromkeys(summary.measure)), anatomy.sample.kind
    notes, small = list(notes), summary.n < _SMALLEST_GROUP
    if hidden := (subjects.groupby("group").size() < _SMALLEST_GROUP).sum():
        notes.append(
            f"The report leaves out {counted(hidden, 'group')} of under {_SMALLEST_GROUP} subjects: "
            "see measure/summary.csv."
        )
    summary = summary[~small]
    shown = subjects.loc[subjects.group.isin(summary.group), ["group", *names]]
    cells = {
        "Measure": [_label(name, kind) for name in summary.measure],
        "Group": summary.group,
        "n": summary.n,
        "Mean": summary["mean"].map(significant),
        "SD": summary.sd.map(significant),
    }
    blocks: list[Block] = []
    contrasts = [name for name in names if "contrast" in name]
    others = [name for name in names if name not in contrasts]
    if len(shown):
        blocks += [
            Figure(
                "measures",
                "A dot for each subject, and a box for each group’s quartiles. The methods define the "
                "measures.",
                partial(_distributions, shown[["group", *others]], anatomy.unit),
            ),
            Listing("The measures’ means and standard deviations.", pd.DataFrame(cells)),
        ]
    if len(shown) and contrasts:
        caption = "The contrast of the eyes, brows and lips with the skin around them."
        blocks.append(
            Figure("contrasts", caption, partial(_distributions, shown[["group", *contrasts]]), True)
        )
    if len(subjects) > 2:
        r = subjects[others].rename(columns=LABELS).corr().map(fixed).reset_index(names="Measure")
        blocks.append(
            Listing("Pearson’s correlations between the measures, over all subjects.", r, folded=True)
        )
    count = f"{counted(faces, 'face')} of {counted(len(subjects), 'subject')} measured."
    everybody = subjects.assign(group=ALL) if len(subjects) >= _SMALLEST_GROUP else shown
    findings = [count, *_results(shown if len(shown) else everybody, others, kind)]
    notes.insert(0, f"Any analysis takes these names as traits or covariates: {listing(names, len(names))}.")
    return Section("Measures", findings, blocks, _methods(names, anatomy), notes, findings[1:] or findings)


def _label(name: str, kind: str) -> str:
    return f"{LABELS[name]} ({unit})" if (unit := unit_of(name, kind)) else LABELS[name]


def _results(subjects: pd.DataFrame, names: Sequence[str], kind: str) -> list[str]:
    """The means of the first measures and of any distances or, with groups, those in which the groups differ most."""
    values = subjects[list(names)].dropna(axis=1, how="all")
    if subjects.group.nunique() < 2:
        spelt_out = [*values.columns[:_SPELT_OUT], *(name for name in values if unit_of(name, kind) == "mm")]
        means = [
            f"{_label(name, kind)}: {significant(values[name].mean())} (SD {significant(values[name].std())})"
            for name in dict.fromkeys(spelt_out)
        ]
        return [f"Means over {counted(len(values), 'subject')}. {'; '.join(means)}."] if means else []
    groups = values.groupby(subjects.group)
    fitted = groups.transform("mean").where(values.notna())
    shares = (fitted.var() / values.var()).dropna().nlargest(_SPELT_OUT - 1)
    sentences = []
    for name, share in shares.items():
        own = groups[name].mean()
        sentences.append(
            f"{_label(str(name), kind)} runs from a mean of {significant(own.min())} ({own.idxmin()}) to "
            f"{significant(own.max())} ({own.idxmax()}), and the groups account for {share:.0%} of its variance."
        )
    return [" ".join(["The groups differ most in these measures, which were not tested.", *sentences])]


def _methods(names: Sequence[str], anatomy: Anatomy) -> str:
    plain = [name for name in names if "contrast" not in name]
    farkas = {name: f" ({short})" for name, short in FARKAS.items() if anatomy.sample.kind == "scans"}
    sentences = [
        f"{LABELS[name].removesuffix(' (°)')}{farkas.get(name, '')} is {MEANINGS[name]}." for name in plain
    ]
    if pose := standardising.methods(anatomy.sample):
        sentences.insert(0, pose)
    if "eye_size" in names:
        sentences.append("The sizes of the features are in pupil distances.")
    if anatomy.sample.is_standardised:
        sentences.append(
            "Averageness was taken from symmetrised shapes. Asymmetry was not measured where "
            f"{standardising.NOT_FRONTAL}."
        )
    if any("contrast" in name for name in names):
        sentences.append(
            "A feature’s contrast with the skin around it is Michelson’s ratio in L* (above 0 where the feature "
            "is darker), and the feature’s value less the skin’s in a* and b*."
        )
    if any("asymmetry" in name for name in names) and anatomy.turns is not None:
        sentences.append(
            "The pattern that a turn of the head gives was projected out of each face’s asymmetry."
        )
    if anatomy.sample.kind == "scans":
        sentences.append(
            "Distances are in millimetres. Unless the lab gave points there, the widths of the face and the jaw were "
            "taken from each scan’s own surface, about 40 mm behind the inner eye corners."
        )
    if any(name.startswith("skin") for name in names):
        sentences.append("Skin colour was read from sRGB under D65, without highlights and hair.")
    return " ".join([*sentences, "A subject’s value is the mean over their faces."])


def _distributions(subjects: pd.DataFrame, unit: str = "") -> Chart:
    groups = {str(label): rows for label, rows in subjects.groupby("group")}
    names = list(subjects)[1:]
    figure, axes = panels(len(names), "Measures", (4 if unit else 3) if len(groups) < 6 else 2, 1.8)
    rng = np.random.default_rng(0)
    for each, name in zip(axes, names, strict=True):
        for place, rows in enumerate(groups.values()):
            jitter = rng.uniform(-0.22, 0.22, len(rows))
            each.plot(
                place + jitter,
                rows[name],
                "o",
                color=COLOURS[place % len(COLOURS)],
                markersize=2.2,
                markeredgewidth=0,
                alpha=0.6,
            )
            each.boxplot(
                rows[name].dropna(),
                positions=[place],
                widths=0.55,
                showfliers=False,
                showcaps=False,
                medianprops={"color": "black"},
                zorder=3,
            )
        labels = [short(label, 18, groups) if len(groups) > 1 else "" for label in groups]
        each.set_xticks(
            range(len(groups)),
            labels,
            rotation=45 * (len(groups) > 2),
            ha="right" if len(groups) > 2 else "center",
        )
        has_unit = name == "centroid_size" or (unit == "mm" and name in DISTANCES)
        farkas = f"\n{FARKAS[name]}" if unit == "mm" and name in FARKAS else ""
        each.set_title(LABELS[name] + (f" ({unit})" if has_unit else "") + farkas)
    return figure
