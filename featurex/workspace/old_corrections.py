"""Migrating corrections that do not say which points they replaced."""

import numpy as np

from featurex.store.corrections import Corrections
from featurex.store.folder import Folder
from featurex.store.index import read_record


def migrate_corrections(folder: Folder) -> None:
    """Let an accepted correction stand against its landmark file as the study last read it.

    A correction that nobody accepted is left as it is, so that its photo is flagged until the user decides.
    """
    photos, accepted = folder.state.inputs.get("photos"), set(folder.decisions.accepted)
    if not (photos and photos.points and accepted and (index := folder.index("photos"))):
        return
    corrections = Corrections.load(folder.path, photos.point_scheme.name)
    for entry in index.made:
        saved = corrections.saved(entry.digests)
        if saved and saved.fixed is None and not saved.replaced and accepted.intersection(entry.digests):
            in_file = read_record(folder / entry.record)[1].get("uncorrected", np.empty(0)).tolist()
            corrections.set(
                entry.digests, entry.id, np.array(saved.landmarks), pupils=saved.pupils, replaced=in_file
            )
