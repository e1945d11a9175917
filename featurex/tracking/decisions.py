"""Keeping the user's decisions on the same faces while files are renamed, edited and added.

A decision follows exact content. Where an exclusion may or may not cover a changed file, that file is
`undecided`: it stays out until the user answers.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from featurex.errors import listing
from featurex.inputs.subjects.linking import Subjects
from featurex.inputs.subjects.matching import row_digest
from featurex.shape import gpa
from featurex.store.decisions import Decisions, Exclusion
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index
from featurex.tracking.picture_hashes import hashes_of, note_pictures, remembers

log = logging.getLogger("featurex")


def follow_decisions(folder: Folder, kind: str, before: Index, after: Index, subjects: Subjects) -> None:
    """Extend the decisions to what they cover in a kind's new index."""
    decisions = folder.decisions
    _follow_acceptances(decisions, before, after)
    if not decisions.exclusions:
        return
    owners = subjects.of_all(after)
    _follow_inputs(decisions, kind, before, after)
    for exclusion in decisions.exclusions:
        if exclusion.of_subject:
            _follow_subject(exclusion, before, after, owners, subjects)
    note_covered(folder, after)
    for entry, owner, covering in zip(
        after.everything, owners, decisions.covering(after.everything), strict=True
    ):
        if entry.outputs and before.is_new(entry) and not covering:
            _follow_copy(decisions, entry, owner, hashes_of(folder.path, entry))


def note_covered(folder: Folder, index: Index) -> None:
    """Give each exclusion every digest and picture hash of the inputs that it covers."""
    for exclusion, entries in _covered(folder.decisions, index.everything).items():
        exclusion.extend([digest for entry in entries for digest in entry.digests])
        note_pictures(folder.path, exclusion, entries)


def _covered(decisions: Decisions, entries: Sequence[Entry]) -> dict[Exclusion, list[Entry]]:
    found = defaultdict(list)
    for entry, exclusions in zip(entries, decisions.covering(entries), strict=True):
        for exclusion in exclusions:
            found[exclusion].append(entry)
    return found


def _follow_acceptances(decisions: Decisions, before: Index, after: Index) -> None:
    """Let a file with new metadata keep its acceptance, and name the inputs whose points have changed."""
    accepted = [entry for entry in before.made if decisions.is_accepted(entry, before.points_of(entry))]
    digests, lapsed = {digest for entry in accepted for digest in entry.digests}, []
    keys = {entry.key for entry in before.made}
    for entry in (entry for entry in after.made if entry.has_any(digests)):
        if decisions.is_accepted(entry, after.points_of(entry)):
            decisions.accept(entry, after.points_of(entry))
        elif entry.key not in keys:
            lapsed.append(entry.id)
    if lapsed:
        log.warning(
            "The points or the landmark files of %s have changed, so they are checked again and no longer accepted.",
            listing(lapsed),
        )


def _follow_inputs(decisions: Decisions, kind: str, before: Index, after: Index) -> None:
    """Follow the exclusions of single inputs through new names, and question the files that replace them."""
    covered_before, covered_now = _covered(decisions, before.everything), _covered(decisions, after.entries)
    by_id = {entry.id: entry for entry in after.entries if entry.digests}
    for exclusion in (each for each in decisions.exclusions if each.kind == kind):
        names = {exclusion.name, *(entry.id for entry in covered_before[exclusion])}
        if exclusion.undecided:
            names.update(entry.id for entry in before.everything if entry.has_any(exclusion.undecided))
        now = [entry.id for entry in covered_now[exclusion]]
        if now and exclusion.name not in now:
            exclusion.name = now[0]
        if not names.issuperset(now):
            continue  # It was renamed, so a file under its old name is somebody else's.
        for entry in (by_id[name] for name in names - set(now) if name in by_id):
            if not before.is_new(entry):
                if before.is_renamed(entry) and entry.id == exclusion.name:
                    log.warning(
                        "%s was excluded, and is now another face's name. That face is used.", entry.id
                    )
                    exclusion.name = ""
            elif exclusion.digests:
                _question(exclusion, entry)
            else:
                exclusion.extend(entry.digests)  # Its file could not be decoded when it was excluded.
        if not now:
            for entry in _digitised_again(covered_before[exclusion], before, after):
                _question(exclusion, entry)


