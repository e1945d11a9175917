"""Logs of trials that name their faces or their answers in unusual ways."""

import json

import pytest

from featurex import InputError, Study


@pytest.fixture
def log(truth, saved):
    """Writes a jsPsych log, from a function that gives the columns of one trial."""

    def write(trial, raters=range(9)):
        rows = [
            {"trial_type": "html-slider-response", "trial_index": number} | trial(*each)
            for rater in raters
            for number, each in enumerate(truth.trials(rater))
        ]
        return saved(rows)

    return write


def pictured(face, trust, warm):
    return {"stimulus": f"{face}.jpg", "response": trust}


def surveyed(face, trust, warm):
    return {"stimulus": f"{face}.jpg", "response": json.dumps({"trust": trust, "warm": warm, "comment": ""})}


@pytest.mark.parametrize(
    "trial",
    [
        lambda face, trust, _: {"stimulus": face, "response": trust},
        lambda face, trust, _: {"stimulus": "<p>How much?</p>", "face": face, "response": trust},
        lambda face, trust, _: {"stimulus": f"{face}.jpg", "file": f"img/{face}.png", "response": trust},
        lambda face, trust, _: {("left" if face < "f04" else "right"): f"{face}.jpg", "response": trust},
    ],
    ids=["no suffix", "own column", "named twice", "in either of two columns"],
)
def test_where_the_face_is_named(truth, log, read, trial):
    truth.check(read(log(trial)), rating="trust")


def test_two_pictures_on_a_trial_are_asked_about(truth, log, read):
    path = log(lambda face, trust, warm: pictured(face, trust, warm) | {"mask": f"noise{warm}.png"})
    truth.check(read(path, hint=0), rating="trust")


def test_questions_that_are_faces_are_asked_about(truth, saved, read):
    answers = [json.dumps(dict(zip(truth.faces, own.tolist(), strict=True))) for own in truth.trust]
    path = saved([{"trial_type": "survey-text", "trial_index": 0, "response": each} for each in answers])
    truth.check(read(path, hint=0), rating="trust")


def test_ratings_that_the_experiments_own_code_saved(truth, log, read):
    path = log(lambda face, trust, _: {"stimulus": f"{face}.jpg", "rating": trust})
    truth.check(read(path), rating="trust")


def test_an_empty_answer_in_a_survey_is_no_trait(truth, log, read):
    truth.check(read(log(surveyed)), trust="trust", warm="warm")


def test_a_column_that_marks_practice(truth, saved, read):
    rows = [
        {"trial_type": "slider", "trial_index": number, "practice": number == 0} | pictured(*each)
        for rater in range(9)
        for number, each in enumerate([("f01", 7, 7), *truth.trials(rater)])
    ]
    truth.check(read(saved(rows)), rating="trust")


def test_the_log_of_one_rater(truth, log, read):
    assert read(log(pictured, raters=[0])).rating[list(truth.faces)].tolist() == truth.trust[0].tolist()


@pytest.mark.parametrize(
    ("trial", "settings", "message"),
    [
        (lambda face, *_: {"stimulus": f"{face}.jpg"}, {}, "export of jsPsych with no answers"),
        (lambda face, *_: {"stimulus": f"{face}.jpg", "response": "{cut"}, {}, "no numeric ratings"),
        (lambda _, trust, __: {"stimulus": "Rate it", "response": trust}, {}, "no column names a picture"),
        (surveyed, {"value": "age"}, "no answers named age. Give `value` some of: trust, warm"),
        (surveyed, {"trait": "liking"}, "`trait` cannot name them all"),
    ],
)
def test_refusals(log, trial, settings, message):
    with pytest.raises(InputError, match=message):
        Study.ratings(log(trial), **settings)


def test_the_logs_of_two_programs_are_not_mixed(log, saved):
    about = {"participant": 1, "session": "001", "expName": "faces", "frameRate": 60}
    other = saved([{"trials.thisN": 0, "image": "f01.jpg", "slider.response": 3} | about], "other.csv")
    with pytest.raises(InputError, match="come from jsPsych and PsychoPy"):
        Study.ratings([log(pictured), other])


def shown_then_rated(truth, *pictures):
    rows = []
    for rater in range(9):
        trials = [{"trial_type": "survey-text", "response": json.dumps({"age": 20 + rater})}]
        for face, trust, warm in truth.trials(rater):
            trials += [{"trial_type": "image", "stimulus": each.format(face)} for each in pictures]
            trials.append({"trial_type": "survey", "response": json.dumps({"trust": trust, "warm": warm})})
        rows += [trial | {"trial_index": number} for number, trial in enumerate(trials)]
    return rows


def test_a_mask_between_the_face_and_its_rating(truth, saved, read):
    rows = shown_then_rated(truth, "cross.png", "{}.jpg", "mask.png", "blank.png")
    truth.check(read(saved(rows)), trust="trust", warm="warm")


def test_questions_asked_about_every_face_are_not_offered_as_faces(truth, saved):
    with pytest.raises(InputError, match="no column names a picture") as error:
        Study.ratings(saved(shown_then_rated(truth)))
    assert "are faces" not in str(error.value)


def test_two_gorilla_sliders_with_one_name_are_two_traits(truth, saved, read):
    rows = [
        {"Participant Private ID": rater, "Trial Number": trial, "Spreadsheet: face": f"{face}.jpg"}
        | {"Component Name": "Slider", "Object Name": "Slider", "Object Number": number}
        | {"Response Type": "response", "Response": answer}
        for rater in range(9)
        for trial, (face, trust, warm) in enumerate(truth.trials(rater), 1)
        for number, answer in ((2, 1), (2, trust), (3, warm))
    ]
    truth.check(read(saved(rows)), **{"Slider 2": "trust", "Slider 3": "warm"})


def with_slides(truth, saved):
    """Write a log with pictures of instructions before and after the faces, and a practice trial."""
    rows = []
    for rater in range(9):
        faces = [(f"{face}.jpg", trust) for face, trust, _ in truth.trials(rater)]
        shown = [("welcome.png", 0), ("practice/p1.jpg", rater % 7), *faces, ("thank you.png", 0)]
        rows += [
            {
                "trial_type": "image-button-response",
                "trial_index": number,
                "stimulus": name,
                "response": answer,
            }
            for number, (name, answer) in enumerate(shown)
        ]
    return saved(rows)


def test_a_picture_with_one_button_is_asked_about(truth, saved, read):
    path = with_slides(truth, saved)
    truth.check(read(path, hint=0), rating="trust")
    assert read(path, hint=1).rating["welcome"] == 0


def test_a_shuffled_face_that_everyone_gave_the_first_button_is_a_face(truth, log, read):
    truth.trust[:, 2] = 0
    path = log(lambda *trial: pictured(*trial) | {"trial_type": "image-button-response"})
    truth.check(read(path), rating="trust")
