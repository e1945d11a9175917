"""Find the faces, raters, traits and ratings in a table that is not a log of trials."""

from collections import Counter

import numpy as np
import pandas as pd

from featurex.errors import InputError, listing
from featurex.formats.tables import Table, fold, is_number
from featurex.inputs.ratings.answers import holds_ratings, how_to_label
from featurex.inputs.ratings.asking import Reading, ask
from featurex.inputs.ratings.files import FILE
from featurex.inputs.ratings.header import (
    is_bookkeeping,
    may_be_a_name,
    named_columns,
    numbered_raters,
    pictures_in,
    shape,
    titled,
)
from featurex.inputs.ratings.long_form import ROLES, UNNAMED, Layout, Titles
from featurex.inputs.ratings.patterns import FIELD, matching
from featurex.inputs.ratings.platforms import qualtrics
from featurex.inputs.ratings.settings import NO_RATER, RatingsSettings
from featurex.inputs.ratings.wide import FEWEST_FACES, as_faces, face_columns


def find_layout(table: Table, settings: RatingsSettings) -> Layout:
    """Find the layout from the header and the settings, or stop if it is unclear."""
    pattern = next((text for text in (settings.face, settings.rater) if text and FIELD.search(text)), None)
    values = named_columns(table, settings.value)
    in_rows = _columns_of_roles(table, settings, pattern, values)
    taken = {*in_rows.values(), table.find(settings.group or ""), FILE}
    is_survey = qualtrics.is_export(table)
    free = [
        column
        for column in (qualtrics.questions(table) if is_survey else table.columns)
        if column not in taken
    ]
    has_raters = True
    if pattern:
        in_titles = _matching(table, pattern, values or _numeric(table, free, settings), bool(values))
    elif "face" not in in_rows:
        in_titles = _faces_in_titles(table, free, values, settings)
        if not (values or is_survey):
            _check_not_traits(table, in_rows, list(in_titles), settings)
    elif (
        "rater" not in in_rows
        and not values
        and not _has_no_rater(table, settings)
        and numbered_raters(table)
    ):
        in_titles = {column: {"rater": column} for column in numbered_raters(table)}
    else:
        if "rater" not in in_rows and not _has_no_rater(table, settings):
            in_rows |= _unnamed_rater(
                table, in_rows, [column for column in free if column not in values], settings
            )
        has_raters = "rater" in in_rows
        in_titles = _traits_in_titles(table, in_rows, free, values, settings)
    if "face" not in {*in_rows, *next(iter(in_titles.values()))}:
        raise _no_face(table, free, settings)
    if is_survey and pattern and len(FIELD.findall(pattern)) > 1:
        in_titles = qualtrics.with_statements(table, in_titles)
    _name_trait(table, in_rows, in_titles, settings)
    sentence = _sentence(table, in_rows, in_titles, taken)
    return Layout(
        table,
        in_rows,
        in_titles,
        [f"Read an export of Qualtrics. {sentence}" if is_survey else sentence],
        has_raters,
    )


def _has_no_rater(table: Table, settings: RatingsSettings) -> bool:
    return fold(settings.rater or "") == NO_RATER and not table.find(NO_RATER)


def _columns_of_roles(
    table: Table, settings: RatingsSettings, pattern: str | None, values: list[str]
) -> dict[str, str]:
    """Find the columns that name the face, the rater and the trait."""
    is_anonymous = _has_no_rater(table, settings)
    given = {"face": settings.face, "rater": None if is_anonymous else settings.rater}
    in_rows = {role: table.require(text, role) for role, text in given.items() if text and text != pattern}
    if settings.trait and (column := table.find(settings.trait)) and column not in values:
        in_rows["trait"] = column
    for role in ROLES:
        column = titled(table, role)
        if role == "rater" and qualtrics.is_export(table):
            column = qualtrics.response_id(table) or column
        if column and column not in (*in_rows.values(), *values) and f"{{{role}}}" not in (pattern or ""):
            in_rows.setdefault(role, column)
    # An `id` or a `subject` is whichever of the two the header does not otherwise give.
    raters_in_titles = "{rater}" in pattern if pattern else bool(numbered_raters(table))
    is_long = len(values) == 1 or titled(table, "value")
    for column in filter(None, map(table.find, ("subject", "subject id", "id"))):
        if column not in in_rows.values():
            is_face = raters_in_titles or is_anonymous or ("rater" in in_rows and is_long and not pattern)
            in_rows.setdefault("face" if is_face and "{face}" not in (pattern or "") else "rater", column)
    if is_anonymous:
        in_rows.pop("rater", None)
    return in_rows


