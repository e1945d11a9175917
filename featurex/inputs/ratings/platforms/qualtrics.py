"""Read Qualtrics exports. Each row is a response, and the header has titles, questions and, in CSV, import ids."""

import re
from collections import Counter, defaultdict
from itertools import groupby
from typing import Any

from featurex.errors import counted, listing
from featurex.formats.tables import Table, fold
from featurex.inputs.ratings.asking import Reading, ask
from featurex.inputs.ratings.header import pictures_in, plain, shape
from featurex.inputs.ratings.long_form import UNNAMED, Titles
from featurex.inputs.ratings.settings import RatingsSettings
from featurex.inputs.ratings.wide import FEWEST_FACES, as_setting

# The fields that Qualtrics records about every response. The legacy format titles them V1 to V10.
_RESPONSE_FIELD = re.compile(
    r"startdate|enddate|status|ipaddress|progress|duration\W+in seconds\W*|finished|recordeddate|responseid"
    r"|responseset|recipient\w+|external(data)?reference|location\w+|distributionchannel|userlanguage|sc\d+"
    r"|q (recaptcha|relevantid|totalduration|ballotbox|duplicate|straightlining|unanswered).*"
)
# The columns of a timing question, and those of display order.
_NO_ANSWER = re.compile(r"\b(first click|last click|page submit|click count|display order)\b")
_DISPLAY_ORDER = re.compile(r"_DO(_|$)|^DO-")
_LOOP = re.compile(r"[X@]?(?P<turn>\d+)_(?P<tag>.+)")
_LEGACY_LOOP = re.compile(r"(?P<tag>.+?) ?\((?P<turn>\d+)\)")
_LIBRARY_FILE = re.compile(r"https?://\S+=((?:IM|F)_\w+)")
_AUTOMATIC = re.compile(r"Q(ID)?[\d_.]+", re.IGNORECASE)  # a title that its author did not change
_SPAM = ("8", "12", "spam", "imported spam")  # in the column Status, as a number or as text
_PARTS = " - "  # between a loop's field, the question, and a statement of a matrix


def is_export(table: Table) -> bool:
    below = [cell for heading in table.headings.values() for cell in heading[1:]]
    fields = {fold(column) for column in table.columns} & {
        "responseid",
        "startdate",
        "finished",
        "recordeddate",
    }
    return len(fields) > 1 or any(
        "ImportId" in cell or fold(cell) in ("responseid", "response id") for cell in below
    )


def without_spam(table: Table, findings: list[str]) -> Table:
    """Leave out the responses that Qualtrics has marked as spam."""
    statuses = table.columns.get(table.find("Status") or "", ())
    if not (spam := {position for position, status in enumerate(statuses) if fold(status) in _SPAM}):
        return table
    findings.append(f"Left out {counted(len(spam), 'response')} that Qualtrics marked as spam.")
    return table.take([position for position in range(len(table.rows)) if position not in spam])


def response_id(table: Table) -> str | None:
    return table.find("ResponseId") or (
        table.find("V1") if _heading(table, "V1")[1] == "ResponseID" else None
    )


def questions(table: Table) -> list[str]:
    """List the columns of answers, without the response's own fields, timers, display orders and embedded data."""
    has_ids = any("QID" in heading[-1] for heading in table.headings.values() if len(heading) > 2)
    is_legacy = response_id(table) == "V1"
    found = []
    for column in table.columns:
        title, question, import_id = _heading(table, column)
        if not (
            _RESPONSE_FIELD.fullmatch(plain(title))
            or (is_legacy and re.fullmatch(r"V\d+", title))
            or _NO_ANSWER.search(plain(f"{title} {question} {import_id}"))
            or _DISPLAY_ORDER.search(title)
            or (has_ids and "QID" not in import_id)
        ):
            found.append(column)
    return found


def described(table: Table, columns: list[str], settings: RatingsSettings) -> Titles:
    """Read the columns whose face is given by a picture in the question, or by the pass of Loop & Merge."""
    turns = {column: turn for column in columns if (turn := _turn(_heading(table, column)[0]))}
    pictures = {column: names[0] for column in columns if len(names := _pictures(table, column)) == 1}
    if len(set(pictures.values())) > 1 and pictures.keys() >= turns.keys():
        return _with_traits(table, pictures, turns)
    # A title such as 001_trust or 12_03 was chosen by its author.
    if len(turns) < FEWEST_FACES or any(turn[0] == "0" or tag.isdecimal() for turn, tag in turns.values()):
        return {}
    if fields := _loop_fields(table, turns):
        return _with_traits(table, fields, turns)
    _check_one_loop(table, turns, settings)
    return _with_traits(table, {column: turn for column, (turn, _) in turns.items()}, turns)


