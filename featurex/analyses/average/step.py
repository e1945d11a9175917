"""`featurex average`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd

from featurex.analyses.analysis import Output
from featurex.analyses.anatomy import Anatomy, equal_weights
from featurex.analyses.average.blending import Face, ShapeBlender, Step
from featurex.analyses.average.directions import (
    Direction,
    along,
    between,
    usable_traits,
    weights_of,
)
from featurex.analyses.average.distances import distances
from featurex.analyses.average.photos import TRANSFORM_METHODS, PhotoBlender
from featurex.analyses.average.picture_settings import PictureSettings
from featurex.analyses.average.section import Transforms, averages_section
from featurex.analyses.average.settings import AverageSettings
from featurex.analyses.context import Context
from featurex.analyses.naming import rows_named
from featurex.analyses.weights import FEWEST_SHOWN, extremes
from featurex.errors import InputError, counted, listing
from featurex.inputs.photos.originals import originals_of, outside_image, template_of
from featurex.inputs.sample import Sample
from featurex.report.plates import stems
from featurex.settings import Names

log = logging.getLogger("featurex")
Files = Iterator[tuple[str, bytes | str]]


@dataclass(frozen=True)
class Average:
    name: str
    title: str  # of the figure that it is in
    label: str
    subjects: list[str]
    within: str = ""  # the group of a trait's composite


def run(context: Context, settings: AverageSettings) -> Output:
    sample = context.shapes_as_they_are()
    averages = _averages(context, sample, settings.group, settings.traits, settings.extremes, settings.seed)
    direction = None
    if settings.between:
        named = {each.name: each.subjects for each in averages}
        direction = between(context, sample, named, settings.between)
    elif settings.along:
        direction = along(context, sample, settings.along, settings.covariates)
    rows, notes = _rows(sample, settings.transform), list[str]()
    outside = direction.outside if direction else ()
    blender = _blender(context, sample, settings, outside, notes)

    # The transforms come first, since their pass over the photos gives the average of everybody too.
    transformed = _transforms(sample, blender, direction, rows, settings) if direction else None
    listed, sets, made = [], dict[str, dict[str, Sequence[np.ndarray]]](), {}
    rivals: dict[tuple[str, str], dict[str, list[str]]] = {}
    names = stems(context.aliases.restored(each.name) for each in averages)
    for average, stem in zip(averages, names, strict=True):
        count, weights = (
            len(average.subjects),
            np.pad(weights_of(sample, average.subjects), (0, len(outside))),
        )
        face = made[f"faces/average_{stem}"] = blender.average(weights, count >= FEWEST_SHOWN)
        listed.append((average.name, count, f"faces/average_{stem}{face.suffix}"))
        if face.pictures:
            sets.setdefault(average.title, {})[f"{average.label} (n\u00a0=\u00a0{count})"] = face.pictures
            own = rivals.setdefault((average.title, average.within), {})
            own[average.name.replace("_", " ")] = average.subjects
    tables = {
        "averages": pd.DataFrame(listed, columns=["average", "n", "file"]),
        "members": pd.DataFrame(
            [(each.name, subject) for each in averages for subject in each.subjects],
            columns=["average", "subject"],
        ),
    }
    files, transforms = _files(made, made.values()), None
    if transformed:
        tables["transforms"], more, transforms = transformed
        files = chain(files, more)
    spread, gaps = distances(Anatomy(sample), settings.symmetric, [*rivals.values()]) if sets else (None, [])
    section = averages_section(sets, len(averages), spread, gaps, transforms, blender.methods)
    section.notes.extend(notes)
    return Output(tables, section, streamed=files)


def _blender(
    context: Context, sample: Sample, settings: AverageSettings, outside: Sequence[Path], notes: list[str]
) -> PhotoBlender | ShapeBlender:
    if not (sample.kind == "photos" and sample.scheme):
        given, usual = settings.to_json(), AverageSettings().to_json()
        for name in (*(each.name for each in PictureSettings.options()), "texture", "colour_amounts"):
            if given[name] != usual[name]:
                raise InputError(f"`{name}` is for photos, and these are {sample.kind}. Leave it out.")
        return ShapeBlender(Anatomy(sample), settings.symmetric, context.workers)
    originals = originals_of(sample)
    if missing := sum(bool(each.stand_in) for each in originals):
        context.note_stand_ins()
        notes.append(
            f"With {counted(missing, 'original photo')} unavailable, the study's smaller aligned faces stood in."
        )
        log.warning("%s", notes[-1])
    for path in outside:
        originals.append(outside_image(path, sample.scheme))
        context.note_file(str(path))
        context.note_file(str(template_of(path)))
    everybody = np.pad(equal_weights(sample.subjects), (0, len(outside)))
    # Under a condition, the frame still suits the whole study, so that two conditions share it.
    whole = context.whole_sample("photos") if context.choice and not settings.separately else None
    study = originals_of(whole) if whole else originals[: len(sample.ids)]
    return PhotoBlender(originals, everybody, study, settings, context.workers)


def _transforms(
    sample: Sample,
    blender: PhotoBlender | ShapeBlender,
    direction: Direction,
    rows: list[int],
    settings: AverageSettings,
) -> tuple[pd.DataFrame, Files, Transforms]:
    """Make the transforms, and return their table, their files and what the report may show of them."""
    amounts = settings.amounts or ((-2, 2) if direction.unit else (-0.5, 0.5))
    has_colour = sample.kind == "photos" and not settings.shape_only
    colours = settings.colour_amounts or (amounts if has_colour else (0,))
    pairs = np.transpose(np.broadcast_arrays(amounts, colours)) + 0.0
    steps = sorted({Step(0.0, 0.0), *(Step(*pair) for pair in pairs.tolist())})
    average, others = blender.transforms(direction.weights, steps, rows)

    def label(step: Step, unit: str, joint: str) -> str:
        shape, colour = (f"{amount:+g}{unit}" for amount in step)
        return f"{shape}{joint}{colour}" if settings.colour_amounts else shape

    ids = ["", *(sample.ids[row] for row in rows)]
    names = [
        f"transforms/{stem}_{label(step, '', '_colour_')}"
        for stem in stems(["average", *ids[1:]])
        for step in steps
    ]
    table = pd.DataFrame(
        [(id, *step) for id, step in product(ids, steps)], columns=["id", "amount", "colour_amount"]
    )
    table.insert(2, "file", [name + average[0].suffix for name in names])
    shown = {
        label(step, direction.unit, ", colour ").replace("-", "−") if any(step) else "Average": face.pictures
        for step, face in zip(steps, average, strict=True)
        if all(direction.may_show(sample, amount) for amount in step)
    }
    hidden = len(steps) - 1 - len(shown.keys() - {"Average"})
    described = Transforms(
        direction.words,
        len(rows),
        shown if len(shown) > 1 else {},
        hidden,
        any(step.colour for step in steps),
        TRANSFORM_METHODS if isinstance(blender, PhotoBlender) else "",
    )
    if sample.kind != "photos":
        del table["colour_amount"]
    if isinstance(blender, PhotoBlender):
        table["misfit"] = np.repeat(["", *blender.misfits(rows, ids[1:])], len(steps))
    return table, _files(names, chain(average, others)), described


def _files(names: Iterable[str], faces: Iterable[Face]) -> Files:
    for name, face in zip(names, faces, strict=True):
        yield from ((name + suffix, content) for suffix, content in face.files.items())


def _averages(
    context: Context, sample: Sample, group: Names, names: Names, count: int | None, seed: int
) -> list[Average]:
    groups, rng = context.groups(sample.subjects, group), np.random.default_rng(seed)
    averages = [Average(label, "Average faces", label, members) for label, members in groups.items()]
    # Read over all groups, since one of them may hold only one of a trait's two values.
    subjects = sorted(subject for members in groups.values() for subject in members)
    traits = usable_traits(context, subjects, names, "traits") if names else []
    for label, members in groups.items():
        prefix = f"{label} " if group else ""
        for trait in (each.take(np.flatnonzero(np.isin(subjects, members))) for each in traits):
            context.leave_out(np.compress(~trait.known, members).tolist(), trait.name, "no value")
            sides = extremes(trait, count, rng)
            if min(map(len, sides)) == 0 or np.ptp(trait.values[trait.known]) == 0:
                context.leave_out(
                    members, f"the composites of {trait.name}", "their group has no high and low scorers"
                )
                continue
            for side, rows in zip(trait.levels or ("low", "high"), sides, strict=True):
                name = f"{prefix}{trait.name} {side}".replace(" ", "_")
                chosen = sorted(members[row] for row in rows)
                averages.append(Average(name, f"Composites of {trait.name}", prefix + side, chosen, label))
    return averages


def _rows(sample: Sample, names: Names) -> list[int]:
    """Find the rows of the inputs that have these ids or belong to these subjects."""
    if [name.lower() for name in names] == ["all"] and names[0] not in sample.ids:
        return list(range(len(sample.ids)))
    found = {name: rows_named(sample, name) for name in names}
    if unknown := sorted(name for name, rows in found.items() if not len(rows)):
        raise InputError(
            f"`transform` names no usable input: {listing(map(repr, unknown))}. Give ids such "
            f"as {sample.ids[0]!r}, subjects, or all."
        )
    return sorted(
        {*np.flatnonzero(np.isin(sample.subjects, names)).tolist(), *map(int, chain(*found.values()))}
    )
