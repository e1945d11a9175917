"""Find the subject of each file from the file's name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from featurex.errors import InputError
from featurex.formats.files import composed
from featurex.formats.suffixes import without_suffix
from featurex.formats.tables import fold
from featurex.inputs.subjects.matching import loose

_USUAL_PATTERNS = ("^([^_]+)_", "^([^-]+)-", "^([^ ]+) ", "^([^/]+)/", ".*_([^_]+)", "([0-9]+)")


def subjects_of(ids: Sequence[str], pattern: str | None, listed: Collection[str] = ()) -> list[str]:
    """Return each file's subject. `listed` are the ids in the tables.

    A file that the pattern does not match is treated as if there were no pattern.
    """
    # Files that differ only in suffix keep it in their ids, but are of one person.
    ids = [without_suffix(id) for id in ids]
    plain = _plain_names(ids, listed)
    if not pattern:
        return plain
    found = _captured(ids, pattern)
    # Spellings that differ in case are one subject, unless the table has a row for each.
    first = {fold(subject): subject for subject in reversed(found) if subject}
    rows = set(map(composed, listed))

    def spelling(subject: str) -> str:
        own, usual = composed(subject), composed(first[fold(subject)])
        return subject if own != usual and {own, usual} <= rows else first[fold(subject)]

    return [spelling(subject) if subject else name for subject, name in zip(found, plain, strict=True)]


def _plain_names(ids: Sequence[str], listed: Collection[str]) -> list[str]:
    """Use each file's name as its subject. Equal names in several folders are different people, unless listed."""
    if not any("/" in id for id in ids):
        return list(ids)
    rows = set(map(loose, listed))
    times = Counter(composed(id.rpartition("/")[2]) for id in set(ids))

    def name_of(id: str) -> str:
        *folders, name = id.split("/")
        # An imported id may hold a slash of its own, and a table may list whole paths.
        if loose(id) in rows:
            return id
        # In 1/1.jpg, 1/2.jpg and 2/1.jpg, the folder is the subject.
        is_listed = loose(name) in rows and rows.isdisjoint(map(loose, folders))
        return name if times[composed(name)] == 1 or is_listed else id

    return list(map(name_of, ids))


def _captured(ids: Sequence[str], pattern: str) -> list[str | None]:
    try:
        compiled = re.compile(composed(pattern))
    except re.error as error:
        raise InputError(f"`id_pattern` {pattern} is not a regular expression: {error}.") from error

    def subject_in(name: str) -> str | None:
        # An accent that is stored apart from its letter would not match \w.
        match = compiled.search(composed(name))
        subject = match[1 if compiled.groups else 0] if match else None
        # The subject keeps the spelling of the file's name.
        return unicodedata.normalize("NFD", subject) if subject and subject not in name else subject

    return [subject_in(id if "/" in pattern else id.rpartition("/")[2]) for id in ids]


def check_pattern(ids: Sequence[str], pattern: str | None) -> None:
    if pattern and ids and not any(_captured(ids, pattern)):
        raise InputError(
            f"`id_pattern` {pattern} matches no file, such as {ids[0]!r}. Put the part of the name that is the "
            r"subject in brackets: '^(\d+)_' takes 001 from 001_03.jpg."
        )


def suggestion(names: Sequence[str], cells: Sequence[str], pattern: str | None, otherwise: str = "") -> str:
    """Return advice for names that match no cell, with a pattern that fits these files if a common one does.

    If no common pattern fits, `otherwise` is added to the advice.
    """
    if pattern and not set(names).isdisjoint(subjects_of(cells, pattern)):
        return (
            "The table names files, and `id_pattern` makes several of them one subject. Keep one row for each "
            "subject, or give another pattern. For ratings, give this pattern to `featurex ratings` too."
        )
    listed = set(map(loose, cells))
    counts = {each: sum(loose(s) in listed for s in subjects_of(names, each)) for each in _USUAL_PATTERNS}
    best = max(counts, key=counts.__getitem__)
    if not pattern and 2 * counts[best] > len(names):
        return f'Add `id_pattern` "{best}", with which {counts[best]:,} of the {len(names):,} names match.'
    return (
        r"Give `id_pattern` to take the subject from the file name ('^(\d+)_' takes 001 from 001_03.jpg), "
        f"or `id_column` to use another column.{otherwise}"
    )
