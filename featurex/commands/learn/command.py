"""The steps of `learn`: reading the examples, fitting the template and reporting its errors."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from featurex.commands.learn.examples import Digitised, example_of, from_files, from_study
from featurex.commands.learn.figure import error_figure
from featurex.commands.learn.settings import LearnSettings
from featurex.errors import InputError, counted, listing
from featurex.faces.alignment import levelled
from featurex.formats.files import STUDY_FILE
from featurex.formats.tables import write_table
from featurex.inputs.photos.settings import PhotoSettings
from featurex.landmarks.learning import Example, Learnt, learn_points
from featurex.landmarks.refiner import refiner_checksum
from featurex.landmarks.template import About, LearntTemplate
from featurex.parallel import Workers
from featurex.report.charts import chart_files
from featurex.report.style import styled
from featurex.schemes import FRL, OwnTemplate, Scheme
from featurex.schemes.own import joined, mirror_pairs
from featurex.store.outputs import check_not_input, check_suffix, delivering
from featurex.workspace.opening import Workspace
from featurex.workspace.output_guard import check_output

FEWEST, MOST = 10, 200
# If the median error is above this, in per cent of pupil distance, the points are unrelated to the faces.
_MAX_MEDIAN_ERROR = 8
# An example whose mean error is this many times the median is reported as wrong in all its points.
_OUTLIER_FACTOR = 2
_WORTH_DOUBLING = 0.03


@dataclass(frozen=True)
class Learning:
    """The template that `learn` made, with its cross-validated errors in per cent of pupil distance."""

    template: LearntTemplate
    findings: list[str]
    points: pd.DataFrame
    examples: pd.DataFrame

    def __repr__(self) -> str:
        return "\n".join(self.findings)


def learn(settings: LearnSettings) -> Learning:
    if output := settings.output:
        check_suffix(output, ".npz")
    digitised, template, remedy = _digitised(settings)
    examples, left_out = _examples(
        digitised, joined(template, FRL) if isinstance(template, OwnTemplate) else template
    )
    subjects = [each.subject for each in digitised if each.id in examples]
    _check_enough(subjects, left_out, remedy)
    # The matrices are small, so that threads would only wait for each other.
    with threadpool_limits(1):
        learnt = learn_points(list(examples.values()), subjects)
    if np.median(learnt.errors) > _MAX_MEDIAN_ERROR:
        raise InputError(
            "The points do not follow the faces: a typical point is missed by "
            f"{np.median(learnt.errors):.0f}% of pupil distance. Check that the points are in the same order "
            "in every file, that they belong to these photos, and that y runs in the direction that their "
            "file format expects."
        )
    model = _model(learnt, list(examples.values()), template)
    points, table = _point_table(model), _example_table(learnt, list(examples), left_out)
    findings = _findings(learnt, points, table)
    if automatic := sum(each.is_automatic for each in digitised if each.id in examples):
        findings.append(
            f"Of the examples, {automatic} had only been accepted, with no point moved. Such examples are "
            "easy to match, so the error against points that a person placed is larger than these figures."
        )
    if output:
        with styled():
            drawn = error_figure(list(examples.values()), learnt.point_errors, model.scheme.shown.lines)
            figure = chart_files(drawn)[".png"]
        with delivering(output) as scratch:
            scratch.write_bytes(model.to_bytes())
            _beside(scratch, "errors.png").write_bytes(figure)
            write_table(_beside(scratch, "points.csv"), points)
            write_table(_beside(scratch, "examples.csv"), table)
        findings.append(
            f"Wrote {output}, which `featurex extract` takes as `detector`. {_beside(output, 'errors.png')} "
            "draws each point's error. Two tables in the same folder list the errors by point and by example."
        )
    return Learning(model, findings, points, table)


def _beside(model: Path, name: str) -> Path:
    return model.with_name(f"{model.stem}_{name}")


def _digitised(settings: LearnSettings) -> tuple[list[Digitised], Scheme | OwnTemplate, str]:
    """Return the examples, their template and advice on adding more."""
    first, output = settings.examples[0], settings.output
    if (first / STUDY_FILE).is_file():
        if settings.landmarks or settings.examples[1:]:
            raise InputError(f"{first} is a study, which has its own photos and landmarks. Give it alone.")
        snapshot = Workspace(first, Workers()).read()
        found = from_study(snapshot)
        in_use = PhotoSettings.from_json(snapshot.folder.state.inputs["photos"].settings).model
        # The model that a study uses may be overwritten by a new one. The study then uses the new model.
        if output and output.resolve() != in_use:
            check_output(snapshot, output)
        return *found, "Correct or accept more faces with `featurex review`."
    if settings.landmarks is None:
        raise InputError(f"{first} is not a study, so `landmarks` is needed: the photos' landmark files.")
    if output:
        check_not_input(output, [*settings.examples, settings.landmarks])
    return *from_files(settings.examples, settings.landmarks), "Digitise more photos."


def _examples(digitised: Sequence[Digitised], scheme: Scheme) -> tuple[dict[str, Example], dict[str, str]]:
    """Return the usable examples by id, and the reason why each other example was left out."""
    examples, left_out = {}, {}
    chosen = set(np.linspace(0, len(digitised) - 1, MOST).round())
    for place, each in enumerate(digitised):
        if place not in chosen:
            left_out[each.id] = f"No more than {MOST} examples are needed."
            continue
        try:
            examples[each.id] = example_of(each, scheme)
        except InputError as error:
            left_out[each.id] = str(error)
    return examples, left_out


def _check_enough(subjects: Sequence[str], left_out: Mapping[str, str], remedy: str) -> None:
    if len(set(subjects)) < FEWEST:
        enough = f"Learning takes examples of at least {FEWEST} people, and {len(set(subjects))} can be used."
        raise InputError(" ".join([enough, *(_by_reason("Left out", left_out) or [remedy])]))


def _by_reason(verdict: str, reasons: Mapping[str, str]) -> list[str]:
    ids = defaultdict(list)
    for id, reason in reasons.items():
        ids[reason].append(id)
    return [f"{verdict} {listing(some, 4)}: {reason}" for reason, some in ids.items()]


def _model(learnt: Learnt, examples: Sequence[Example], template: Scheme | OwnTemplate) -> LearntTemplate:
    errors = tuple(learnt.point_errors.round(2).tolist())
    about = About(refiner_checksum(), template.name, None, len(examples), errors)
    if isinstance(template, OwnTemplate):
        level = levelled(np.array([np.concatenate([each.known, each.points]) for each in examples]), FRL)
        about = replace(
            about, scheme=FRL.name, own=replace(template, pairs=mirror_pairs(level[:, FRL.size :]))
        )
    return LearntTemplate(about, learnt.placer)


def _point_table(model: LearntTemplate) -> pd.DataFrame:
    """Tabulate each point's mirror partner and error. Points are counted from 1, as in digitising programs."""
    scheme = model.scheme.shown
    mirror = scheme.mirror + 1 if scheme.pairs else [None] * scheme.size
    return pd.DataFrame({"point": np.arange(scheme.size) + 1, "mirror": mirror, "error": model.about.errors})


