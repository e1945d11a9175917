"""`featurex taxonomy`."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from featurex.analyses.analysis import Output
from featurex.analyses.context import Context
from featurex.analyses.taxonomy import portable
from featurex.analyses.taxonomy.codes import group_prefixes
from featurex.analyses.taxonomy.composites import commonest_composites
from featurex.analyses.taxonomy.expressions import commoner_expression, showing
from featurex.analyses.taxonomy.parts import describe_faces, pictures_of_parts
from featurex.analyses.taxonomy.portable import Portable
from featurex.analyses.taxonomy.private import private_files
from featurex.analyses.taxonomy.saved import SCORES, scores_file
from featurex.analyses.taxonomy.section import taxonomy_section
from featurex.analyses.taxonomy.settings import TaxonomySettings
from featurex.analyses.taxonomy.sheets import MOST_MEMBERS, Pictures
from featurex.analyses.taxonomy.stability import Stability, stability
from featurex.analyses.taxonomy.tables import Circumstances, ValidatedTaxonomy
from featurex.analyses.taxonomy.types import (
    FEWEST_FACES,
    PartTypes,
    Taxonomy,
    find_frontal_types,
    find_types,
    is_average,
)
from featurex.errors import InputError, counted
from featurex.faces.frontal import MIRRORED_FROM
from featurex.inputs.photos.saved_faces import SavedFace, saved_faces
from featurex.landmarks.refiner import NEWEST
from featurex.parallel import Workers
from featurex.store.documents import json_digest

log = logging.getLogger("featurex")


def run(context: Context, settings: TaxonomySettings) -> Output:
    k, parts, recipe, seed = settings.k, settings.parts, settings.recipe, settings.seed
    photos = context.sample("photos", parts)
    if recipe == "frontal":
        photos = context.standardised(photos.named)
    groups, saved = context.groups(photos.subjects, settings.group), saved_faces(context.folder)
    needed = max(FEWEST_FACES, k or 0)
    expression, notes = None, []
    if recipe == "frontal" and "mouth" in parts:
        expression = commoner_expression([saved[id] for id in photos.ids])
    typed = photos.take(np.flatnonzero(showing(expression, [saved[id] for id in photos.ids])))
    enough = {label for label, members in groups.items() if len(set(typed.of(members).subjects)) >= needed}
    if expression and not enough and len(parts) > 1 and max(map(len, groups.values())) >= needed:
        notes.append(
            f"Mouths have no types, because no group has {needed} subjects with the same expression."
        )
        log.warning("%s", notes[0])
        parts, expression, enough = tuple(part for part in parts if part != "mouth"), None, set(groups)
    taxonomies, greys, faces_of = [], [], []
    for label, prefix in group_prefixes(list(groups)).items():
        sample = photos.of(groups[label])
        if len(groups[label]) < needed:
            reason = f"the group has {counted(len(groups[label]), 'subject')}, and {needed} are needed"
            context.leave_out(groups[label], f"the taxonomy of {label}", reason)
            continue
        if label not in enough:
            reason = f"the group has fewer than {needed} subjects with a {expression} mouth"
            context.leave_out(groups[label], f"the taxonomy of {label}", reason)
            continue
        faces = [saved[id] for id in sample.ids]
        images, measured = describe_faces(faces, parts, recipe, context.workers)
        found = {
            part: _types(
                images.pop(part), faces, sample.subjects, expression if part == "mouth" else None, settings
            )
            for part in parts
        }
        taxonomies.append(Taxonomy(label, prefix, sample.ids, sample.subjects, found))
        greys.append(measured)
        faces_of.append(faces)
    if not taxonomies:
        alike = f", all with a {expression} mouth" if expression and len(parts) == 1 else ""
        raise InputError(
            f"No group has the {needed} subjects that this taxonomy needs{alike}. Add photos, or use larger groups "
            "or a smaller `k`."
        )

    pictures, stabilities = _drawn_and_checked(taxonomies, faces_of, recipe, seed, context.workers)
    validated = [
        ValidatedTaxonomy(taxonomy, stable, Circumstances.of(faces, measured, recipe), expression)
        for taxonomy, stable, faces, measured in zip(taxonomies, stabilities, faces_of, greys, strict=True)
    ]
    tables = [each.tables() for each in validated]
    joined = {name: pd.concat([each[name] for each in tables]) for name in tables[0]}
    digests = [saved[id].digest for taxonomy in taxonomies for id in taxonomy.ids]
    file = Portable(
        id=json_digest(
            recipe, digests, joined["members"].cluster.tolist(), joined["clusters"].representative.tolist()
        ),
        recipe=recipe,
        expression=expression,
        scheme=faces[0].scheme.name,
        refiner=context.snapshot.folder.state.inputs["photos"].models[NEWEST],
        pupil_distance=faces[0].pupil_distance,
        group_column=",".join(settings.group) or None,
        prefixes={each.group: each.prefix for each in taxonomies},
        subjects={each.prefix: len(set(each.subjects)) for each in taxonomies},
        codebooks={
            each.prefix: {part: t.codebook.restricted(t.shareable) for part, t in each.parts.items()}
            for each in taxonomies
        },
    )
    _report_withheld(taxonomies)
    whole = {each.prefix: {part: t.codebook for part, t in each.parts.items()} for each in taxonomies}
    files = {portable.FILE: file.to_bytes(), SCORES: scores_file(taxonomies, whole)}
    section = taxonomy_section(validated, [each.averages for each in pictures], k, recipe, seed)
    section.notes.extend(notes)
    return Output(joined, section, files | private_files(validated, pictures, recipe))


def _types(
    images: np.ndarray,
    faces: Sequence[SavedFace],
    subjects: Sequence[str],
    expression: str | None,
    settings: TaxonomySettings,
) -> PartTypes:
    """Find the types of one part, among the faces that have an expression if one is given."""
    typed, is_frontal = showing(expression, faces), settings.recipe == "frontal"
    find = find_frontal_types if is_frontal else partial(find_types, top_up=settings.recipe == "steady")
    k, seed = settings.k, settings.seed
    if typed.all():
        types = find(images, k, seed, subjects)
    else:
        types = find(images[typed], k, seed, np.compress(typed, subjects).tolist())
        types = replace(types, placement=types.codebook.place(images).only(typed))
    turned = np.array([abs(face.yaw) > MIRRORED_FROM for face in faces])
    return replace(types, turned=turned) if is_frontal else types


def _report_withheld(taxonomies: Sequence[Taxonomy]) -> None:
    """Warn if the portable file leaves out types, so that its maker knows before the file is sent."""
    shareable = np.concatenate([types.shareable for each in taxonomies for types in each.parts.values()])
    if not shareable.all():
        log.warning(
            "%s leaves out %s of the %s types, which have too few people to average, so it gives some faces "
            "other types than the study does. A smaller `k` avoids that.",
            portable.FILE,
            np.count_nonzero(~shareable),
            len(shareable),
        )


def _drawn_and_checked(
    taxonomies: Sequence[Taxonomy],
    faces_of: Sequence[Sequence[SavedFace]],
    recipe: str,
    seed: int,
    workers: Workers,
) -> tuple[list[Pictures], list[dict[str, Stability]]]:
    """Return each group's pictures and stabilities. The long tasks run together, so that no core waits."""
    groups = list(zip(taxonomies, faces_of, strict=True))
    checking = [_check(types, each.subjects, seed) for each in taxonomies for types in each.parts.values()]
    composing = [partial(commonest_composites, *group, recipe) for group in groups]
    results = workers.call_each([*checking, *composing], "Checking the types")
    checked, composites = iter(results), results[len(checking) :]
    pictures = [
        _pictures(*group, recipe, own, workers) for group, own in zip(groups, composites, strict=True)
    ]
    return pictures, [{part: next(checked) for part in each.parts} for each in taxonomies]


