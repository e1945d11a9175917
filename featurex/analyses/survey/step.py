"""Run `featurex survey`: write the page for raters, and tabulate the answers that have come back."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from featurex.analyses.analysis import Output
from featurex.analyses.context import Context
from featurex.analyses.survey.agreement import agreement, rank_table
from featurex.analyses.survey.answers import FORMAT, VERSION, received
from featurex.analyses.survey.page import Questions, question_set, survey_page
from featurex.analyses.survey.raters import Rater, raters_of, saves_that_count
from featurex.analyses.survey.section import survey_section
from featurex.analyses.survey.settings import SurveySettings
from featurex.analyses.survey.surveyed import Surveyed
from featurex.analyses.taxonomy.codes import type_code
from featurex.analyses.taxonomy.parts import part_pictures
from featurex.analyses.taxonomy.saved import SavedTaxonomy
from featurex.errors import InputError, counted, listing
from featurex.faces.parts import PARTS
from featurex.inputs.photos.saved_faces import saved_faces
from featurex.store.results import RECEIVED
from featurex.store.state import result_folder

log = logging.getLogger("featurex")


def run(context: Context, settings: SurveySettings) -> Output:
    study, seed = context.folder.path, settings.seed
    context.note_file(RECEIVED)
    given, current = received(study), None
    files: dict[str, bytes | str] = {}
    sets: list[Questions] = []
    # Answers are tabulated even while the taxonomy is out of date.
    if context.result(result_folder("taxonomy", settings.name)) or not given:
        saved = SavedTaxonomy.load(context, settings.name)
        surveyed, current = Surveyed.of(saved, settings.name), saved.portable.id
        sets = _questions(context, saved, surveyed, settings)
        surveyed.save(study)
        files["survey.html"] = survey_page(
            {"format": FORMAT, "version": VERSION, "taxonomy": current, "seed": seed}, sets
        )

    known, pieces = Surveyed.load_all(study), dict[str, list[pd.DataFrame]]()
    returning: list[str] = []
    page_seeds: set[int] = set()
    for each in sorted(known, key=lambda each: each.id != current):
        own = {path: answers for path, answers in given.items() if answers.taxonomy == each.id}
        if own and each.name == settings.name:
            for path, answers in own.items():
                answers.check(path, each)
            context.former_members += [m for group in each.groups.values() for m in group.members if m]
            raters = raters_of(own.values())
            page_seeds |= {save.seed for save in saves_that_count(own.values()) if save.seed is not None}
            returning += [rater.name for rater in raters if len(rater.sittings) > 1]
            for name, frame in _tables(each, raters, seed):
                pieces.setdefault(name, []).append(frame)
    tables = {name: pd.concat(frames, ignore_index=True) for name, frames in pieces.items()}
    if not (tables or sets):
        SavedTaxonomy.load(context, settings.name)  # It says what is missing.
    section = survey_section(
        sets, {name: _told_apart(frame, current) for name, frame in tables.items()}, seed, sorted(page_seeds)
    )
    # The report may be shared, so only the log names codes and files.
    if returning:
        section.notes.append(
            f"{counted(len(returning), 'participant code')} came back from more than one sitting. Each code "
            "is one rater, whose latest answers count."
        )
        log.warning(
            "More than one sitting has the code %s. Each code counts as one rater.", listing(returning)
        )
    ids = {each.id for each in known}
    if strays := [path for path, answers in given.items() if answers.taxonomy not in ids]:
        section.notes.append(
            f"Not used: {counted(len(strays), 'file')} in {RECEIVED}, for a taxonomy that this study does not have."
        )
        log.warning(
            "These files were not used, because this study does not have their taxonomy: %s.", listing(strays)
        )
    return Output(tables, section, files)


def _questions(
    context: Context, saved: SavedTaxonomy, surveyed: Surveyed, settings: SurveySettings
) -> list[Questions]:
    sets, rng, faces = [], np.random.default_rng(settings.seed), saved_faces(context.folder)
    chosen = context.sample("photos", parts=()).ids
    for (prefix, part), panel in surveyed.panels.items():
        rows = panel.targets(settings.targets, rng, np.isin(saved.ids(prefix), chosen))
        if len(rows) and len(panel.representatives) > 1:
            places = [divmod(row, panel.sides) for row in (*panel.representatives, *rows)]
            pictures = part_pictures(
                [faces[id] for id in saved.ids(prefix)], part, places, saved.portable.recipe
            )
            sets.append(question_set(prefix, part, rows.tolist(), pictures))
    if not sets and settings.where:
        raise InputError(
            "`where` chooses no photo of the taxonomy besides its representatives. Choose more photos."
        )
    if not sets:
        raise InputError("Every part is a representative, so there is nothing to ask. Use a smaller `k`.")
    return sets


def _tables(surveyed: Surveyed, raters: Sequence[Rater], seed: int) -> list[tuple[str, pd.DataFrame]]:
    tables = []
    for (prefix, part), panel in surveyed.panels.items():
        group = surveyed.groups[prefix]
        ids = {face: member.id for face, member in enumerate(group.members) if member}
        rows = [
            (rater.name, key[2], choice)
            for rater in raters
            for key, choice in rater.choices.items()
            if key[:2] == (prefix, part) and key[2] // panel.sides in ids
        ]
        if not rows:
            continue
        answers, types = pd.DataFrame(rows, columns=["rater", "target", "choice"]), len(panel.representatives)
        answers["rank"] = panel.ranks(answers.target.to_numpy(), answers.choice.to_numpy())
        columns: dict[str, Any] = {
            "ranks": rank_table(answers["rank"].to_numpy(), types),
            "summary": {name: [value] for name, value in agreement(answers, types, seed).items()},
            "answers": {
                "rater": answers.rater,
                "id": [ids[row // panel.sides] for row in answers.target],
                "side": [PARTS[part].sides[row % panel.sides] for row in answers.target],
                "expected": [type_code(prefix, part, label) for label in panel.labels[answers.target]],
                "chosen": [type_code(prefix, part, label) for label in answers.choice],
                "rank": answers["rank"],
            },
        }
        tables += [
            (name, pd.DataFrame({"group": group.label, "part": part, **table, "taxonomy": surveyed.id}))
            for name, table in columns.items()
        ]
    return tables


def _told_apart(table: pd.DataFrame, current: str | None) -> pd.DataFrame:
    """Rename the groups of earlier taxonomies, so that the report does not show them as current."""
    earlier = table.group + ", earlier taxonomy " + table.taxonomy.str[:6]
    return table.assign(group=table.group.where(table.taxonomy == current, earlier))
