"""The files of answers that the survey saves."""

import json
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from featurex.analyses.context import Context
from featurex.analyses.survey.surveyed import Surveyed
from featurex.analyses.taxonomy.saved import SavedTaxonomy
from featurex.errors import InputError
from featurex.formats.files import find_files, read_text, write_atomic
from featurex.store.documents import json_digest, read_json, write_json
from featurex.store.results import RECEIVED
from featurex.store.state import result_folder

log = logging.getLogger("featurex")
FORMAT, VERSION = "featurex survey answers", 1
# The names of the copies, in the order of their last arrival.
ARRIVALS = f"{RECEIVED}/.arrivals.json"
_MOST_MEGABYTES = 10
# Browsers number a name that is taken: `answers (1)`, `answers(1)`, `answers-1` or `answers 1`.
_COPY_NUMBER = re.compile(r"[ (-](\d{1,2})\)?$")


class _NotAnswers(InputError):
    """Another program's file, as a folder of downloads may hold."""


@dataclass(frozen=True)
class Answers:
    taxonomy: str
    sitting: str  # one run through the survey, however often it was saved
    rater: str
    choices: Mapping[tuple[str, str, int], int]  # the type chosen, by prefix, part and target
    changed: int  # the time of its last choice, in milliseconds. 0 in files of the first release
    text: str

    @classmethod
    def read(cls, path: Path) -> "Answers":
        text = read_text(path, _MOST_MEGABYTES)
        remedy = "Give the file that the survey's Save button made."
        if FORMAT not in text:
            raise _NotAnswers(f"{path} does not hold survey answers. {remedy}")
        try:
            saved = json.loads(text)
            if saved["version"] > VERSION:
                raise InputError(f"{path} is from a newer featurex's survey. Upgrade featurex.")
            choices = {
                (str(each["prefix"]), str(each["part"]), int(each["target"])): int(each["choice"])
                for each in saved["answers"]
            }
            taxonomy, sitting, rater = (str(saved[name]) for name in ("taxonomy", "sitting", "rater"))
            return cls(taxonomy, sitting, rater.strip(), choices, int(saved.get("changed", 0)), text)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{path} is cut off or damaged ({error}). {remedy}") from error

    def check(self, path: Path, surveyed: Surveyed) -> None:
        panels = surveyed.panels
        allowed = {key: set(panel.candidates.tolist()) for key, panel in panels.items()}
        for (prefix, part), panel in panels.items():
            erased = [face for face, member in enumerate(surveyed.groups[prefix].members) if member is None]
            allowed[prefix, part].update(
                face * panel.sides + side for face in erased for side in range(panel.sides)
            )
        for (prefix, part, target), choice in self.choices.items():
            key = prefix, part
            if target not in allowed.get(key, ()) or not 0 <= choice < len(panels[key].representatives):
                raise InputError(
                    f"{path} is damaged: it answers a question that the survey never asks. Ask for it again."
                )


def keep_answers(context: Context, name: str | None, paths: Iterable[Path]) -> None:
    """Check files, or folders of them, and copy them into the study. They are the user's data, and stay there."""
    study, copies, current = context.folder.path, {}, None
    known = {each.id: each for each in Surveyed.load_all(study)}
    if context.result(result_folder("taxonomy", name)):
        current = Surveyed.of(SavedTaxonomy.load(context, name), name)
        known[current.id] = current
    unused, notices = [], []
    for path in _oldest_first(paths):
        try:
            answers = Answers.read(path)
        except _NotAnswers as error:
            unused.append(str(error))
            continue
        if not (surveyed := known.get(answers.taxonomy)):
            unused.append(
                f"{path} answers the survey of another taxonomy ({answers.taxonomy[:20]}), which this study "
                "never had. Give it to the study whose survey it was."
            )
        elif not answers.choices:
            unused.append(f"{path} holds no answers. Ask its rater to go on, and to save again.")
        else:
            answers.check(path, surveyed)
            copies[f"{json_digest(answers.text)}.json"] = answers.text
            if surveyed is not current:
                which = "an earlier taxonomy" if surveyed.name == name else "a taxonomy of another `name`"
                notices.append(f"{path} answers the survey of {which}, and counts for that one.")
    if not copies:
        raise InputError(" ".join(unused))
    for notice in (*unused, *notices):
        log.warning("%s", notice)
    for copy, text in copies.items():
        write_atomic(study / RECEIVED / copy, text)
    write_json(study / ARRIVALS, [*(each for each in _arrivals(study) if each not in copies), *copies])


def _oldest_first(paths: Iterable[Path]) -> list[Path]:
    """As far as names and times tell, which is all that there is for files of the first release."""
    files = []
    for given in paths:
        if not (found := find_files(given, {".json"}) if given.is_dir() else [given]):
            raise InputError(f"{given} holds no .json file. Give the files that the survey saved.")
        files += found

    def age(path: Path) -> tuple[int, float]:
        number = _COPY_NUMBER.search(path.stem)
        return int(number[1]) if number else 0, path.stat().st_mtime if path.exists() else 0

    return sorted(files, key=age)


def received(study: Path) -> dict[Path, Answers]:
    """In the order of their arrival. The user may have deleted a copy to withdraw its rater, or put a file there."""
    places = {name: place for place, name in enumerate(_arrivals(study))}
    paths = sorted(
        (study / RECEIVED).glob("[!.]*.json"), key=lambda path: (places.get(path.name, -1), path.name)
    )
    return {path: Answers.read(path) for path in paths}


def _arrivals(study: Path) -> list[str]:
    return read_json(study / ARRIVALS, list[str], derived=True) or []