def _numeric(table: Table, columns: list[str], settings: RatingsSettings) -> list[str]:
    """Choose the numeric columns, and columns with similar titles whose words may be labels of answers."""
    numeric = {column for column in columns if holds_ratings(table, column, settings.labels)}
    answers = {cell for column in numeric for cell in set(table.values(column))} - {""}
    shapes = set(map(shape, numeric))
    return [
        column
        for column in columns
        if column in numeric or (shape(column) in shapes and not answers.isdisjoint(table.values(column)))
    ]


def _matching(table: Table, pattern: str, columns: list[str], are_chosen: bool) -> Titles:
    if FIELD.fullmatch(pattern) and not are_chosen:
        columns = list(
            filter(may_be_a_name, columns)
        )  # A pattern that fits every title must not take in an age.
    if found := matching(columns, pattern):
        return found
    raise InputError(
        f"{table.source} has no column of numbers that fits {pattern!r}. Its columns are {listing(table.columns, 20)}."
    )


def _faces_in_titles(table: Table, free: list[str], values: list[str], settings: RatingsSettings) -> Titles:
    columns = values or _numeric(table, free, settings)
    is_survey = qualtrics.is_export(table)
    if len(values) == 1 or (not values and not is_survey and titled(table, "value")):
        raise _no_face(table, free, settings)
    if is_survey and (found := qualtrics.described(table, columns, settings)):
        return found
    if not values:
        _check_not_words(table, [column for column in free if column not in columns], len(columns))
    if is_survey and not values:
        columns = qualtrics.asked_again(table, columns, settings)
    if is_survey and (found := qualtrics.rows_of_matrices(table, columns)):
        return found
    if found := as_faces(values) if values else face_columns(table, columns, settings):
        return found
    raise _no_face(table, free, settings)


def _check_not_words(table: Table, others: list[str], numeric: int) -> None:
    """Stop if more columns share answers in words than hold numbers, since the words are then the ratings."""
    answers = {column: set(table.values(column)) - {""} for column in others}
    counts = Counter(answer for own in answers.values() for answer in own)
    words = [
        column for column, own in answers.items() if any(counts[answer] >= FEWEST_FACES for answer in own)
    ]
    if len(words) >= max(numeric, FEWEST_FACES):
        shared = sorted({answer for column in words for answer in answers[column] if not is_number(answer)})
        raise InputError(
            f"{table.source}: the columns {listing(words, 3)} hold words. {how_to_label(shared)} If other columns "
            "hold the ratings, give them to `value`."
        )


def _check_not_traits(
    table: Table, in_rows: dict[str, str], columns: list[str], settings: RatingsSettings
) -> None:
    """Stop if column titles could be traits as well as faces, unless the table has one row for each rater."""
    if all(shape(column) != column for column in columns):
        return
    rater = in_rows.get("rater", "")
    rows = list(zip(*(table.columns[column] for column in in_rows.values()), strict=True))
    is_named = rater and (settings.rater or rater == titled(table, "rater"))
    if is_named and 1.5 * len(set(rows)) > len(rows):
        return
    others = [
        column for column in table.columns if column not in columns and (column != rater or not is_named)
    ]
    names = [
        column for column in others if len(set(table.columns[column])) > 2 and not is_bookkeeping(column)
    ]
    names = (
        [column for column in names if not holds_ratings(table, column)]
        or [rater] * (not is_named and bool(rater))
        or names
    )
    readings: list[Reading] = []
    for column in names[:3]:
        is_summary = len(set(table.columns[column])) == len(table.rows)
        changes = {"face": column, "rater": NO_RATER} if is_summary else {"face": column}
        readings.append((f"If {column!r} names the face, and {listing(columns, 3)} are traits", changes))
    if not is_named:
        readings.append((f"If {listing(columns, 3)} are faces, and each row is a rater", {"face": "{face}"}))
    raise ask(
        f"{table.source}: the header does not tell which column names the face. Give `face` one of: "
        f"{listing(table.columns, 20)}.",
        readings,
        settings,
    )


