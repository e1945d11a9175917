"""Opening a study of an earlier format. No code outside this package knows those formats.

study.json is written last, and every step before it can be taken again, so a kill loses nothing.
"""

import logging

from featurex.inputs.subjects.linking import Subjects
from featurex.store.folder import Folder
from featurex.store.state import FORMAT_VERSION
from featurex.workspace.migration import format_1, format_2

log = logging.getLogger("featurex")


def migrate(folder: Folder, write: bool) -> Subjects:
    """Give the folder today's state, decisions and indexes, and return its tables. With `write`, save them."""
    saved = folder.earlier_format or {}
    is_first = saved["format"] == 1
    folder.state = format_1.state(saved) if is_first else format_2.state(saved)
    folder.indexes = {kind: format_2.index(folder, kind) for kind in folder.state.inputs}
    folder.decisions = format_2.decisions(folder, format_1.decisions(folder))
    subjects = format_2.with_names(format_1.subjects(folder))
    if write:
        if is_first:
            format_1.adopt_results(folder, subjects, saved["analyses"])
        format_2.rewrite_files(folder)
        folder.save_decisions()
        subjects.save(folder)
        folder.save()
        log.warning(
            "%s was migrated to study format %d, which earlier versions of featurex cannot open.",
            folder.path,
            FORMAT_VERSION,
        )
    folder.earlier_format = None
    return subjects
