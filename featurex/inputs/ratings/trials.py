"""Find the ratings in a log of trials, with the face, the rater and the trait of each."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from featurex.errors import InputError, counted, listing
from featurex.formats.suffixes import without_suffix
from featurex.formats.tables import MISSING, Table, fold, is_number
from featurex.inputs.ratings.answers import as_answer, how_to_label
from featurex.inputs.ratings.asking import ask
from featurex.inputs.ratings.files import FILE
from featurex.inputs.ratings.header import pictures_in, plain, titled
from featurex.inputs.ratings.long_form import UNNAMED, Layout
from featurex.inputs.ratings.platforms.jspsych import EARLIER_PICTURE
from featurex.inputs.ratings.platforms.log import (
    ANSWER,
    COLUMN,
    PART,
    QUESTION,
    RUN,
    Platform,
    answers_in,
    cells,
)
from featurex.inputs.ratings.settings import RatingsSettings

_FACE, _TRAIT = "rated face", "rated trait"
_PRACTICE = re.compile(r"(?<![a-z])(prac(t|ti[cs]e\w*)?|training|example|warm.?up)(?![a-z])")
_RATERS = ("Participant Private ID", "participant", "subject", "subject id", "run id")


def answer_table(table: Table, platform: Platform, settings: RatingsSettings) -> Table:
    """Turn a log into a table with a row for each answer. It has no rows if the log has no answers."""
    frame = pd.DataFrame(table.columns, dtype=object)
    if platform.runs:
        frame[RUN] = platform.runs(frame)
    answers = platform.answers(frame)
    own = [column for column in map(table.find, settings.value) if column]
    if (
        not settings.value
        and answers.empty
        and (column := titled(table, "value"))
        and plain(column) != "response"
    ):
        own = [column]
    if own and not set(map(fold, own)) <= set(map(fold, answers[COLUMN].unique())):
        # The experiment's own code saved these ratings.
        added = answers.filter([PART]).groupby(level=0).first()
        answers = answers_in(frame.join(added).fillna(""), {column: column for column in own})
    elif settings.value:
        wanted, known = set(map(fold, settings.value)), answers[QUESTION].unique()
        if unknown := wanted - set(map(fold, [*known, *own])):
            raise InputError(
                f"{table.source} has no answers named {listing(unknown)}. Give `value` some of: {listing(known, 20)}."
            )
        answers = answers[answers[QUESTION].map(fold).isin(wanted) | answers[COLUMN].map(fold).isin(wanted)]
    return _as_table(table, answers)


def trial_layout(table: Table, platform: Platform, settings: RatingsSettings) -> Layout:
    """Choose the ratings among the answers of `answer_table`."""
    answers = pd.DataFrame(table.columns | {ANSWER: table.values(ANSWER)}, dtype=object)
    answers = answers[answers[ANSWER] != ""]
    are_numbers = _mapped(answers[ANSWER], lambda cell: is_number(as_answer(cell, settings.labels))).astype(
        bool
    )
    face, answers[_FACE] = _faces(table, answers, are_numbers, settings)
    rater = _rater(table, answers[answers[_FACE] != ""], settings)
    ratings, findings = _ratings(table, answers, are_numbers, face, rater, settings)
    _check_slides(table, ratings, face, settings)
    trait = table.find(settings.trait or "")
    if not settings.trait and (column := _titled(table, "trait", face)) and _names_traits(ratings, column):
        trait = column
    ratings = ratings.assign(**{_TRAIT: _traits(table, ratings, face, trait, settings)})
    parts = [f"the face from {face!r}", f"the rater from {rater!r}" if rater else "the file as one rater"]
    if trait:
        parts.append(f"the trait from {trait!r}")
    sources = ratings[COLUMN if face == QUESTION else QUESTION].unique()
    parts.append(f"the ratings from {listing(map(repr, sources))}")
    sentence = f"Read an export of {platform.name}. Took {'; '.join(parts)}. {platform.note(ratings)}"
    if not rater:
        rater, ratings[FILE] = FILE, table.source
    in_rows = {"face": _FACE, "rater": rater, "trait": _TRAIT}
    return Layout(_as_table(table, ratings), in_rows, {ANSWER: {}}, [sentence.strip(), *findings])


def _as_table(table: Table, frame: pd.DataFrame) -> Table:
    columns = {str(name): column.tolist() for name, column in frame.items()}
    return replace(table, columns=columns, rows=[table.rows[position] for position in frame.index])


def _mapped(column: pd.Series, function: Callable[[str], Any]) -> pd.Series:
    return column.map({cell: function(cell) for cell in column.unique()})


def _titled(table: Table, role: str, taken: str | None = None) -> str | None:
    """Find the column of a role, also under the prefix that Gorilla gives to a spreadsheet's columns."""
    names = {
        re.sub(r"^(spreadsheet|manipulation)\W+", "", column, flags=re.IGNORECASE): column
        for column, own in table.columns.items()
        if column != taken and any(own)
    }
    return names.get(titled(replace(table, columns={name: [] for name in names}), role) or "")