def asked_again(table: Table, columns: list[str], settings: RatingsSettings) -> list[str]:
    """Choose the columns whose question is asked many times. A question about the rater is asked only once."""
    groups = defaultdict(list)
    for column in columns:
        groups[shape(_question(table, column).split(_PARTS)[0])].append(column)
    repeated = [own for own in groups.values() if len(own) >= FEWEST_FACES]
    kept = {column for own in repeated for column in own}
    # Where many questions are worded apart, they may each name their face.
    if 2 * len(kept) <= len(columns):
        return columns
    statements = {frozenset(_statement(table, column) for column in own) for own in repeated}
    are_one_matrix = len(statements) == 1 and len(next(iter(statements))) > 1
    are_unnamed = all(_AUTOMATIC.fullmatch(column) for column in kept) or len(set(map(shape, kept))) == 1
    if len(repeated) > 1 and are_unnamed and not are_one_matrix:
        readings = [_question_alone(table, own) for own in repeated[:12]]
        raise ask(
            f"{table.source} asks {len(repeated)} questions many times, and does not say which are of the same face. "
            "To read several traits together, rename their columns as f01_trust, f01_warm and so on.",
            readings,
            settings,
        )
    return [column for column in columns if column in kept]


def _question_alone(table: Table, columns: list[str]) -> Reading:
    """Suggest using only one question's columns. Statements that repeat under other titles are traits."""
    changes: dict[str, Any] = {"value": as_setting(table, columns)}
    if 1 < len({_statement(table, column) for column in columns}) < len(columns):
        changes["face"] = "{face}_{trait}"
    return f"If the faces were rated in {_heading(table, columns[0])[1][:70]!r} and the like", changes


def rows_of_matrices(table: Table, columns: list[str]) -> Titles:
    """Treat the statements as faces, if every matrix asks the same question and no statement repeats."""
    statements = {column: _statement(table, column) for column in columns}
    asked = {_heading(table, column)[1].rpartition(_PARTS)[0] for column in columns}
    if (
        len(asked) > 1
        or not all(statements.values())
        or len(set(statements.values())) < max(len(columns), FEWEST_FACES)
    ):
        return {}
    return {column: {"face": statement} for column, statement in statements.items()}


def with_statements(table: Table, in_titles: Titles) -> Titles:
    """Name a face or a trait by its statement in a matrix, where its title gives only that statement's number."""
    named = {column: dict(roles) for column, roles in in_titles.items()}
    statements = {column: _statement(table, column) for column in named}
    if not all(statements.values()) or len(set(statements.values())) < 2:
        return named
    for column, roles in named.items():
        for role, name in roles.items():
            if name == column.rpartition("_")[2]:
                roles[role] = statements[column]
    return named


def _heading(table: Table, column: str) -> tuple[str, ...]:
    """Return a column's title, question and import id."""
    title, question, import_id = (*table.headings.get(column, (column,)), "", "")[:3]
    return title, question.replace(" – ", _PARTS), import_id


def _question(table: Table, column: str) -> str:
    title, question, _ = _heading(table, column)
    # A question with no text of its own repeats its title.
    return " ".join(re.sub(rf"(?<!\S){re.escape(title)}(?!\S)", "", question).split())


def _statement(table: Table, column: str) -> str:
    _, mark, statement = _heading(table, column)[1].rpartition(_PARTS)
    return statement if mark and re.search(r"_\d+$", _heading(table, column)[0]) else ""


def _turn(title: str) -> tuple[str, str] | None:
    match = _LOOP.fullmatch(title) or _LEGACY_LOOP.fullmatch(title)
    return (match["turn"], match["tag"]) if match else None


def _pictures(table: Table, column: str) -> list[str]:
    question = _heading(table, column)[1]
    parts = question.split(_PARTS)
    # Alone in its part of the question, a file's name may have spaces.
    found = [name for part in parts for name in pictures_in(part if len(part.split()) < 3 else f"{part} <")]
    return list(dict.fromkeys(_LIBRARY_FILE.findall(question) or found))


