"""The commands that build on a taxonomy: `assign`, `composite` and `survey`."""

import logging

import numpy as np
import pandas as pd

from featurex.analyses.context import Context
from featurex.analyses.result import Result
from featurex.analyses.runs import run_analysis, track_results
from featurex.analyses.survey import SURVEY, SurveySettings
from featurex.analyses.survey.answers import keep_answers
from featurex.analyses.taxonomy.assign import assign
from featurex.analyses.taxonomy.composites import composite_of
from featurex.analyses.taxonomy.portable import Portable
from featurex.analyses.taxonomy.saved import SavedTaxonomy
from featurex.analyses.taxonomy.settings import AssignSettings, CompositeSettings
from featurex.formats.photos import encode
from featurex.formats.tables import write_table
from featurex.store.outputs import check_not_input, check_suffix, delivering
from featurex.store.state import result_folder
from featurex.workspace.kept_outputs import delivering_faces
from featurex.workspace.opening import Workspace
from featurex.workspace.output_guard import check_output

log = logging.getLogger("featurex")


def assign_photos(workspace: Workspace, settings: AssignSettings) -> pd.DataFrame:
    snapshot = workspace.read() if workspace.path.is_dir() else None
    if snapshot:
        taxonomy = SavedTaxonomy.load(
            Context(track_results(snapshot), workspace.workers), settings.name
        ).portable
    else:
        taxonomy = Portable.load(workspace.path)
    if output := settings.output:
        check_suffix(output, ".csv")
        check_not_input(output, [settings.subjects, settings.landmarks])
        if snapshot:
            check_output(snapshot, output)
    coded = assign(taxonomy, settings, snapshot, workspace.workers)
    if output:
        with delivering(output) as scratch:
            write_table(scratch, coded)
        log.info("Wrote %s.", output)
    return coded


def compose(workspace: Workspace, settings: CompositeSettings) -> np.ndarray:
    snapshot = workspace.read()
    if output := settings.output:
        check_suffix(output, ".png")
        check_output(snapshot, output)
    pixels = composite_of(Context(track_results(snapshot), workspace.workers), settings.code, settings.name)
    if output:
        with delivering_faces(snapshot, output) as scratch:
            scratch.write_bytes(encode(pixels, ".png"))
        log.info("Wrote %s.", output)
    return pixels


def survey(workspace: Workspace, settings: SurveySettings) -> Result:
    with workspace.opened(settings) as snapshot:
        if earlier := snapshot.folder.state.runs.get(result_folder(SURVEY.name, settings.name)):
            settings = settings.over(earlier.settings)
        if settings.answers:
            keep_answers(Context(track_results(snapshot), workspace.workers), settings.name, settings.answers)
        return run_analysis(snapshot, SURVEY, settings, workspace.workers)
