import json

import numpy as np
import pytest

NUMBERS = list("123456")
WORDS = ["Not at all", "Barely", "Slightly", "Somewhat", "Fairly", "Very", "Extremely"]
TIMERS = ("First Click", "Last Click", "Page Submit", "Click Count")


def export(questions, header_rows=3):
    """The rows of an export. Each question is a title, a text, an import id and nine answers."""
    columns = [
        ("StartDate", "Start Date", "startDate", ["2024-01-01 10:00:00"] * 9),
        ("Status", "Response Type", "status", [0] * 9),
        ("Progress", "Progress", "progress", [100] * 9),
        ("Duration (in seconds)", "Duration (in seconds)", "duration", range(300, 309)),
        ("Finished", "Finished", "finished", [1] * 9),
        ("ResponseId", "Response ID", "_recordId", [f"R_{rater}" for rater in range(9)]),
        ("Q1", "Do you consent?", "QID1", [1] * 9),
        ("Q2", "What is your sex?", "QID2", [1, 2, 2] * 3),
        *questions,
        ("Q99", "How old are you?", "QID99_TEXT", range(20, 29)),
        ("FL_5_DO_Faces", "FL_5 - Block Randomizer - Display Order - Faces", "FL_5_DO", [1, 2, 3] * 3),
        ("SC0", "Score", "SC_1", range(9)),
    ]
    cells = [
        [*[title, text, json.dumps({"ImportId": id})][:header_rows], *own] for title, text, id, own in columns
    ]
    return list(zip(*cells, strict=True))


def loop(truth, field, traits=("trust", "warm")):
    for turn, face in enumerate(truth.faces, 1):
        name = field.format(face=face, turn=turn)
        for number, trait in enumerate(traits, 3):
            answers = getattr(truth, trait)[:, turn - 1]
            yield f"{turn}_Q{number}", f"{name}How {trait} is this person?", f"{turn}_QID{number}", answers
        for timer in TIMERS:
            id = f"{turn}_QID8_{timer.upper().replace(' ', '_')}"
            yield f"{turn}_Q8_{timer}", f"{name}Timing - {timer}", id, np.arange(9) % 5 + 1


@pytest.mark.parametrize(("name", "header_rows"), [("raw.csv", 3), ("raw.xlsx", 2)])
@pytest.mark.parametrize(
    ("field", "ids"),
    [
        ("{face}.jpg - ", None),
        ("https://lab.example/faces/{face}.png - ", None),
        ("{face} - ", None),
        ("{turn} - ", NUMBERS),
        ("", NUMBERS),
        ("https://lab.example/Graphic.php?IM=IM_a{turn} - ", [f"IM_a{turn}" for turn in NUMBERS]),
    ],
)
def test_loop_and_merge(truth, saved, read, name, header_rows, field, ids):
    truth.check(read(saved(export(loop(truth, field), header_rows), name)), ids, Q3="trust", Q4="warm")


def test_a_matrix_of_traits_in_a_loop(truth, saved, read):
    questions = [
        (
            f"{turn}_Q3_{row}",
            f"{face}.jpg - Rate this face - {trait}",
            f"{turn}_QID3_{row}",
            getattr(truth, trait)[:, turn - 1],
        )
        for turn, face in enumerate(truth.faces, 1)
        for row, trait in enumerate(("trust", "warm"), 1)
    ]
    truth.check(read(saved(export(questions))), trust="trust", warm="warm")


def test_a_matrix_of_traits_for_each_face_is_asked_about(truth, saved, read):
    questions = [
        (
            f"Q{number}_{row}",
            f"Rate this face - {trait}",
            f"QID{number}_{row}",
            getattr(truth, trait)[:, number - 3],
        )
        for number in range(3, 9)
        for row, trait in enumerate(("trust", "warm"), 1)
    ]
    means = read(saved(export(questions)), hint=0)
    truth.check(means, [f"Q{number}" for number in range(3, 9)], trust="trust", warm="warm")


@pytest.mark.parametrize("suffix", ["", ".jpg"])
def test_a_matrix_of_faces(truth, saved, read, suffix):
    def matrix(number, trait):
        for row, face in enumerate(truth.faces, 1):
            text = f"How {trait} is each person? - {face}{suffix}"
            yield f"Q{number}_{row}", text, f"QID{number}_{row}", getattr(truth, trait)[:, row - 1]
            yield f"Q{number}_DO_{row}", f"{text} - Display Order", f"QID{number}_DO", np.arange(9) % 6 + 1

    truth.check(read(saved(export(matrix(3, "trust")))), rating="trust")
    means = read(saved(export([*matrix(3, "trust"), *matrix(4, "warm")])), hint=None if suffix else 0)
    truth.check(means, Q3="trust", Q4="warm")


def test_matrices_of_other_faces_and_of_a_questionnaire(truth, saved, read):
    questions = [
        (
            f"Q{3 + place // 3}_{place % 3 + 1}",
            f"How trustworthy? - {face}",
            f"QID3_{place}",
            truth.trust[:, place],
        )
        for place, face in enumerate(truth.faces)
    ]
    truth.check(read(saved(export(questions))), rating="trust")
    items = [
        (f"Q9_{n}", f"I see myself as - {word}", f"QID9_{n}", truth.warm[:, n])
        for n, word in enumerate("abcd", 1)
    ]
    truth.check(read(saved(export(questions + items)), hint=0), rating="trust")