def _faces(
    table: Table, answers: pd.DataFrame, are_numbers: pd.Series, settings: RatingsSettings
) -> tuple[str, pd.Series]:
    """Find the column that names the face, and return each answer's face."""
    if settings.face:
        column = table.require(settings.face, "face")
        return column, _names(answers[column])
    rated = answers[are_numbers] if are_numbers.any() else answers
    shown = {column: _pictures(answers[column]) for column in answers if column not in (ANSWER, FILE)}
    found = {column: own for column, own in shown.items() if len(set(own[rated.index]) - {""}) > 1}
    if len(found) > 1 or (
        not found.keys() - {EARLIER_PICTURE} and _titled(table, "face") not in (None, "stimulus")
    ):
        found.pop(EARLIER_PICTURE, None)
    if not found:
        named = _titled(table, "face")
        if named and plain(named) == "stimulus":
            named = _titled(table, "face", named) or named
        if named and len(set(_names(rated[named])) - {""}) > 1:
            return named, _names(answers[named])
        # A question that a rater answers again and again is asked about each face, so it is not a face itself.
        raters = cells(rated, _rater(table, rated, settings) or FILE)
        is_asked_once = not pd.MultiIndex.from_arrays([raters, rated[QUESTION]]).has_duplicates
        readings = [(f"If {listing(rated[QUESTION].unique(), 3)} are faces", {"face": QUESTION})]
        raise ask(
            f"{table.source}: no column names a picture on the trials with answers. Give `face` one of: "
            f"{listing((column for column in rated if rated[column].nunique() > 1), 40)}.",
            readings if is_asked_once and rated[QUESTION].nunique() > 2 else [],
            settings,
        )
    ordered = sorted(found, key=lambda column: -(found[column][rated.index] != "").sum())
    faces = found[ordered[0]]
    for column in ordered[1:]:
        stems = [
            _mapped(own, lambda name: without_suffix(re.split(r"[/\\]", name)[-1]))
            for own in (faces, found[column])
        ]
        if ((faces != "") & (found[column] != "") & (stems[0] != stems[1]))[rated.index].any():
            raise ask(
                f"{table.source}: the trials name several pictures.",
                [(f"If {each!r} is the face that was rated", {"face": each}) for each in ordered],
                settings,
            )
        faces = faces.mask(faces == "", found[column])
    return ordered[0], faces


def _is_clock(cell: str) -> bool:
    """Tell quickly whether a cell is a number or a date, as most cells of a log are."""
    return cell[:1].isdigit() and cell[-1].isdigit()


def _pictures(column: pd.Series) -> pd.Series:
    """Return the picture in each cell, ignoring pictures that appear with every face, such as one of the scale."""
    shown = {
        cell: pictures_in(cell) if "." in cell and not _is_clock(cell) else [] for cell in column.unique()
    }
    several = [set(names) for names in shown.values() if len(names) > 1]
    fixed = set.intersection(*several) if len(several) > 1 else set()
    return column.map(
        {
            cell: " + ".join(dict.fromkeys(name for name in names if name not in fixed))
            for cell, names in shown.items()
        }
    )


def _names(column: pd.Series) -> pd.Series:
    """Return the pictures that a column names. If it names none, return its cells, except those with HTML."""
    pictures = _pictures(column)
    if len(set(pictures) - {""}) > 1:
        return pictures
    return _mapped(column, lambda cell: "" if cell.lower() in MISSING or "<" in cell else cell)


def _rater(table: Table, answers: pd.DataFrame, settings: RatingsSettings) -> str | None:
    if settings.rater:
        return table.require(settings.rater, "rater")
    runs = next(
        (
            column
            for column in (FILE, RUN)
            if cells(answers, column).nunique()
            == max(cells(answers, RUN).nunique(), cells(answers, FILE).nunique())
            > 1
        ),
        None,
    )
    named = {plain(column): column for column in table.columns}
    for column in [
        *(named.get(plain(title)) for title in _RATERS),
        _titled(table, "rater", table.find("session")),
    ]:
        # An id that was left empty, or at its default, does not tell the participants apart.
        if column and (answers[column] != "").all() and (answers[column].nunique() > 1 or not runs):
            return column
    return runs


