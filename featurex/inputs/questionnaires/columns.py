"""Find the column of each of a key's items in a table of answers."""

import re

from featurex.errors import InputError, listing
from featurex.formats.tables import Table, fold
from featurex.inputs.questionnaires.scales import BFI44, Key

_NUMBER = re.compile(r"[0-9]{1,4}")
_MARKED = re.compile(r"\d[\W_]*r\W*$", re.IGNORECASE)
_WORDING = re.compile(r"[.:)\]]?\s+[^\s\d].*", re.DOTALL)


def item_columns(table: Table, key: Key, prefix: str | None = None) -> dict[str, str]:
    """Return each item's column. If all items are named by numbers, they must be in one set of numbered columns."""
    names = list(dict.fromkeys(item.name for items in key.values() for item in items))
    if all(_NUMBER.fullmatch(name) for name in names):
        run = _numbered_run(table, {int(name) for name in names}, key, prefix)
        return {name: run[int(name)] for name in names}
    spellings = {fold(column): column for column in table.columns}
    if absent := [name for name in names if fold((prefix or "") + name) not in spellings]:
        raise InputError(
            f"{table.source} has no column for the key's items {listing(absent)}. "
            f"Its columns are {listing(table.columns, 12)}. Make the names agree."
        )
    return {name: spellings[fold((prefix or "") + name)] for name in names}


def _numbered_run(table: Table, numbers: set[int], key: Key, prefix: str | None) -> dict[int, str]:
    runs = _runs(table)
    if prefix is not None:
        exact = {name: run for name, run in runs.items() if _bare(name) == _bare(prefix)}
        runs = exact or {name: run for name, run in runs.items() if name.startswith(_bare(prefix) + "#")}
    whole = {name: run for name, run in runs.items() if numbers <= run.keys()}
    if not whole:
        best = max(runs.values(), key=lambda run: len(numbers & run.keys()), default={})
        beside = f" beside {next(iter(best.values()))[0]!r}" if len(numbers & best.keys()) > 1 else ""
        stem = (prefix or "Q").partition("#")[0]
        raise InputError(
            f"{table.source} has no column for item {listing(sorted(numbers - best.keys()))}{beside}. "
            f"Name the items alike, such as {stem}1 to {stem}{max(numbers)}."
        )
    if len(whole) > 1:
        raise InputError(
            f"{table.source} has several sets of numbered columns: {listing(map(repr, whole))}. "
            "Give `items` one of these."
        )
    ((name, run),) = whole.items()
    if twice := [columns for number, columns in run.items() if number in numbers and len(columns) > 1]:
        raise InputError(f"{table.source}: the columns {listing(twice[0])} are one item. Keep one of them.")
    found = {number: columns[0] for number, columns in run.items()}
    if prefix is None:
        _check_doubts(table.source, name, found, numbers, key)
    return found


def _check_doubts(source: str, name: str, found: dict[int, str], numbers: set[int], key: Key) -> None:
    """Stop if the columns may be the wrong ones or already reversed. The user confirms them by giving `items`."""
    # Q1 to Q47 may be three questions and then the BFI, and 1 to 60 is another inventory.
    is_bfi = key.keys() == BFI44.keys() and len(numbers) == 44
    if is_bfi and (others := sorted(found.keys() - numbers)):
        raise InputError(
            f"{source} also has {listing(found[number] for number in others)}, so its numbers may not be "
            f"the BFI's. If 1 to 44 are, give `items` {name!r}. If not, rename the columns."
        )
    if marked := [found[number] for number in sorted(numbers) if _MARKED.search(found[number])]:
        raise InputError(
            f"{source}: the columns {listing(marked, 4)} may have been reversed already. If they hold the "
            f"answers as given, give `items` {name!r}. If not, use a key that reverses nothing."
        )


def _runs(table: Table) -> dict[str, dict[int, list[str]]]:
    """Group the columns whose titles differ only in one number. Each group is named with # for that number."""
    runs: dict[str, dict[int, list[str]]] = {}
    for column in table.columns:
        for match in _NUMBER.finditer(column):
            before, after = column[: match.start()], column[match.end() :]
            # The question's text, or an R that marks a reversed item, does not set a column apart.
            after = "" if _WORDING.fullmatch(after) or _bare(after) in ("", "r") else after
            run = runs.setdefault(f"{_bare(before)}#{after.casefold()}", {})
            run.setdefault(int(match[0]), []).append(column)
    return runs


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
