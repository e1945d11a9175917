"""Combine the files of answers into one set of answers for each rater."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from featurex.analyses.survey.answers import Answers
from featurex.formats.files import folded


@dataclass
class Rater:
    name: str  # the participant code, or the sitting's id if there is no code
    sittings: set[str] = field(default_factory=set)
    choices: dict[tuple[str, str, int], int] = field(default_factory=dict)


def raters_of(files: Iterable[Answers]) -> list[Rater]:
    """Return one rater for each participant code, with their latest answers. `files` are in order of arrival."""
    raters: dict[str, Rater] = {}
    for answers in saves_that_count(files):
        name = answers.rater or answers.sitting
        rater = raters.setdefault("".join(folded(name).split()), Rater(name))
        rater.sittings.add(answers.sitting)
        rater.choices.update(answers.choices)
    return sorted(raters.values(), key=lambda rater: rater.name)


def saves_that_count(files: Iterable[Answers]) -> list[Answers]:
    """Return the last save of each sitting, oldest first. An answer that it lacks was taken back.

    All the saves of a sitting count if none has a date, because their order is then only a guess.
    """
    saves = sorted(files, key=lambda each: each.changed)
    last = {(each.rater, each.sitting): each for each in saves if each.changed}
    return [each for each in saves if each.choices and last.get((each.rater, each.sitting), each) is each]
