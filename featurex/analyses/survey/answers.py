"""Read the files of answers that the survey saves, and keep copies of them in the study."""

import json
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from featurex.analyses.context import Context
from featurex.analyses.survey.surveyed import Surveyed
from featurex.analyses.taxonomy.saved import SavedTaxonomy
from featurex.errors import InputError, listing
from featurex.formats.files import find_files, read_text, write_atomic
from featurex.store.documents import json_digest, read_json, write_json
from featurex.store.results import RECEIVED
from featurex.store.state import result_folder

log = logging.getLogger("featurex")
FORMAT, VERSION = "featurex survey answers", 1
# The names of the copies, in the order of their last arrival.
ARRIVALS = f"{RECEIVED}/.arrivals.json"
_MOST_MEGABYTES = 10
# Mail programs and phones may add `.txt` to the name of a file, or drop its suffix.
_SUFFIXES = (".json", ".txt", "")
# Browsers number a name that is taken: `answers (1)`, `answers(1)`, `answers-1` or `answers 1`.
_COPY_NUMBER = re.compile(r"[ (-](\d{1,2})\)?(\.json)?$", re.IGNORECASE)


class _NotAnswers(InputError):
    """The file comes from another program. A folder of downloads may hold such files."""


@dataclass(frozen=True)
class Answers:
    taxonomy: str
    sitting: str  # one run through the survey, however often it was saved
    rater: str
    choices: Mapping[tuple[str, str, int], int]  # the type chosen, by prefix, part and target
    changed: int  # the time of its last choice, in milliseconds. 0 in files of the first release
    seed: int | None  # of the page on which the answers were given
    text: str

    @classmethod
    def read(cls, path: Path) -> "Answers":
        """Read and validate a file that the survey saved."""
        is_huge = path.is_file() and path.stat().st_size > _MOST_MEGABYTES * 10**6
        text = "" if is_huge else read_text(path)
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
            changed, seed = int(saved.get("changed", 0)), int(saved["seed"]) if "seed" in saved else None
            return cls(taxonomy, sitting, rater.strip(), choices, changed, seed, text)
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
                    f"{path} is damaged: it answers a question that the survey never asks. "
                    "Ask the rater to send it again."
                )


def keep_answers(context: Context, name: str | None, paths: Iterable[Path]) -> None:
    """Check files or folders of answers, and copy them into the study. No later command deletes the copies."""
    study, copies, current = context.folder.path, {}, None
    known = {each.id: each for each in Surveyed.load_all(study)}
    if context.result(result_folder("taxonomy", name)):
        current = Surveyed.of(SavedTaxonomy.load(context, name), name)
        known[current.id] = current
    given, unused = _read_all(paths)
    notices = []
    # An empty save counts if it takes back the answers of an earlier save.
    answered = {each.sitting for each in (*given.values(), *received(study).values()) if each.choices}
    for path, answers in given.items():
        if not (surveyed := known.get(answers.taxonomy)):
            unused.append(
                f"{path} answers the survey of another taxonomy ({answers.taxonomy[:20]}), which this study "
                "never had. Give the file to the study that made that survey."
            )
        elif not answers.choices and not (answers.changed and answers.sitting in answered):
            unused.append(f"{path} holds no answers. Ask the rater to continue and to save again.")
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


def _read_all(paths: Iterable[Path]) -> tuple[dict[Path, Answers], list[str]]:
    """Read files and folders of answers, oldest first. Also return a sentence on the files that hold none."""
    files, unused = [], []
    for given in paths:
        if not given.is_dir():
            files.append(given)
            continue
        if not (found := find_files(given, [""])):
            raise InputError(f"{given} holds no files. Give the files that the survey saved.")
        files += [path for path in found if path.suffix.lower() in _SUFFIXES]
        if others := [path.name for path in found if path.suffix.lower() not in _SUFFIXES]:
            unused.append(f"Not read, because files of answers end in .json or .txt: {listing(others)}.")
    answers = {}
    for path in sorted(files, key=_age):
        try:
            answers[path] = Answers.read(path)
        except _NotAnswers as error:
            unused.append(str(error))
    return answers, unused


def _age(path: Path) -> tuple[int, float]:
    """Return a file's copy number and time. Only these order the undated files that version 0.1.0 saved."""
    number = _COPY_NUMBER.search(path.stem)
    return int(number[1]) if number else 0, path.stat().st_mtime if path.exists() else 0


def received(study: Path) -> dict[Path, Answers]:
    """Read the study's copies of the answers, in order of arrival. The user may have deleted or added some."""
    places = {name: place for place, name in enumerate(_arrivals(study))}
    found = (
        path for pattern in ("[!.]*.json", "[!.]*.json.txt") for path in (study / RECEIVED).glob(pattern)
    )
    paths = sorted(found, key=lambda path: (places.get(path.name, -1), path.name))
    return {path: Answers.read(path) for path in paths}


def _arrivals(study: Path) -> list[str]:
    return read_json(study / ARRIVALS, list[str], derived=True) or []
