"""The completion of older records with the derived values and descriptors that they lack, without their photos."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from featurex.errors import InputError, counted
from featurex.faces.alignment import aligned_from
from featurex.faces.features import FEATURES
from featurex.formats.files import read_bytes
from featurex.inputs.photos import derived
from featurex.inputs.photos.descriptors import Describer, facts_of, stored_descriptors
from featurex.inputs.photos.settings import PhotoSettings
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.store.index import DAMAGE, Entry, Index, read_arrays, unpack
from featurex.store.records import write_record
from featurex.store.state import Collection

log = logging.getLogger("featurex")
# For fewer records than this, starting processes takes more time than it saves.
_LEAST_PARALLEL = 100


def completed(
    study: Path, collection: Collection, index: Index, workers: Workers, save: bool = True
) -> Index:
    """Add the missing derived values and descriptors to the records, and return the updated index.

    Without `save`, as in a read-only study, only the returned index is completed.
    """
    settings = PhotoSettings.from_json(collection.settings)
    completer = _Completer(
        study.resolve(),
        Describer.of(collection),
        frozenset(settings.descriptors if save else ()),
        settings.pupil_distance,
        save,
    )
    if not (incomplete := [entry for entry in index.made if completer.has_work_for(entry)]):
        return index
    rows = {entry.id: row for row, entry in enumerate(index.made)}
    entries = {entry.id: entry for entry in index.entries}
    stacks = {name: stack.copy() for name, stack in index.arrays.items()}
    for entry, arrays in workers.map(completer, incomplete, "Completing records", _LEAST_PARALLEL):
        entries[entry.id] = entry
        for name, array in arrays.items():
            if name not in stacks or stacks[name].shape[1:] != array.shape:
                stacks[name] = np.zeros((len(rows), *array.shape), array.dtype)
            stacks[name][rows[entry.id]] = array
    if done := sum(not completer.has_work_for(entries[entry.id]) for entry in incomplete):
        log.info("Completed the records of %s from what the study stores.", counted(done, "photo"))
    return replace(index, entries=list(entries.values()), arrays=stacks)


@dataclass(frozen=True)
class _Completer:
    study: Path
    describer: Describer
    descriptors: frozenset[str]  # the descriptors that the settings ask for
    pupil_distance: int
    save: bool

    def has_work_for(self, entry: Entry) -> bool:
        return bool(derived.lacking(entry.facts) or self.descriptors.difference(stored_descriptors(entry)))

    def __call__(self, entry: Entry) -> tuple[Entry, dict[str, np.ndarray]]:
        """Complete one record, and return its entry and its new arrays for the index."""
        try:
            arrays = read_arrays(self.study / entry.record)
        except DAMAGE:
            return entry, {}  # The command that later reads this record reports the damage.
        facts, new = self._derived(entry, arrays["landmarks"])
        indexed = {name: new[name] for name in derived.indexed_arrays() if name in new}
        if not self.save:
            return replace(entry, facts=facts), indexed
        saved = Entry(**unpack(arrays.pop("entry")))
        held = stored_descriptors(saved)
        arrays = {name: array for name, array in arrays.items() if name in held or name not in FEATURES}
        if skipped := sorted(self.descriptors.difference(held)):
            arrays |= self.describer(arrays["landmarks"], arrays["segmented"], skipped)
        entry = replace(entry, facts=facts | facts_of(self.descriptors.union(held)))
        return write_record(self.study, entry, arrays | new), indexed

    def _derived(self, entry: Entry, landmarks: np.ndarray) -> tuple[dict, dict[str, np.ndarray]]:
        if not (wanted := derived.lacking(entry.facts)):
            return entry.facts, {}
        try:
            picture = read_bytes(self.study / entry.outputs[0])
            face = aligned_from(picture, landmarks, self.describer.scheme, self.pupil_distance)
        except InputError:
            log.warning("The aligned face of %s is missing or damaged. Add its photo again.", entry.id)
            return entry.facts, {}
        with opencv_on_one_thread():
            return derived.derive(derived.StoredPhoto(face, landmarks, entry.facts), wanted)