def _example_table(learnt: Learnt, ids: Sequence[str], left_out: Mapping[str, str]) -> pd.DataFrame:
    """Tabulate each example's errors, with the examples that look wrongly digitised first, from the worst down."""
    rows, means = [], learnt.errors.mean(axis=1)
    for id, mean, errors, misplaced in zip(ids, means, learnt.errors, learnt.misplaced, strict=True):
        reason = ""
        if misplaced.any():
            reason = (
                f"{'Points' if misplaced.sum() > 1 else 'Point'} {listing(np.flatnonzero(misplaced) + 1, 6)}, "
                f"by {'up to ' * int(misplaced.sum() > 1)}{errors[misplaced].max():.0f}% of pupil distance."
            )
        elif mean > max(_OUTLIER_FACTOR * np.median(means), np.median(means) + 1):
            reason = f"All its points, by {mean:.0f}% of pupil distance on average."
        rows.append((id, "suspect" if reason else "ok", reason, round(mean, 2), round(errors.max(), 2)))
    rows.sort(key=lambda row: (not row[2], -row[4]))
    rows += [(id, "left out", reason, np.nan, np.nan) for id, reason in left_out.items()]
    return pd.DataFrame(rows, columns=["id", "status", "reason", "error", "largest_error"])


def _findings(learnt: Learnt, points: pd.DataFrame, examples: pd.DataFrame) -> list[str]:
    used, gain = len(learnt.errors), learnt.gain_from_doubling
    worst = listing(f"{row.point} ({row.error:.1f}%)" for row in points.nlargest(3, "error").itertuples())
    suspects, left_out = (
        dict(examples[examples.status == status][["id", "reason"]].to_numpy())
        for status in ("suspect", "left out")
    )
    pairs = int((points.mirror.fillna(0) > points.point).sum())
    return [
        f"Learnt {len(points)} points from {used} examples. "
        + (f"They have {counted(pairs, 'mirror pair')}." if pairs else "They do not come in mirror pairs."),
        f"On faces that were held out, a point is {points.error.mean():.2f}% of pupil distance off on average. "
        f"Counted from 1, the hardest are {worst}.",
        f"More examples would help: {2 * used} should remove about {gain:.0%} of the error."
        if gain >= _WORTH_DOUBLING
        else f"More examples would help little: {2 * used} should remove under {_WORTH_DOUBLING:.0%} of the error.",
        *_by_reason("Check the digitising of", suspects),
        *_by_reason("Left out", left_out),
    ]
