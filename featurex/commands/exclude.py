"""`featurex exclude`."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from featurex.commands.choosing import chosen_names
from featurex.commands.settings import ExcludeSettings
from featurex.errors import InputError, counted, listing
from featurex.inputs.following import excluded_as_subject
from featurex.inputs.likenesses import note_likenesses
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.subjects.matching import loose, row_digest
from featurex.store.corrections import Corrections
from featurex.store.decisions import Exclusion, anonymous
from featurex.store.results import Member, members_of, result_folders
from featurex.workspace.opening import Workspace
from featurex.workspace.traces import remaining_traces

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class _Input:
    id: str
    file: str
    subject: str
    digests: list[str]


def exclude(workspace: Workspace, settings: ExcludeSettings) -> None:
    with workspace.locked() as (folder, stored):
        # The user may have deleted a subject's photos just before erasing them.
        last_seen = deepcopy(folder.index("photos")) if settings.erase else None
        snapshot = workspace.refresh(folder, stored)
        inputs, tables = _inputs(snapshot), snapshot.subjects.tables
        former = [member for result in result_folders(folder.path) for member in members_of(result)]
        if last_seen:
            owners = stored.of([entry.id for entry in last_seen.entries])
            former += [
                Member("photos", entry.id, owner, entry.digests, entry.outcome)
                for entry, owner in zip(last_seen.entries, owners, strict=True)
            ]
        names, are_subjects = chosen_names(snapshot, settings)
        for name in names:
            if settings.undo:
                _let_in(snapshot, inputs, name)
            elif settings.erase:
                _erase(snapshot, inputs, former, name, are_subjects)
            else:
                _exclude(snapshot, inputs, name, are_subjects)
        if last_seen:
            for erasure in folder.decisions.erasures:
                note_likenesses(erasure, last_seen)
        if settings.undo:
            # An erased subject's rows must be read again.
            tables = [replace(each, digest=None) for each in tables]
        after = workspace.refresh(folder, replace(snapshot.subjects, tables=tables))
        was_used, is_used = (
            {(m.kind, m.id) for each in s.members.values() for m in each} for s in (snapshot, after)
        )
        changed = sorted(id for _, id in was_used ^ is_used)
        verb = "let in again" if settings.undo else "erased" if settings.erase else "excluded"
        if changed:
            log.info(
                "%s %s (%s). `featurex update` runs the analyses again.",
                counted(len(changed), "usable input"),
                verb,
                listing(sorted(set(changed))),
            )
        else:
            log.info("Analyses use the same inputs as before.")
        if settings.erase and names:
            erased = folder.decisions.erased_digests
            earlier = {name for m in former if not erased.isdisjoint(m.digests) for name in (m.id, m.subject)}
            for line in remaining_traces(snapshot, after, [*names, *earlier]):
                log.warning("%s", line)


def _inputs(snapshot: Snapshot) -> list[_Input]:
    return [
        _Input(entry.id, entry.file, row["subject"], entry.digests)
        for kind, index in snapshot.indexes.items()
        for entry, row in zip(index.entries, snapshot.rosters[kind].rows, strict=True)
    ]


def _named(inputs: Sequence[_Input], name: str) -> list[_Input]:
    return [each for each in inputs if name in (each.id, each.file)]


def _subject(snapshot: Snapshot, inputs: Sequence[_Input], name: str, former: Sequence[str] = ()) -> str:
    """The study's spelling of a subject, who may have a row and no file."""
    known = {*(each.subject for each in inputs), *snapshot.joined.without_file, *former}
    found = [name] if name in known else [each for each in known if loose(each) == loose(name)]
    if len(found) != 1:
        example = f" Give ids such as {inputs[0].id!r}, or subjects." if inputs else ""
        raise InputError(f"{snapshot.folder.path} has no input or subject {name!r}.{example}")
    return found[0]


def _exclude(snapshot: Snapshot, inputs: Sequence[_Input], name: str, as_subject: bool) -> None:
    decisions = snapshot.folder.decisions
    if (named := _named(inputs, name)) and not as_subject:
        for each in named:
            if not each.digests:
                raise InputError(f"{each.file} cannot be read, so it is not used and cannot be known again.")
            decisions.exclude(each.id, each.digests)
        if others := [each.id for each in inputs if each.subject == name and each not in named]:
            log.warning("Subject %s also has %s. To exclude them all, give `subject`.", name, listing(others))
        return
    subject = _subject(snapshot, inputs, name)
    decisions.exclusions = [
        each for each in decisions.exclusions if not (each.of_subject and each.name == subject)
    ]
    digests = {digest for each in inputs if each.subject == subject for digest in each.digests}
    others = _sharing_copies(snapshot, inputs, subject)
    decisions.exclusions.append(Exclusion(subject, sorted(digests), of_subject=True, other_rows=others))