def test_a_slider_and_a_matrix_for_each_face(truth, saved, read):
    questions = []
    for place in range(6):
        slider, matrix = 10 + 2 * place, 11 + 2 * place
        questions.append(
            (f"Q{slider}_1", "How masculine? - Slide", f"QID{slider}_1", 10 * truth.warm[:, place])
        )
        for row, trait in enumerate(("trust", "warm"), 1):
            answers = getattr(truth, trait)[:, place]
            questions.append((f"Q{matrix}_{row}", f"Rate this face - {trait}", f"QID{matrix}_{row}", answers))
    path = saved(export(questions))
    assert read(path, hint=0).rating.tolist() == pytest.approx(10 * truth.warm.mean(axis=0))
    truth.check(read(path, hint=1), [f"Q{n}" for n in range(11, 23, 2)], trust="trust", warm="warm")


def test_a_question_for_each_face_is_told_from_consent_and_sex(truth, saved, read):
    questions = [
        (f"Q{n}", "How much do you trust this person?", f"QID{n}", truth.trust[:, n - 3]) for n in range(3, 9)
    ]
    ids = [title for title, *_ in questions]
    truth.check(read(saved(export(questions))), ids, rating="trust")
    truth.check(read(saved(export(questions, 1)), hint=0), ids, rating="trust")


def test_loops_that_do_not_name_their_faces_are_asked_about(truth, saved, read):
    questions = [
        (f"{turn}_{trait}", "Rate this face", f"{turn}_QID{number}", getattr(truth, trait)[:, turn - 1])
        for number, trait in enumerate(("trust", "warm"), 3)
        for turn in range(1, 7)
    ]
    truth.check(read(saved(export(questions)), hint=0), NUMBERS, trust="trust", warm="warm")
    assert read(saved(export(questions)), hint=1).shape == (12, 1)


@pytest.mark.parametrize("tags", [("trust", "trust"), ("Q3", "Q7")])
def test_two_loops_with_other_faces(truth, saved, read, tags):
    questions = [
        (
            f"{place % 3 + 1}_{tags[place // 3]}",
            f"{face}.jpg - How trustworthy is this person?",
            f"QID{place}",
            truth.trust[:, place],
        )
        for place, face in enumerate(truth.faces)
    ]
    truth.check(read(saved(export(questions))), **{"trust" if "trust" in tags else "rating": "trust"})


def test_choice_text(truth, saved, read, command):
    def spelt(labels):
        own = loop(truth, "{face}.jpg - ", ["trust"])
        return saved(export((*heading, np.array(labels)[answers - 1]) for *heading, answers in own))

    ends = ["1\nNot at all", *"23456", "Very much<br>7"]
    truth.check(read(spelt(ends)), rating="trust")
    for labels in (WORDS, [WORDS[0], *"23456", WORDS[-1]]):
        status, printed = command("ratings", path := spelt(labels), "-o", path.with_name("means.csv"))
        assert status == 2 and "--labels" in printed and "Extremely" in printed
        truth.check(read(path, "--labels", ",".join(labels)), rating="trust")


def test_the_legacy_format(truth, saved, read):
    columns = [
        ["V1", "ResponseID", *(f"R_{rater}" for rater in range(9))],
        ["V7", "Status", *[0] * 9],
        ["V10", "Finished", *[1] * 9],
    ]
    for turn in range(1, 7):
        columns.append([f"Q3({turn})", "How trustworthy is this person?", *truth.trust[:, turn - 1]])
        columns.append([f"Q4_1({turn})", "Timing-First Click", *range(9)])
    truth.check(read(saved(list(zip(*columns, strict=True)))), NUMBERS, rating="trust")


@pytest.mark.parametrize(
    ("name", "shape", "hint"),
    [
        ("qualtrics_timing.csv", (8, 1), None),
        ("qualtrics_demog.csv", (8, 1), None),
        ("qualtrics_end_labels.csv", (8, 1), None),
        ("qualtrics_two_scales.csv", (6, 3), 0),
        ("qualtrics_blocks.csv", (6, 2), None),
        ("jspsych_button.csv", (8, 1), None),
        ("jspsych_json.csv", (6, 2), None),
        ("gorilla_slider.csv", (6, 1), None),
        ("no_rater.csv", (6, 2), None),
        ("psychopy", (6, 1), None),
    ],
)
def test_files_from_real_use(shared, read, name, shape, hint):
    means = read(shared(f"cases/ratings/{name}"), hint=hint)
    assert means.shape == shape
    if name.startswith("gorilla"):
        assert means.rating["f01"] == 17.25


@pytest.mark.parametrize("status", [8, "Spam"])
def test_spam_is_left_out(truth, saved, read, status):
    rows = export(loop(truth, "{face}.jpg - "))
    spam = [rows[-1][0], status, *rows[-1][2:5], "R_spam", *rows[-1][6:]]
    truth.check(read(saved([*rows, spam])), Q3="trust", Q4="warm")
