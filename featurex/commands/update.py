"""The `update` command, which runs the outdated analyses again."""

import logging
from graphlib import TopologicalSorter

from featurex.analyses.registry import ANALYSES
from featurex.analyses.result import Results
from featurex.analyses.runs import run_analysis, track_results
from featurex.errors import InputError
from featurex.inputs.subjects.settings import Linking
from featurex.workspace.opening import Workspace

log = logging.getLogger("featurex")


def update(workspace: Workspace, linking: Linking | None = None) -> Results:
    """Make every outdated result again, then raise InputError if any of them could not be made."""
    results, failures = Results(), []
    with workspace.opened(linking, thorough=True) as snapshot:
        folder = snapshot.folder
        runs = dict(folder.state.runs)
        for name in TopologicalSorter({name: run.needs for name, run in runs.items()}).static_order():
            manifest = track_results(snapshot).current(name)
            if name not in runs or (manifest and manifest.is_whole(folder / name)):
                continue
            run = runs[name]
            analysis = ANALYSES[run.analysis]
            try:
                settings = analysis.settings.from_json(run.settings | {"name": run.name})
                results[name] = run_analysis(snapshot, analysis, settings, workspace.workers)
            except InputError as error:
                failures.append(f"{name}: {error}")
            except PermissionError as error:
                failures.append(
                    f"{name}: its new result is kept, and waits until you close {error.filename}."
                )
    if failures:
        done = f"Made again: {', '.join(results)}. " if results else ""
        raise InputError(
            f"{done}These results could not be made again. Fix the cause, or drop a result with `featurex forget`.\n"
            + "\n".join(failures)
        )
    if not results:
        log.info("Every result is up to date.")
    return results
