"""Logs of trials, as PsychoPy, jsPsych and Gorilla write them."""

import json

import pytest


def psychopy(saved, trials, participant=str):
    """Writes a file for each rater, from a function that gives the rows of their trials."""
    for rater in range(9):
        about = {"participant": participant(rater), "session": "001", "expName": "faces", "frameRate": 60}
        rows = [{"welcome.keys": "space", "welcome.rt": 2.5}, *trials(rater), {"age_box.text": 20 + rater}]
        path = saved([row | about for row in rows], f"{rater}_faces.csv")
    # A run that was left at once, and the list of conditions.
    path.with_name("left.csv").write_text("participant,expName\n")
    saved([{"image": "f01.jpg", "sex": "f"}], "conditions.csv")
    return path.parent


def turn(loop, number, face):
    return {
        f"{loop}.thisRepN": 0,
        f"{loop}.thisN": number,
        "image": f"faces\\{face}.jpg",
        "scale": "scale.png",
    }


@pytest.mark.parametrize(
    ("column", "spelling"),
    [("slider.response", "{}.0"), ("scale.response", "{}"), ("key.keys", "['{}']"), ("key.keys", "num_{}")],
)
def test_psychopy_components_and_a_practice_loop(truth, saved, read, column, spelling):
    def trials(rater):
        yield turn("practiceLoop", 0, "f01") | {column: spelling.format(7)}
        for number, (face, trust, _) in enumerate(truth.trials(rater)):
            answer = spelling.format(trust)
            yield turn("trials", number, face) | {
                column: answer,
                f"trials.{column}": answer,
                "go.keys": "space",
                "x.rt": 1.5,
            }
        yield turn("trials", 6, "f02") | {column: "None"}

    truth.check(read(psychopy(saved, trials)), **{column.partition(".")[0]: "trust"})


def test_psychopy_with_two_sliders_and_no_participant_id(truth, saved, read):
    def trials(rater):
        for number, (face, trust, warm) in enumerate(truth.trials(rater)):
            yield turn("trials", number, face) | {"trust.response": trust, "warm.response": warm, "own": warm}

    folder = psychopy(saved, trials, lambda rater: "")
    truth.check(read(folder), trust="trust", warm="warm")
    truth.check(read(*folder.glob("*_faces.csv"), "--value", "warm.response"), warm="warm")
    truth.check(read(folder / "*_faces.csv", "--value", "own"), own="warm")
    truth.check(read(psychopy(saved, trials, lambda rater: rater or 1), hint=0), trust="trust", warm="warm")


def test_psychopy_with_one_slider_in_two_loops(truth, saved, read):
    def trials(rater):
        for loop, place in (("trust", 1), ("warm", 2)):
            for number, trial in enumerate(truth.trials(rater)):
                yield turn(loop, number, trial[0]) | {"slider.response": trial[place]}

    truth.check(read(psychopy(saved, trials), hint=0), trust="trust", warm="warm")


def test_practice_under_another_name_is_asked_about(truth, saved, read):
    def trials(rater):
        yield turn("Uebung", 0, "f01") | {"slider.response": 7}
        for number, (face, trust, _) in enumerate(truth.trials(rater)):
            yield turn("trials", number, face) | {"slider.response": trust}

    truth.check(read(psychopy(saved, trials), hint=0), slider="trust")


def jspsych(truth, trial, rater, **about):
    trials = [
        {"trial_type": "preload", "success": True},
        {"trial_type": "html-button-response", "stimulus": "<p>Rate each face.</p>", "response": 0},
    ]
    for face, trust, warm in truth.trials(rater):
        trials.append({"trial_type": "html-keyboard-response", "stimulus": "+", "response": None})
        trials += trial(f"img/{face}.jpg", trust, warm)
    trials.append({"trial_type": "survey-text", "response": {"age": str(20 + rater)}})
    return [
        each | {"rt": 900, "trial_index": index, "time_elapsed": 1000 * index} | about
        for index, each in enumerate(trials)
    ]


def plugin(name, stimulus, **data):
    return {"trial_type": name, "stimulus": stimulus, **data}


ONE, TWO = {"rating": "trust"}, {"trust": "trust", "warm": "warm"}
PLUGINS = {
    "slider": (lambda face, a, b: [plugin("image-slider-response", face, slider_start=4, response=a)], ONE),
    "keyboard": (lambda face, a, b: [plugin("image-keyboard-response", face, response=str(a))], ONE),
    "key codes of 6": (lambda face, a, b: [plugin("image-keyboard-response", face, key_press=48 + a)], ONE),
    "buttons of 6": (lambda face, a, b: [plugin("image-button-response", face, button_pressed=str(a))], ONE),
    "html": (
        lambda face, a, b: [
            plugin("html-button-response", f'<img src="{face}"><img src=bar.png><p>How much?</p>', response=a)
        ],
        ONE,
    ),
    "likert of 6": (
        lambda face, a, b: [
            {"trial_type": "survey-likert", "face": face, "responses": json.dumps({"Q0": a, "Q1": b})}
        ],
        {"Q0": "trust", "Q1": "warm"},
    ),
    "survey": (
        lambda face, a, b: [
            {"trial_type": "survey", "photo": face, "response": {"trust": a, "warm": b, "why": "no"}}
        ],
        TWO,
    ),
    "rated in the next trial": (
        lambda face, a, b: [
            plugin("image-keyboard-response", face, response=None),
            plugin("html-slider-response", "<p>How trustworthy was it?</p>", response=a),
        ],
        ONE,
    ),
    "a trait in the data": (
        lambda face, a, b: [
            plugin("image-button-response", face, response=a, trait="trust"),
            plugin("image-button-response", face, response=b, trait="warm"),
        ],
        TWO,
    ),
}


