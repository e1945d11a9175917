"""The measures' part of the report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Chart

from featurex.analyses import standardising
from featurex.analyses.anatomy import Anatomy
from featurex.analyses.measure.norms import SMALLEST_GROUP
from featurex.analyses.measure_names import FARKAS, LABELS, MEANINGS, unit_of
from featurex.analyses.own_measures import own_meaning, own_unit
from featurex.colour.skin import COLOURS as COLOUR_MEASURES
from featurex.errors import counted, listing
from featurex.report.formatting import fixed, significant
from featurex.report.groups import ALL
from featurex.report.section import Block, Figure, Listing, Section
from featurex.report.style import COLOURS, panels, short, wrapped
from featurex.shape.measures import DISTANCES
from featurex.store.state import Definition

_SPELT_OUT = 3


@dataclass(frozen=True)
class _Wording:
    """What the report calls each measure, for one kind of input."""

    kind: str
    own: Mapping[str, Definition]

    def name(self, measure: str) -> str:
        return measure if measure in self.own else LABELS[measure].removesuffix(" (°)")

    def unit(self, measure: str) -> str:
        if measure in self.own:
            return own_unit(self.own[measure], self.kind)
        return "°" if LABELS[measure].endswith("(°)") else unit_of(measure, self.kind)

    def label(self, measure: str) -> str:
        return self.name(measure) + (f" ({unit})" if (unit := self.unit(measure)) else "")

    def definition(self, measure: str) -> str:
        if measure in self.own:
            return f"{self.label(measure)} is {own_meaning(self.own[measure])}."
        farkas = f" ({FARKAS[measure]})" if self.kind == "scans" and measure in FARKAS else ""
        return f"{self.name(measure)}{farkas} is {MEANINGS[measure]}."


def measures_section(
    tables: Mapping[str, pd.DataFrame],
    anatomy: Anatomy,
    definitions: Sequence[Definition],
    reference: str | None,
    notes: Sequence[str],
) -> Section:
    """Describe the tables of `measure`. `definitions` are the lab's own measures."""
    subjects, summary = tables["subjects"][tables["subjects"].group != ""], tables["summary"]
    wording = _Wording(anatomy.sample.kind, {each.name: each for each in definitions})
    names, notes = list(dict.fromkeys(summary.measure)), list(notes)
    if hidden := (subjects.groupby("group").size() < SMALLEST_GROUP).sum():
        notes.append(
            f"The report leaves out {counted(hidden, 'group')} of under {SMALLEST_GROUP} subjects: "
            "see measure/summary.csv."
        )
    summary = summary[summary.n >= SMALLEST_GROUP]
    shown = _without_rare(subjects[subjects.group.isin(summary.group)], names)
    contrasts = [name for name in names if "contrast" in name and name in COLOUR_MEASURES]
    others = [name for name in names if name not in contrasts]
    usual = [name for name in others if name not in wording.own]
    blocks: list[Block] = []

    def figure(
        name: str, caption: str, measures: Iterable[str], unit: str = "", folded: bool = False
    ) -> Figure:
        titles = {each: _title(each, unit, wording) for each in measures if shown[each].notna().any()}
        return Figure(name, caption, partial(_distributions, shown, titles, 4 if unit else 3), folded)

    if len(shown):
        dots = "Each dot is a subject, and each box shows a group’s quartiles."
        if shown[list(wording.own)].notna().any(axis=None):
            blocks.append(figure("own_measures", f"The lab’s own measures. {dots}", wording.own))
        blocks += [
            figure("measures", f"{dots} The methods define the measures.", usual, anatomy.unit),
            _summary(summary, wording, tables["z_scores"] if reference else None),
        ]
    if shown[contrasts].notna().any(axis=None):
        caption = "The contrast of the eyes, brows and lips with the skin around them."
        blocks.append(figure("contrasts", caption, contrasts, folded=True))
    if len(subjects) > 2:
        r = subjects[others].corr().map(fixed).rename(index=wording.name, columns=wording.name)
        caption = "Pearson’s correlations between the measures, over all subjects."
        blocks.append(Listing(caption, r.reset_index(names="Measure"), folded=True))
    faces = int((tables["measures"].group != "").sum())
    count = f"{counted(faces, 'face')} of {counted(len(subjects), 'subject')} measured."
    everybody = _without_rare(subjects.assign(group=ALL), names)
    results = _results(shown if len(shown) else everybody, others, wording)
    against = f"the group {reference}" if reference else "their own group"
    notes[:0] = [
        f"Any analysis takes these names as traits or covariates: {listing(names, len(names))}.",
        f"The tables measure/z_scores.csv and measure/percentiles.csv compare each subject with {against}.",
    ]
    methods = _methods([name for name in names if name not in contrasts], bool(contrasts), anatomy, wording)
    if reference:
        methods += f" Z scores use the mean and standard deviation of the group {reference}."
    return Section("Measures", [count, *results], blocks, methods, notes, results or [count])