def _ratings(
    table: Table,
    answers: pd.DataFrame,
    are_numbers: pd.Series,
    face: str,
    rater: str | None,
    settings: RatingsSettings,
) -> tuple[pd.DataFrame, list[str]]:
    """Keep the answers that rate a face, and say which were left out."""
    findings = []
    ratings = answers[answers[_FACE] != ""]
    if face == EARLIER_PICTURE:
        # The questions at the end also follow a picture, but each is asked once.
        asked = ratings.groupby([RUN, QUESTION, PART])[_FACE].transform("nunique")
        ratings = ratings[asked.groupby([ratings[QUESTION], ratings[PART]]).transform("max") > 1]
    # Leaving out a picture says nothing of which trials are practice.
    are_chosen = any(fold(each.partition("!=")[0]) != fold(face) for each in settings.trials)
    if (
        not are_chosen
        and (is_practice := _practice(ratings, cells(ratings, rater or FILE))).any()
        and not is_practice.all()
    ):
        findings.append(
            f"Left out {counted(int(is_practice.sum()), 'answer')} in practice trials. "
            "To choose the trials yourself, give `trials`."
        )
        ratings = ratings[~is_practice]
    questions = ratings[COLUMN if face == QUESTION else QUESTION]
    # A key that only starts the next screen gives words, or always the same number.
    is_scale = are_numbers[ratings.index].groupby(questions).transform("mean") > 0.2
    is_scale &= ratings[ANSWER].groupby(questions).transform("nunique") > 1
    if not is_scale.any():
        words = sorted(ratings[ANSWER].value_counts().index[:11])
        raise InputError(
            f"{table.source} has no numeric ratings on the trials with a face. {how_to_label(words)}"
        )
    ratings = ratings[is_scale]
    if len(unused := answers[QUESTION][~answers[QUESTION].isin(ratings[QUESTION].unique())].unique()):
        findings.append(
            f"Not used, because they are not numeric ratings of a face: {listing(map(repr, unused), 12)}."
        )
    return ratings, findings


def _check_slides(table: Table, ratings: pd.DataFrame, face: str, settings: RatingsSettings) -> None:
    """Stop at a picture that may be a slide of instructions, since jsPsych saves its only button as the answer 0."""
    if settings.face or RUN not in ratings:
        return
    is_first_button = cells(ratings, "trial_type").str.contains("button") & (ratings[ANSWER] == "0")
    trials = pd.DataFrame(
        {"number": cells(ratings, "trial_index", "time_elapsed"), "rank": ratings.groupby(RUN).cumcount()}
    )
    firsts = trials.groupby([ratings[_FACE], ratings[RUN]]).first().groupby(level=0)
    # A repeated page changes a trial's number, and a missed answer changes its rank, so either may show its place.
    is_fixed = (firsts.nunique() == 1).any(axis=1) & (firsts.size() > 1)
    is_slide = is_fixed & is_first_button.groupby(ratings[_FACE]).all()
    if slides := is_slide.index[is_slide].tolist():
        without = [f"{face}!={cell}" for cell in ratings[face][ratings[_FACE].isin(slides)].unique()]
        raise ask(
            f"{table.source}: every rater saw {listing(slides)} at the same point of the task, and pressed the "
            "first button. Such a picture may be a page of instructions.",
            [
                ("If no such picture is a face", {"trials": (*settings.trials, *without)}),
                ("If all are faces that were rated", {"face": face}),
            ],
            settings,
        )


def _practice(ratings: pd.DataFrame, raters: pd.Series) -> pd.Series:
    """Find the trials that the experiment calls practice, in the name of a loop, a screen, a folder or a column."""
    is_practice = pd.Series(False, ratings.index)
    for name, column in ratings.drop(columns=[ANSWER, FILE], errors="ignore").items():
        if _says_practice(str(name)) and "." not in str(name):
            marked = _mapped(column, lambda cell: fold(cell) in ("1", "true", "yes")).astype(bool)
        else:
            marked = _mapped(column, _says_practice).astype(bool)
        # A word that stands on most trials, or on all the trials of most raters who have it, means something else.
        if (
            marked.any()
            and marked.mean() <= 0.5
            and marked.groupby(raters).mean()[lambda own: own > 0].median() < 1
        ):
            is_practice |= marked
    return is_practice


def _says_practice(text: str) -> bool:
    if _is_clock(text):
        return False
    # Further into a sentence, the word is no label.
    start = " ".join(text.split()[:3])
    return bool(_PRACTICE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", start).lower()))


def _names_traits(ratings: pd.DataFrame, column: str) -> bool:
    """Tell whether a column's values each come with several faces, and are not a picture of the scale."""
    names = ratings[column]
    is_picture = names.nunique() == 1 and bool(pictures_in(names.iloc[0]))
    return not is_picture and bool(ratings[_FACE].groupby(names).nunique().median() > 1)


def _traits(
    table: Table, ratings: pd.DataFrame, face: str, column: str | None, settings: RatingsSettings
) -> pd.Series:
    questions = ratings[COLUMN if face == QUESTION else QUESTION]
    if column:
        traits = ratings[column].mask(ratings[column] == "", questions)
        has_several = questions.groupby(traits).transform("nunique") > 1
        return traits.mask(has_several, traits + "_" + questions)
    if settings.trait:
        if (questions.groupby(ratings[_FACE]).nunique() > 1).any():
            raise InputError(
                f"{table.source} has several ratings of a face, so `trait` cannot name them all. Leave it out, or give "
                f"`value` one of: {listing(questions.unique(), 20)}."
            )
        return pd.Series(settings.trait, ratings.index)
    # The name of a plugin or of a zone says nothing of what was rated.
    is_unnamed = questions.nunique() == 1 and (
        face == QUESTION
        or (questions == cells(ratings, "trial_type")).all()
        or (ratings[COLUMN] == "Response").all()
    )
    return pd.Series(UNNAMED, ratings.index) if is_unnamed else questions