def _loop_fields(table: Table, turns: dict[str, tuple[str, str]]) -> dict[str, str]:
    """Find the part of each question that changes with every turn of its loop, which is the loop's first field."""
    by_tag = defaultdict(list)
    for column, (_, tag) in turns.items():
        by_tag[tag].append(column)
    fields: dict[str, str] = {}
    for columns in by_tag.values():
        parts = [_heading(table, column)[1].split(_PARTS) for column in columns]
        changing = [own for own in zip(*parts, strict=False) if len(set(own)) == len(columns)]
        if len(parts[0]) < 2 or not changing:
            return {}
        fields |= dict(zip(columns, min(changing, key=lambda own: len(own[0])), strict=True))
    # A field that repeats the turn's number tells no more than the title.
    return {} if all(field == turns[column][0] for column, field in fields.items()) else fields


def _check_one_loop(table: Table, turns: dict[str, tuple[str, str]], settings: RatingsSettings) -> None:
    """Stop if the turns count from 1 again, since that may be another block with other faces."""
    runs = Counter(turn for turn, _ in groupby(turn for turn, _ in turns.values()))
    if max(runs.values()) == 1 or settings.value:
        return
    tags = list(dict.fromkeys(tag for _, tag in turns.values()))
    every = as_setting(table, list(turns))
    readings = [("If each loop shows other faces, rated on one trait", {"face": "{face}", "value": every})]
    if len(set(turns.values())) == len(turns):
        readings.insert(
            0, (f"If each loop shows the same faces, and {listing(tags, 4)} are traits", {"value": every})
        )
    raise ask(f"{table.source} has several loops, and does not name the faces in them.", readings, settings)


def _with_traits(table: Table, faces: dict[str, str], turns: dict[str, tuple[str, str]]) -> Titles:
    """Tell traits apart by their question without its face, or else by their title without its turn."""
    wording = {column: _without_face(_question(table, column), face) for column, face in faces.items()}
    tags = {
        column: turns[column][1] if column in turns else _untitled(column, face)
        for column, face in faces.items()
    }
    # Copies of one question in several blocks have other titles, but the same words and other faces.
    are_words_enough = all(wording.values()) and len(
        {(faces[column], wording[column]) for column in faces}
    ) == len(faces)
    keys = (
        wording
        if are_words_enough
        and len(set(wording.values())) <= max(len(set(tags.values())), len(faces) // FEWEST_FACES)
        else tags
    )
    groups = defaultdict(list)
    for column, key in keys.items():
        groups[key].append(column)
    names = {key: _trait_name(table, own, tags, wording[own[0]], len(groups)) for key, own in groups.items()}
    for fallback in ({key: tags[own[0]] for key, own in groups.items()}, {key: key for key in groups}):
        if len(set(map(fold, names.values()))) < len(names):
            names = fallback
    return {column: {"face": face, "trait": names[keys[column]]} for column, face in faces.items()}


def _without_face(question: str, face: str) -> str:
    """Return a question without the part that names its face, and with # in place of numbers."""
    parts = [part.strip(" -") for part in _LIBRARY_FILE.sub("", question).split(_PARTS)]
    parts = [part.replace(face, "").strip() if "." in face else part for part in parts if part != face]
    return shape(_PARTS.join(filter(None, parts)))


def _untitled(column: str, face: str) -> str:
    """Return a title without the name of its face, or without its final number if it has no such name."""
    stem = face.rpartition("/")[2].rpartition(".")[0]
    return (column.replace(stem, "") if stem and stem in column else re.sub(r"_\d+$", "", column)).strip(
        "_"
    ) or UNNAMED


def _trait_name(table: Table, columns: list[str], tags: dict[str, str], wording: str, traits: int) -> str:
    """Name a trait by its matrix statement, else by a title that the author chose, else by a short question."""
    own = {tags[column] for column in columns}
    statement = _statement(table, columns[0])
    if statement and wording.endswith(statement) and traits > 1:
        return statement
    if len(own) == 1 and not _AUTOMATIC.fullmatch(tags[columns[0]]):
        return tags[columns[0]]
    if traits == 1:
        return UNNAMED
    return wording if wording and len(wording.split()) < 3 else tags[columns[0]]