def _question(exclusion: Exclusion, entry: Entry) -> None:
    exclusion.undecided = sorted({*exclusion.undecided, *entry.digests})


def _digitised_again(excluded: Sequence[Entry], before: Index, after: Index) -> list[Entry]:
    """Return the changed specimens whose nearest old one is excluded, since saving a file may renumber them."""
    rows = [before.rows[entry.id] for entry in excluded if not entry.outputs and entry.id in before.rows]
    changed = (
        [entry for entry in after.made if entry.id in before.rows and before.is_new(entry)] if rows else []
    )
    old, new = before.arrays.get("landmarks"), after.arrays.get("landmarks")
    if not changed or old is None or new is None or old.shape[1:] != new.shape[1:]:
        return []
    some = slice(None, None, 1 + old.shape[1] // 500)
    shapes = np.concatenate([old[:, some], new[:, some][[after.rows[entry.id] for entry in changed]]])
    aligned = gpa(shapes).aligned.reshape(len(shapes), -1)
    nearest = (np.linalg.norm(aligned[: len(old)] - each, axis=1).argmin() for each in aligned[len(old) :])
    return [entry for entry, row in zip(changed, nearest, strict=True) if row in rows]


def _follow_subject(
    exclusion: Exclusion, before: Index, after: Index, owners: Sequence[str], subjects: Subjects
) -> None:
    """Keep out a subject's new files too. When their files are renumbered, move the exclusion to the new name."""
    inputs = [(entry, owner) for entry, owner in zip(after.everything, owners, strict=True) if entry.digests]
    others = {owner for entry, owner in inputs if not exclusion.covers(entry) and not before.is_new(entry)}
    theirs = [(entry, owner) for entry, owner in inputs if exclusion.covers(entry) and not entry.gone]
    named = [
        entry for entry, owner in inputs if exclusion.spelling(owner) == exclusion.name and not entry.gone
    ]
    keeps_name = any(map(exclusion.covers, named))
    # A copy that was filed under another subject by mistake does not make that subject the excluded one.
    new_names = Counter(
        owner
        for entry, owner in theirs
        if row_digest(owner) not in exclusion.other_rows
        and (subjects.is_pattern_new or (owner not in others and not before.has_place(entry)))
    )
    if keeps_name:
        # A file may come under the camera's name, and get the subject's later.
        for entry in filter(before.is_renamed, named):
            exclusion.extend(entry.digests)
            exclusion.unfinished |= exclusion.erased
    elif new_names:
        _rename(exclusion, new_names.most_common(1)[0][0], subjects)
    else:
        # The file may be another photo of the excluded subject, or another person who has taken their number.
        for entry in filter(before.is_renamed, named):
            _question(exclusion, entry)
    exclusion.former_rows = sorted(set(exclusion.former_rows) - set(map(row_digest, others)))
    for entry, owner in inputs:
        # A retake is named by its whole path only while the first photo, and no row, has its name.
        names = map(exclusion.spelling, (owner, owner.rpartition("/")[2])) if owner else ()
        if before.is_new(entry) and (exclusion.name in names or row_digest(owner) in exclusion.former_rows):
            exclusion.extend(entry.digests)


def _rename(exclusion: Exclusion, subject: str, subjects: Subjects) -> None:
    # A name that no table has, such as `withdrawn 7`, is no renumbering: the tables still call them by the old.
    if subjects.tables and exclusion.name and not subjects.has_row(subject):
        exclusion.former_rows.append(exclusion.row or row_digest(exclusion.name))
    exclusion.name = exclusion.spelling(subject)
    exclusion.row = row_digest(subject) if exclusion.erased else ""


def _follow_copy(decisions: Decisions, entry: Entry, owner: str, hashes: list[int]) -> None:
    """Keep out a new photo that looks like an excluded one, which may be long gone."""
    for exclusion in decisions.exclusions:
        if exclusion.original or not remembers(exclusion, hashes):
            continue
        if exclusion.erased:
            log.warning("%s is a copy of an erased subject's photo, and is not used.", entry.file)
            exclusion.extend(entry.digests)
            exclusion.other_rows.append(row_digest(owner))
        else:
            _question(exclusion, entry)