def as_csv(trials):
    return [
        {name: json.dumps(value) if isinstance(value, dict) else value for name, value in each.items()}
        for each in trials
    ]


@pytest.mark.parametrize("name", PLUGINS)
def test_jspsych_plugins_in_csv_and_json(truth, saved, read, name):
    trial, traits = PLUGINS[name]
    runs = [jspsych(truth, trial, rater) for rater in range(9)]
    path = saved(as_csv(each for run in runs for each in run))
    truth.check(read(path), **traits)
    path.with_suffix(".txt").write_text("\n".join(map(json.dumps, runs)))
    truth.check(read(path.with_suffix(".txt")), **traits)
    for rater, run in enumerate(runs):
        path.with_name(f"{rater}.json").write_text(json.dumps({"trials": run} if rater else run, indent=1))
    truth.check(read(*path.parent.glob("*.json")), **traits)


def test_jspsych_questions_in_the_stimulus_are_asked_about(truth, saved, read):
    def trial(face, a, b):
        return [
            plugin("html-slider-response", f"<img src='{face}'><p>How {trait}?</p>", response=answer)
            for trait, answer in (("trusty", a), ("warm", b))
        ]

    path = saved(
        as_csv(each for rater in range(9) for each in jspsych(truth, trial, rater, subject=f"s{rater}"))
    )
    truth.check(read(path, hint=0), **{"How trusty?": "trust", "How warm?": "warm"})


def test_jspsych_conditions_with_other_raters_are_asked_about(truth, saved, read):
    runs = [jspsych(truth, PLUGINS["slider"][0], rater, condition="ab"[rater < 4]) for rater in range(9)]
    path = saved(as_csv(each for run in runs for each in run))
    assert read(path, hint=0).a["f01"] == pytest.approx(truth.trust[4:, 0].mean())
    truth.check(read(path, hint=1), **ONE)


def gorilla(truth, events, new, task=lambda rater: "faces"):
    display, image = ("Display", "Spreadsheet: image") if new else ("display", "image")
    rows = []
    for rater in range(9):
        about = {
            "Event Index": 1,
            "Participant Public ID": "BLIND",
            "Participant Private ID": rater,
            "Task Name": task(rater),
        }
        rows.append(about | {"Trial Number": "BEGIN TASK"})
        for name, trials in (("practice", [("f01", 7, 7)]), ("rate", truth.trials(rater))):
            for number, (face, *answers) in enumerate(trials, 1):
                own = about | {
                    "Trial Number": number,
                    display: name,
                    image: f"{face}.jpg",
                    "Reaction Time": 800,
                }
                rows += [own | event for event in events(*answers)]
    return [*rows, {"Event Index": "END OF FILE"}]


def zone(name, kind, response, screen="Screen 1"):
    return {"Screen Name": screen, "Zone Name": name, "Zone Type": kind, "Response": response}


def component(name, kind, response, type="response"):
    return {
        "Screen": "Screen 1",
        "Object Name": name,
        "Component Name": kind,
        "Response Type": type,
        "Response": response,
    }


EVENTS = {
    "sliders": lambda a, b: [
        zone(name, f"response_slider_{kind}", value)
        for name, answer in (("trust", a), ("warm", b))
        for kind, value in (("initialValue", 4), ("endValue", answer))
    ],
    "buttons": lambda a, b: [
        zone("cross", "fixation", "", "Fixation"),
        zone(f"Zone{a}", "response_button_text", a),
    ],
    "a changed mind": lambda a, b: [
        *(zone("Zone1", "response_rating_scale_likert_active", answer) for answer in (b, a)),
        zone("Zone2", "continue_button", ""),
    ],
    "new sliders": lambda a, b: [
        component("trust", "Slider", 4, "action"),
        component("trust", "Slider", a),
        component("warm", "Slider", b),
        component("next", "Continue Button", "", "continue"),
    ],
    "new buttons": lambda a, b: [component(f"Button {a}", "Button Response", a)],
}


@pytest.mark.parametrize("name", EVENTS)
def test_gorillas_task_builders(truth, saved, read, name):
    path = saved(gorilla(truth, EVENTS[name], name.startswith("new")))
    truth.check(read(path), **(TWO if "sliders" in name else ONE))


def test_gorilla_tasks_with_other_raters_are_asked_about(truth, saved, read):
    path = saved(gorilla(truth, EVENTS["buttons"], False, lambda rater: "trust" if rater < 4 else "warm"))
    assert read(path, hint=0)["warm rate"]["f01"] == pytest.approx(truth.trust[4:, 0].mean())
    truth.check(read(path, hint=1), **ONE)