def _without_rare(subjects: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Blank a measure in each group where so few subjects have it that the report would give their values."""
    counts = subjects.groupby("group")[names].transform("count")
    return subjects[["group"]].join(subjects[names].where(counts >= SMALLEST_GROUP))


def _summary(summary: pd.DataFrame, wording: _Wording, z_scores: pd.DataFrame | None) -> Listing:
    """List each group's statistics and, if a reference group was chosen, its mean z score."""
    columns = {"Mean": "mean", "SD": "sd", "5th": "p5", "Median": "p50", "95th": "p95"}
    cells = pd.DataFrame(
        {"Measure": summary.measure.map(wording.label), "Group": summary.group, "n": summary.n}
    )
    cells = cells.assign(**{title: summary[name].map(significant) for title, name in columns.items()})
    caption = "Each measure’s mean, standard deviation and percentiles."
    if z_scores is not None:
        means = z_scores.groupby("group").mean(numeric_only=True).round(9) + 0
        cells["Mean z"] = [fixed(means.at[row.group, row.measure]) for row in summary.itertuples()]
        caption += f" The z scores are against the group {z_scores.reference.iloc[0]}."
    return Listing(caption, cells)


def _results(subjects: pd.DataFrame, names: Sequence[str], wording: _Wording) -> list[str]:
    """State the means of the main measures or, with groups, the measures in which the groups differ most."""
    values = subjects[list(names)].dropna(axis=1, how="all")
    if subjects.group.nunique() < 2:
        chosen = [name for name in values.columns if name in wording.own or wording.unit(name) == "mm"]
        spelt_out = [*values.columns[:_SPELT_OUT], *chosen]
        means = [
            f"{wording.label(name)}: {significant(values[name].mean())} (SD {significant(values[name].std())})"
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
            f"{wording.label(str(name))} runs from a mean of {significant(own.min())} ({own.idxmin()}) to "
            f"{significant(own.max())} ({own.idxmax()}), and the groups account for {share:.0%} of its variance."
        )
    return [" ".join(["The groups differ most in these measures, which were not tested.", *sentences])]


def _methods(names: Sequence[str], has_contrasts: bool, anatomy: Anatomy, wording: _Wording) -> str:
    sentences = list(map(wording.definition, names))
    if pose := standardising.methods(anatomy.sample):
        sentences.insert(0, pose)
    if "eye_size" in names:
        sentences.append("The sizes of the features are in pupil distances.")
    if anatomy.sample.is_standardised:
        sentences.append(
            "Averageness was taken from symmetrised shapes. Asymmetry was not measured where "
            f"{standardising.NOT_FRONTAL}."
        )
    if has_contrasts:
        sentences.append(
            "A feature’s contrast with the skin around it is Michelson’s ratio in L* (above 0 where the feature "
            "is darker), and the feature’s value less the skin’s in a* and b*."
        )
    if "asymmetry" in names and anatomy.turns is not None:
        sentences.append(
            "The pattern that a turn of the head gives was projected out of each face’s asymmetry."
        )
    if anatomy.sample.kind == "scans":
        sentences.append(
            "Distances are in millimetres. Unless the lab gave points there, the widths of the face and the jaw were "
            "taken from each scan’s own surface, about 40 mm behind the inner eye corners."
        )
    if "skin_l" in names:
        sentences.append("Skin colour was read from sRGB under D65, without highlights and hair.")
    return " ".join([*sentences, "A subject’s value is the mean over their faces."])


def _title(measure: str, unit: str, wording: _Wording) -> str:
    """Return the title of a measure's panel. `unit` is the unit of the landmarks."""
    if measure in wording.own:
        return wrapped(measure, 20, wording.own) + (f"\n({unit})" if (unit := wording.unit(measure)) else "")
    has_unit = measure == "centroid_size" or (unit == "mm" and measure in DISTANCES)
    farkas = f"\n{FARKAS[measure]}" if unit == "mm" and measure in FARKAS else ""
    return LABELS[measure] + (f" ({unit})" if has_unit else "") + farkas


def _distributions(subjects: pd.DataFrame, titles: Mapping[str, str], across: int) -> Chart:
    groups = {str(label): rows for label, rows in subjects.groupby("group")}
    figure, axes = panels(len(titles), "Measures", across if len(groups) < 6 else 2, 1.8)
    rng = np.random.default_rng(0)
    for each, name in zip(axes, titles, strict=True):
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
        each.set_title(titles[name])
    return figure