def _check(types: PartTypes, subjects: Sequence[str], seed: int) -> Callable[[], Stability]:
    typed = types.placement.typed
    scores, owners = types.placement.scores[typed], np.compress(typed, subjects).tolist()
    return partial(stability, scores, types.labels[typed], types.sweep.k.tolist(), owners, seed)


def _pictures(
    taxonomy: Taxonomy,
    faces: Sequence[SavedFace],
    recipe: str,
    composites: dict[str, np.ndarray],
    workers: Workers,
) -> Pictures:
    parts = taxonomy.parts
    shown = {part: _shown_members(types) for part, types in parts.items()}
    cut = pictures_of_parts(faces, {part: np.concatenate(shown[part]) for part in parts}, recipe, workers)
    members = {part: np.split(cut[part], np.cumsum(list(map(len, shown[part])))[:-1]) for part in parts}
    averages = {part: _averages(members[part], parts[part], taxonomy.subjects) for part in parts}
    return Pictures(members, averages, composites)


def _shown_members(types: PartTypes) -> list[np.ndarray]:
    """Return the (face, side) rows that the sheets show for each type, and last those of the outliers."""
    places = [*map(types.members, range(len(types.sizes))), np.argwhere(types.placement.outliers)]
    return [each[:MOST_MEMBERS] for each in places]


def _averages(
    members: Sequence[np.ndarray], types: PartTypes, subjects: Sequence[str]
) -> list[np.ndarray | None]:
    """Return the mean of each type's pictures, or None if they show too few people."""
    owners = (np.array(subjects)[types.members(label)[:MOST_MEMBERS, 0]] for label in range(len(types.sizes)))
    return [
        np.rint(pictures.mean(axis=0)).astype(np.uint8) if is_average(each) else None
        for pictures, each in zip(members[:-1], owners, strict=True)
    ]
