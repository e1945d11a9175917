"""The photos of a study that become stimuli."""

import logging
from dataclasses import dataclass

import numpy as np

from featurex.analyses.average.pictures import Pictures
from featurex.analyses.context import Context
from featurex.analyses.naming import rows_named
from featurex.analyses.runs import track_results
from featurex.commands.stimuli.delivery import unknown_face
from featurex.commands.stimuli.matched_sets import MatchedSets, matched_sets
from featurex.commands.stimuli.settings import StimulusSettings
from featurex.errors import InputError, counted, listing
from featurex.formats.tables import fold
from featurex.formats.tables.sexes import sexes
from featurex.inputs.photos.originals import check_in_reach, originals_of
from featurex.inputs.sample import Sample
from featurex.inputs.snapshot import Snapshot
from featurex.parallel import Workers
from featurex.pictures.framing import CUT

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class Chosen:
    """The chosen photos, the methods' sentences on how they were chosen, and any matched sets that they form.

    `pictures` holds the study's frame, if the choice depended on it.
    """

    sample: Sample
    methods: list[str]
    sets: MatchedSets | None = None
    pictures: Pictures | None = None


def chosen_photos(snapshot: Snapshot, settings: StimulusSettings, workers: Workers) -> Chosen:
    """Apply `only`, then `where`, and then choose any matched sets among the photos that are left."""
    sample, methods = _named(snapshot, settings.only), list[str]()
    if not (settings.where or settings.contrast):
        return Chosen(sample, methods)
    context = Context(track_results(snapshot), Workers(), "photos", where=settings.where)
    if settings.where:
        if not len(rows := np.flatnonzero(np.isin(sample.ids, context.sample("photos").ids))):
            raise InputError("No photo in `only` meets `where`. Leave out one of the two.")
        sample, methods = sample.take(rows), [context.choice_methods()]
        log.info("%s", methods[0])
    if not settings.contrast:
        return Chosen(sample, methods)
    pictures = None
    if not settings.separately:
        check_in_reach(originals_of(sample))
        pictures = Pictures.of(originals_of(snapshot.sample("photos")), settings, workers)
        sample = _with_whole_faces(sample, pictures, methods)
    sets = matched_sets(context, sorted(set(sample.subjects)), settings)
    rows = np.flatnonzero(np.isin(sample.subjects, sets.members.index))
    return Chosen(sample.take(rows), [*methods, sets.methods], sets, pictures)


def _with_whole_faces(sample: Sample, pictures: Pictures, methods: list[str]) -> Sample:
    """Leave out the faces that the frame cuts. Long faces gather in one set, where cut chins would give it away."""
    is_cut = np.array([pictures.misfit(photo) == CUT for photo in originals_of(sample)])
    # A frame that cuts most faces is a close crop that the user has asked for.
    if not 0 < is_cut.mean() <= 0.5:
        return sample
    methods.append(
        f"The sets were chosen without {counted(int(is_cut.sum()), 'photo')} whose face the frame would cut."
    )
    log.warning(
        "%s Fewer faces are cut with `--align procrustes` or a smaller `--eye-distance`.", methods[-1]
    )
    return sample.take(np.flatnonzero(~is_cut))


def _named(snapshot: Snapshot, names: tuple[str, ...]) -> Sample:
    sample = snapshot.sample("photos")
    rows = {name: rows_named(sample, name) for name in names}
    for name in [name for name, own in rows.items() if not len(own)]:
        if "=" not in name:
            raise unknown_face(snapshot, sample, name, ", or a level, as in gender=female")
        rows[name] = _rows_of_level(snapshot, sample, *name.split("=", 1))
    return sample.take(np.unique(np.concatenate(list(rows.values())))) if rows else sample


def _rows_of_level(snapshot: Snapshot, sample: Sample, variable: str, level: str) -> np.ndarray:
    table, column = Context(track_results(snapshot), Workers(), "photos").column(
        sample.subjects, variable.strip(), "only"
    )
    levels = table.levels(column)
    cells, wanted = list(map(fold, levels)), fold(level)
    same = sexes({*cells, wanted})
    rows = np.flatnonzero([same.get(cell, cell) == same.get(wanted, wanted) for cell in cells])
    if not len(rows):
        known = listing(sorted(set(levels) - {""}), 20)
        raise InputError(f"No usable photo has {column} = {level}. Give `only` one of its levels: {known}.")
    return rows
