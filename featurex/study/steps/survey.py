"""`featurex survey`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from featurex.analyses.taxonomy.codes import type_code
from featurex.analyses.taxonomy.survey import agreement, rank_table
from featurex.errors import InputError, counted
from featurex.faces.parts import PARTS
from featurex.report.survey import question_set, survey_page, survey_section
from featurex.study.context import Context
from featurex.study.results import Output
from featurex.study.saved_faces import saved_faces
from featurex.study.taxonomy.answers import FORMAT, KEPT, VERSION, Answers, Panels, panels_of
from featurex.study.taxonomy.parts import part_pictures
from featurex.study.taxonomy.saved import SavedTaxonomy


def run(context: Context, targets: int, seed: int, answers: list[str]) -> Output:
    saved = SavedTaxonomy.load(context)
    taxonomy, panels, faces = saved.portable, panels_of(saved), saved_faces(context)
    sets, rng = [], np.random.default_rng(seed)
    for (prefix, part), panel in panels.items():
        rows = panel.targets(targets, rng)
        if len(rows) and len(panel.representatives) > 1:
            places = [divmod(row, panel.sides) for row in (*panel.representatives, *rows)]
            pictures = part_pictures([faces[id] for id in saved.ids(prefix)], part, places, taxonomy.recipe)
            sets.append(question_set(prefix, part, rows.tolist(), pictures))
    if not sets:
        raise InputError("Every part is a representative, so there is nothing to ask. Use a smaller --k.")
    about = {"format": FORMAT, "version": VERSION, "taxonomy": taxonomy.id, "seed": seed}

    # The user may have deleted a copy to withdraw its rater, or put a file there by hand.
    paths = (context.folder / KEPT / name for name in answers)
    given = {path: Answers.read(path) for path in paths if path.exists()}
    current = {path: each for path, each in given.items() if each.taxonomy == taxonomy.id}
    for path, each in current.items():
        each.check(path, taxonomy.id, panels)
    tables = _tables(saved, panels, _raters(list(current.values())), seed)
    section = survey_section(sets, tables, seed)
    if stale := len(given) - len(current):
        section.notes.append(
            f"Not used: {counted(stale, 'file')} of answers to an earlier taxonomy, kept in {KEPT}."
        )
    return Output(tables, section, {"survey.html": survey_page(about, sets)})


def _raters(files: Sequence[Answers]) -> dict[str, Answers]:
    """The fullest file of each sitting, or the last of equals, under a name of its own."""
    sittings = {each.sitting: each for each in sorted(files, key=lambda each: len(each.choices))}
    times = Counter(each.rater for each in sittings.values())
    return {
        each.rater if each.rater and times[each.rater] == 1 else f"{each.rater} {sitting}".strip(): each
        for sitting, each in sorted(sittings.items())
    }


def _tables(
    saved: SavedTaxonomy, panels: Panels, raters: dict[str, Answers], seed: int
) -> dict[str, pd.DataFrame]:
    groups = {prefix: group for group, prefix in saved.portable.prefixes.items()}
    pieces: dict[str, list[pd.DataFrame]] = {}
    for (prefix, part), panel in panels.items():
        rows = [
            (rater, key[2], choice)
            for rater, answers in raters.items()
            for key, choice in answers.choices.items()
            if key[:2] == (prefix, part)
        ]
        if not rows:
            continue
        answers, types = pd.DataFrame(rows, columns=["rater", "target", "choice"]), len(panel.representatives)
        answers["rank"] = panel.ranks(answers.target.to_numpy(), answers.choice.to_numpy())
        ids = saved.ids(prefix)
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
        for name, table in columns.items():
            pieces.setdefault(name, []).append(pd.DataFrame({"group": groups[prefix], "part": part, **table}))
    return {name: pd.concat(frames, ignore_index=True) for name, frames in pieces.items()}