def _traits_in_titles(
    table: Table, in_rows: dict[str, str], free: list[str], values: list[str], settings: RatingsSettings
) -> Titles:
    if not values and (column := titled(table, "value")) in free:
        values = [column]
    if not values:
        values = [column for column in _numeric(table, free, settings) if not is_bookkeeping(column)]
        # A rater's age or a face's published mean is the same in all their rows, as no rating is.
        owners = [table.columns[in_rows[role]] for role in ("face", "rater") if role in in_rows]
        values = [
            column for column in values if not any(_describes(table.values(column), each) for each in owners)
        ] or values
        if not values or ("trait" in in_rows and in_rows["trait"] != FILE and len(values) > 1):
            raise ask(
                f"{table.source}: the header does not tell which column holds the ratings. Give `value` one of: "
                f"{listing(free, 20)}.",
                [(f"If {column!r} holds the ratings", {"value": (column,)}) for column in values[:4]],
                settings,
            )
    return {column: {"trait": column} for column in values}


def _describes(cells: list[str], owners: list[str]) -> bool:
    """Tell whether a column is constant within each face or rater, although they have several rows."""
    pairs = [pair for pair in zip(owners, cells, strict=True) if pair[1]]
    count = len({owner for owner, _ in pairs})
    return len(pairs) >= max(2 * count, count + 4) and len(set(pairs)) == count


def _unnamed_rater(
    table: Table, in_rows: dict[str, str], free: list[str], settings: RatingsSettings
) -> dict[str, str]:
    """Use the file as the rater, or use no rater. Stop and ask if a column seems to name the raters."""
    keys = [in_rows[role] for role in ("face", "trait") if role in in_rows] + [FILE] * (FILE in table.columns)
    rows = pd.DataFrame({column: table.columns[column] for column in keys}).groupby(keys).ngroup().to_numpy()
    are_repeated = len(rows) >= 1.5 * (rows.max() + 1)
    value = titled(table, "value")
    readings: list[Reading] = []
    if not are_repeated and FILE in table.columns and FILE not in in_rows.values():
        return {"rater": FILE}
    if are_repeated:
        for column in free:
            codes, names = pd.factorize(np.array(table.columns[column], object))
            pairs = len(np.unique(rows * len(names) + codes))
            # A rater has several rows, and seldom sees a face more than twice.
            fits = 2 * len(names) <= len(rows) <= 2 * pairs and pairs >= 1.5 * (rows.max() + 1)
            # Where columns of numbers may be traits, a rater's must be that of no face twice.
            if not value and not settings.value and holds_ratings(table, column):
                fits &= pairs == len(rows) or np.ptp(np.bincount(codes)) == 0
            if fits and column != value and not is_bookkeeping(column):
                readings.append((f"If {column!r} ({listing(names, 3)}) names the rater", {"rater": column}))
        if FILE in table.columns:
            readings.append(("If each file comes from one rater", {"rater": FILE}))
        if not readings:
            return {}
    elif not value and not settings.value:
        readings.append(("If each column of numbers is a rater", {"rater": "{rater}"}))
    readings.append(("If the table does not say who gave the ratings", {"rater": NO_RATER}))
    raise ask(f"{table.source}: the header does not tell which column names the rater.", readings, settings)


def _name_trait(table: Table, in_rows: dict[str, str], in_titles: Titles, settings: RatingsSettings) -> None:
    name = settings.trait if settings.trait and not table.find(settings.trait) else None
    if name and ("trait" in in_rows or len({roles.get("trait") for roles in in_titles.values()}) > 1):
        table.require(name, "trait")
    for roles in in_titles.values():
        roles["trait"] = name or roles.get("trait", UNNAMED)


def _no_face(table: Table, free: list[str], settings: RatingsSettings) -> InputError:
    pictures = [column for column in free if any(map(pictures_in, table.columns[column][:50]))]
    return ask(
        f"{table.source}: the header does not tell which column names the face. Give `face` one of: "
        f"{listing(table.columns, 20)}. With a column for each face, give their pattern, such as 'Q2_{{face}}'.",
        [(f"If {column!r} names the face", {"face": column}) for column in pictures[:3]],
        settings,
    )


def _sentence(table: Table, in_rows: dict[str, str], in_titles: Titles, taken: set[str | None]) -> str:
    parts = [f"the {role} from {column!r}" for role, column in in_rows.items()]
    parts.append(f"the ratings from {listing(map(repr, in_titles), 4)}")
    columns = qualtrics.questions(table) if qualtrics.is_export(table) else table.columns
    spare = [
        repr(column)
        for column in columns
        if column not in {*taken, *in_rows.values()} and column not in in_titles
    ]
    return f"Took {'; '.join(parts)}." + (f" Not used: {listing(spare, 12)}." if spare else "")
