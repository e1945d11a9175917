"""What the user decided about the inputs. It follows their content, and nothing but the user removes it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from featurex.store.documents import json_digest

DECISIONS_FILE = "review.json"


@dataclass
class Exclusion:
    """Of one input with its copies, or of a whole subject."""

    name: (
        str  # the input's id or the subject, as last seen. Of an erased subject, only its `anonymous` digest
    )
    digests: list[str]  # of every file and every decoded content that it has been seen to cover
    of_subject: bool = False
    erased: bool = False
    row: str = ""  # of an erased subject, the digest of the id by which tables find them
    former_rows: list[str] = field(default_factory=list)  # such digests that a renaming of files left behind
    other_rows: list[str] = field(default_factory=list)  # such digests of others who had a copy of their file
    unfinished: bool = False  # the study may still hold traces of this erased subject

    def covers(self, digests: Collection[str]) -> bool:
        return any(digest in self.digests for digest in digests)

    def extend(self, digests: Collection[str]) -> None:
        self.digests = sorted({*self.digests, *digests})

    def spelling(self, subject: str) -> str:
        """A subject's name as this exclusion would hold it."""
        return anonymous(subject) if self.erased else subject


def anonymous(name: str) -> str:
    return json_digest("subject", name)


@dataclass
class Decisions:
    exclusions: list[Exclusion] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)  # digests of the inputs whose warnings were looked at

    @property
    def erasures(self) -> list[Exclusion]:
        return [exclusion for exclusion in self.exclusions if exclusion.erased]

    @property
    def erased_digests(self) -> frozenset[str]:
        return frozenset(digest for erasure in self.erasures for digest in erasure.digests)

    def by_digest(self) -> dict[str, Exclusion]:
        return {digest: exclusion for exclusion in self.exclusions for digest in exclusion.digests}

    def exclude(self, id: str, digests: Collection[str]) -> None:
        if not any(each.covers(digests) and not each.of_subject for each in self.exclusions):
            self.exclusions.append(Exclusion(id, sorted(digests)))

    def let_in(self, digests: Collection[str]) -> None:
        """Take back the exclusions of one input. That of its subject stays."""
        self.exclusions = [each for each in self.exclusions if each.of_subject or not each.covers(digests)]

    def accept(self, digests: Collection[str], accepted: bool = True) -> None:
        self.accepted = sorted({*self.accepted, *digests} if accepted else set(self.accepted) - set(digests))
