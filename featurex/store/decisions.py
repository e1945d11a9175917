"""What the user decided about the inputs. A decision follows content, and nothing but the user removes it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from featurex.formats.files import spellings
from featurex.store.documents import digest_of, json_digest
from featurex.store.index import Entry

DECISIONS_FILE = "review.json"


@dataclass(eq=False)
class Exclusion:
    """The exclusion of one input with its copies, of one copy alone, or of a whole subject."""

    # The input's id or the subject's name, as last known. An erased subject has only the `anonymous` digest.
    name: str
    digests: list[str]  # of every file and every decoded content that it is known to cover
    kind: str = ""  # of the input, unless it is a subject's
    original: list[str] = field(default_factory=list)  # the digests of the input that a copy duplicates
    undecided: list[str] = field(default_factory=list)  # the digests of changed files that it may cover too
    picture_hashes: list[str] = field(default_factory=list)  # of the photos that it covers
    of_subject: bool = False
    erased: bool = False
    row: str = ""  # the digest of an erased subject's id in the tables
    former_rows: list[str] = field(default_factory=list)  # the same for ids before files were renamed
    other_rows: list[str] = field(default_factory=list)  # the same for others who had a copy of a file
    tables: list[str] = field(default_factory=list)  # the checksums of the tables when the subject was erased
    unfinished: bool = False  # the study may still hold traces of this erased subject

    def covers(self, entry: Entry) -> bool:
        # Only its name tells an exact copy from its original.
        is_original = entry.id != self.name and entry.has_any(self.original)
        return entry.has_any(self.digests) and not is_original

    def extend(self, digests: Collection[str]) -> None:
        self.digests = sorted({*self.digests, *digests})

    def spelling(self, subject: str) -> str:
        """Return a subject's name as this exclusion would hold it."""
        return anonymous(subject) if self.erased else subject


def anonymous(name: str) -> str:
    return json_digest("subject", name)


@dataclass
class Decisions:
    exclusions: list[Exclusion] = field(default_factory=list)
    # By each digest of an input, the digests of the points with which the user accepted it.
    accepted: dict[str, list[str]] = field(default_factory=dict)

    @property
    def erasures(self) -> list[Exclusion]:
        return [exclusion for exclusion in self.exclusions if exclusion.erased]

    @property
    def erased_digests(self) -> frozenset[str]:
        return frozenset(digest for erasure in self.erasures for digest in erasure.digests)

    @property
    def undecided_digests(self) -> frozenset[str]:
        return frozenset(digest for exclusion in self.exclusions for digest in exclusion.undecided)

    def covering(self, entries: Sequence[Entry]) -> list[list[Exclusion]]:
        """Return, for each entry, the exclusions that cover its content."""
        by_digest: dict[str, list[Exclusion]] = {}
        for exclusion in self.exclusions:
            for digest in exclusion.digests:
                by_digest.setdefault(digest, []).append(exclusion)
        candidates = (
            {each: None for d in entry.digests for each in by_digest.get(d, ())} for entry in entries
        )
        return [
            [each for each in found if each.covers(e)] for e, found in zip(entries, candidates, strict=True)
        ]

    def of_subjects(self, subjects: Iterable[str]) -> dict[str, Exclusion]:
        """Return the exclusion of each of these subjects who is excluded by name."""
        whole = {(each.erased, each.name): each for each in self.exclusions if each.of_subject}
        return {
            subject: exclusion
            for subject in (set(subjects) if whole else ())
            for name in reversed(spellings(subject))
            if (exclusion := whole.get((False, name)) or whole.get((True, anonymous(name))))
        }

    def exclude(self, kind: str, entry: Entry, original: Entry | None = None) -> None:
        """Exclude an input with its copies or, if it is a copy of `original`, alone."""
        self._settle(entry)
        same = (each for each in self.exclusions if (each.name, each.kind) == (entry.id, kind))
        if not any(each.covers(entry) or not (each.digests or entry.digests) for each in same):
            self.exclusions.append(
                Exclusion(entry.id, entry.digests, kind, original.digests if original else [])
            )

    def let_in(self, entry: Entry) -> None:
        """Take back the exclusions of one input. An exclusion of its subject stays."""
        self.exclusions = [each for each in self.exclusions if each.of_subject or not each.covers(entry)]
        self._settle(entry)

    def _settle(self, entry: Entry) -> None:
        for exclusion in (each for each in self.exclusions if each.undecided):
            exclusion.undecided = [digest for digest in exclusion.undecided if digest not in entry.digests]

    def accept(self, entry: Entry, points: np.ndarray | None) -> None:
        """Accept an input for as long as it has exactly these points."""
        for digest in entry.digests:
            self.accepted[digest] = sorted(
                {*self.accepted.get(digest, ()), *_what_is_accepted(entry, points)}
            )

    def withdraw_acceptance(self, digests: Iterable[str]) -> None:
        for digest in digests:
            self.accepted.pop(digest, None)

    def is_accepted(self, entry: Entry, points: np.ndarray | None) -> bool:
        accepted = [each for digest in entry.digests for each in self.accepted.get(digest, ())]
        return bool(accepted) and set(accepted).issuperset(_what_is_accepted(entry, points))


def _what_is_accepted(entry: Entry, points: np.ndarray | None) -> list[str]:
    """Return the digests of an input's points, and of any edited landmark file that its correction overrules."""
    # A hundredth of a pixel is far less than any edit, and far more than the noise of arithmetic.
    digest = "" if points is None else digest_of(np.rint(100 * points).astype("<i8", order="C"))
    if "points" in entry.facts:  # A scan's named points can change while its fit does not.
        return [json_digest(digest, entry.facts["points"], entry.facts["corrected"])]
    return [digest, entry.facts["edited_file"]] if "edited_file" in entry.facts else [digest]
