"""The `exclude` command, which excludes or erases inputs and subjects."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from featurex.commands.choosing import chosen_names
from featurex.commands.settings import ExcludeSettings
from featurex.errors import InputError, counted, listing
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.subjects.linking import Subjects
from featurex.inputs.subjects.matching import loose, row_digest
from featurex.store.corrections import Corrections
from featurex.store.decisions import Exclusion, anonymous
from featurex.store.index import REPLACED
from featurex.store.results import Member, members_of, result_folders
from featurex.tracking.decisions import note_covered
from featurex.workspace.opening import Workspace
from featurex.workspace.traces import remaining_traces

log = logging.getLogger("featurex")


def exclude(workspace: Workspace, settings: ExcludeSettings) -> None:
    with workspace.locked() as (folder, stored):
        before = workspace.refresh(folder, stored)
        subjects, (names, are_subjects) = before.subjects, chosen_names(before, settings)
        results = result_folders(folder.path) if settings.erase else []
        former = [member for result in results for member in members_of(result)]
        erasures = folder.decisions.erasures
        for name in names:
            if settings.undo:
                _undo_exclusion(before, name)
            elif settings.erase:
                _erase(before, former, name, are_subjects)
            else:
                _exclude(before, name, are_subjects)
        # Making the rosters extends the exclusions to copies. This must happen while the study still holds the
        # copies.
        for index in Snapshot.of(folder, subjects).indexes.values():
            note_covered(folder, index)
        if settings.undo:
            subjects = _with_rows_back(subjects, erasures, folder.decisions.erasures)
        after = workspace.refresh(folder, subjects)
        _log_changes(
            before, after, "let in again" if settings.undo else "erased" if settings.erase else "excluded"
        )
        if settings.erase and names:
            erased = folder.decisions.erased_digests
            earlier = {name for m in former if not erased.isdisjoint(m.digests) for name in (m.id, m.subject)}
            for line in remaining_traces(before, after, [*names, *earlier]):
                log.warning("%s", line)


def _with_rows_back(subjects: Subjects, before: list[Exclusion], after: list[Exclusion]) -> Subjects:
    """Mark the tables to be read again, so that the rows that an erasure dropped come back.

    While all erasures stand, a table that has not changed since an erasure still has the erased subject's row
    under that name, so it is not read again.
    """
    unchanged = {digest for each in after for digest in each.tables} if before == after else set()
    tables = [each if each.digest in unchanged else replace(each, digest=None) for each in subjects.tables]
    return replace(subjects, tables=tables)


def _log_changes(before: Snapshot, after: Snapshot, verb: str) -> None:
    was_used, is_used = (
        {(m.kind, m.id) for each in s.members.values() for m in each} for s in (before, after)
    )
    if changed := was_used ^ is_used:
        ids = listing(sorted({id for _, id in changed}))
        advice = " `featurex update` runs the analyses again." if after.folder.state.runs else ""
        log.info("%s %s (%s).%s", counted(len(changed), "usable input"), verb, ids, advice)
    else:
        log.info("The decision is saved. Analyses use the same inputs as before.")


def _exclude(snapshot: Snapshot, name: str, as_subject: bool) -> None:
    decisions = snapshot.folder.decisions
    if as_subject or not (named := snapshot.named(name)):
        subject = snapshot.subject_called(name)
        own = [each.entry for each in snapshot.of_subject(subject) if each.entry.gone != REPLACED]
        _exclude_subject(
            snapshot, Exclusion(subject, []), subject, {d for entry in own for d in entry.digests}
        )
        return
    # While a file cannot be decoded, an earlier record says which face its name belongs to.
    known = {each.kind for each in named if each.entry.digests}
    for each in (each for each in named if each.entry.digests or each.kind not in known):
        used = snapshot.named(each.row["copy_of"], each.kind)[0] if each.row["copy_of"] else None
        # A better copy may be in use for the subject who was named. Then the user means the picture, with all its
        # copies.
        original = used.entry if used and used.subject != name else None
        decisions.exclude(each.kind, each.entry, original)
        if original:
            log.warning(
                "%s is a copy of %s, which stays in use. To exclude both, exclude the one that is in use.",
                name,
                original.id,
            )
        if not each.entry.digests:
            log.warning(
                "%s cannot be read now, so the next file that has this name will be excluded.",
                each.entry.file,
            )
    ids = {each.entry.id for each in named}
    if others := [each.entry.id for each in snapshot.of_subject(name) if each.entry.id not in ids]:
        log.warning("Subject %s also has %s. To exclude them all, give `subject`.", name, listing(others))


def _exclude_subject(snapshot: Snapshot, exclusion: Exclusion, subject: str, digests: set[str]) -> None:
    """Add the exclusion of a subject, in place of any earlier one.

    An erasure also replaces the exclusions of the subject's single inputs.
    """
    decisions = snapshot.folder.decisions
    exclusion.of_subject = True
    exclusion.extend(digests)

    def is_taken_over(other: Exclusion) -> bool:
        if other.of_subject:
            return other.name == other.spelling(subject) and (exclusion.erased or not other.erased)
        return exclusion.erased and not digests.isdisjoint(other.digests)

    for other in list(filter(is_taken_over, decisions.exclusions)):
        exclusion.extend(other.digests)
        exclusion.picture_hashes += other.picture_hashes
        exclusion.undecided += other.undecided
        exclusion.former_rows += other.former_rows
        exclusion.other_rows += other.other_rows
        decisions.exclusions.remove(other)
    decisions.exclusions.append(exclusion)


def _undo_exclusion(snapshot: Snapshot, name: str) -> None:
    decisions, named = snapshot.folder.decisions, snapshot.named(name)
    # For a file that awaits the user's decision, this is the decision. The exclusion that raised the question stays.
    if undecided := [each for each in named if each.row["review"] == "undecided"]:
        for each in undecided:
            # The file shows another person, so that person has the excluded subject's name from now on.
            for exclusion in decisions.of_subjects([each.subject]).values():
                if each.entry.has_any(exclusion.undecided):
                    exclusion.name = exclusion.row = ""
            decisions.let_in(each.entry)
        return

    def is_meant(exclusion: Exclusion) -> bool:
        if row_digest(name) in exclusion.former_rows:
            return True
        if exclusion.erased:
            return exclusion.name == anonymous(name) or exclusion.row == row_digest(name)
        if exclusion.of_subject:
            return loose(exclusion.name) == loose(name)
        is_theirs = any(exclusion.covers(each.entry) for each in named)
        return is_theirs or (exclusion.name == name and not any(each.entry.digests for each in named))

    meant = list(filter(is_meant, decisions.exclusions))
    kept = replace(decisions, exclusions=[each for each in decisions.exclusions if each not in meant])
    subjects = [each.name for found in kept.covering([each.entry for each in named]) for each in found]
    if subjects := [*subjects, *kept.of_subjects(each.subject for each in named)]:
        raise InputError(f"{name} is excluded with its subject, {subjects[0]}. Let that subject in again.")
    if not meant:
        own = [] if named else [each.entry for each in snapshot.of_subject(snapshot.subject_called(name))]
        if singly := [each.name for found in kept.covering(own) for each in found]:
            log.warning("Subject %s was not excluded as a whole. Let in %s by name.", name, listing(singly))
        else:
            log.warning("%s was not excluded.", name)
    decisions.exclusions = kept.exclusions


def _erase(snapshot: Snapshot, former: Sequence[Member], name: str, as_subject: bool) -> None:
    """Record the decision to erase a subject.

    The next command that opens the study carries out the erasure, so a killed process cannot leave it half done.
    """
    decisions, named = snapshot.folder.decisions, [] if as_subject else snapshot.named(name)
    if not (named or snapshot.of_subject(name)) and any(
        e.name == anonymous(name) for e in decisions.erasures
    ):
        return
    remembered = [
        *(m.subject for m in former),
        *(each.name for each in decisions.exclusions if not each.erased),
    ]
    for subject in {each.subject for each in named} or {snapshot.subject_called(name, remembered)}:
        own = snapshot.of_subject(subject)
        names, digests = (
            {subject, *(each.entry.id for each in own)},
            {d for e in own for d in e.entry.digests},
        )
        # Photos that the study has dropped are erased too, unless they turned out to belong to another subject.
        others = {
            digest for each in snapshot.inputs if each.subject != subject for digest in each.entry.digests
        }
        corrections = Corrections.load(snapshot.folder.path)
        stray = {file for file, id in corrections.unmatched(others, None).items() if id in names}
        dropped = [
            *(member.digests for member in former if member.subject == subject),
            *(each.digests for each in decisions.exclusions if each.name in names),
            *([digest] for digest, files in corrections.files.items() if files & stray),
        ]
        digests.update(digest for each in dropped if others.isdisjoint(each) for digest in each)
        if not own:
            _say_nothing_found(snapshot, subject)
        erasure = Exclusion(anonymous(subject), [], erased=True, row=row_digest(subject), unfinished=True)
        erasure.tables = [each.digest for each in snapshot.subjects.tables if each.digest]
        _exclude_subject(snapshot, erasure, subject, digests)


def _say_nothing_found(snapshot: Snapshot, subject: str) -> None:
    unmatched = snapshot.joined.without_row if snapshot.joined.table else []
    log.warning(
        "No photo, scan or print was erased for %s, because the study has none under that name. If a file of "
        "theirs has another name, erase that name too.%s",
        subject,
        f" These names have a file but no row in the table: {listing(unmatched, 12)}." if unmatched else "",
    )