def _let_in(snapshot: Snapshot, inputs: Sequence[_Input], name: str) -> None:
    decisions, named = snapshot.folder.decisions, _named(inputs, name)
    digests = {digest for each in named for digest in each.digests}

    def is_meant(exclusion: Exclusion) -> bool:
        if row_digest(name) in exclusion.former_rows:
            return True
        if exclusion.erased:
            return exclusion.name == anonymous(name) or exclusion.row == row_digest(name)
        if exclusion.of_subject or not named:
            return exclusion.name == name or (exclusion.of_subject and loose(exclusion.name) == loose(name))
        return exclusion.covers(digests)

    kept = [each for each in decisions.exclusions if not is_meant(each)]
    by_name = excluded_as_subject(replace(decisions, exclusions=kept), (each.subject for each in named))
    if subjects := [*(each.name for each in kept if each.covers(digests)), *by_name]:
        raise InputError(f"{name} is excluded with its subject, {subjects[0]}. Let that subject in again.")
    if len(kept) == len(decisions.exclusions):
        if not named:
            subject = _subject(snapshot, inputs, name)
            digests = {digest for each in inputs if each.subject == subject for digest in each.digests}
        if singly := [each.name for each in kept if each.covers(digests)]:
            log.warning("Subject %s was not excluded as a whole. Let in %s by name.", name, listing(singly))
        else:
            log.warning("%s was not excluded.", name)
    decisions.exclusions = kept


def _erase(
    snapshot: Snapshot, inputs: Sequence[_Input], former: Sequence[Member], name: str, as_subject: bool
) -> None:
    """Only decide it. Whichever command opens the study next carries it out, so a kill cannot leave it half done."""
    folder, decisions = snapshot.folder, snapshot.folder.decisions
    has_inputs = any(name in (each.id, each.file, each.subject) for each in inputs)
    if any(each.name == anonymous(name) for each in decisions.erasures) and not has_inputs:
        return
    named = [] if as_subject else _named(inputs, name)
    remembered = [
        *(member.subject for member in former),
        *(e.name for e in decisions.exclusions if not e.erased),
    ]
    for subject in {each.subject for each in named} or {_subject(snapshot, inputs, name, remembered)}:
        own = [each for each in inputs if each.subject == subject]
        names = {subject, *(each.id for each in own)}
        digests = {digest for each in own for digest in each.digests}
        # Their earlier photos go too, unless those have turned out to be another subject's.
        others = {digest for each in inputs if each.subject != subject for digest in each.digests}
        earlier = [member.digests for member in former if member.subject == subject]
        earlier += [each.digests for each in decisions.exclusions if each.name in names]
        corrections = Corrections.load(folder.path)
        stray = {file for file, id in corrections.unmatched(others, None).items() if id in names}
        earlier += [[digest] for digest, files in corrections.files.items() if files & stray]
        digests.update(digest for each in earlier if others.isdisjoint(each) for digest in each)
        digests.update(_of_copies(snapshot, names))
        for each in decisions.exclusions:
            if each.covers(digests) and not each.of_subject:
                digests.update(each.digests)
        # They may have been excluded or erased before, and this takes that decision's place.
        replaced = [
            each for each in decisions.exclusions if each.of_subject and each.name == each.spelling(subject)
        ]
        former_rows = [row for each in replaced for row in each.former_rows]
        digests.update(digest for each in replaced if each.erased for digest in each.digests)
        decisions.exclusions = [
            each
            for each in decisions.exclusions
            if not (each in replaced if each.of_subject else each.covers(digests))
        ]
        decisions.exclusions.append(
            Exclusion(
                anonymous(subject),
                sorted(digests),
                of_subject=True,
                erased=True,
                row=row_digest(subject),
                former_rows=former_rows,
                other_rows=[
                    *_sharing_copies(snapshot, inputs, subject),
                    *(row for each in replaced for row in each.other_rows),
                ],
                unfinished=True,
            )
        )


def _of_copies(snapshot: Snapshot, ids: set[str]) -> list[str]:
    """The digests of these inputs' copies, whatever their names."""
    digests = []
    for kind, roster in snapshot.rosters.items():
        originals = {row["copy_of"] or row["id"] for row in roster.rows if row["id"] in ids}
        for entry, row in zip(snapshot.indexes[kind].entries, roster.rows, strict=True):
            if (row["copy_of"] or row["id"]) in originals:
                digests += entry.digests
    return digests


def _sharing_copies(snapshot: Snapshot, inputs: Sequence[_Input], subject: str) -> list[str]:
    """The row digests of the other subjects under whom a copy of one of this subject's inputs is filed."""
    copies = set(_of_copies(snapshot, {each.id for each in inputs if each.subject == subject}))
    others = {
        each.subject for each in inputs if each.subject != subject and not copies.isdisjoint(each.digests)
    }
    return sorted(map(row_digest, others))
