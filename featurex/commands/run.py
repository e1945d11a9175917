"""The `run` command, which runs `extract`, `taxonomy` and `traits` in turn."""

from functools import partial

from featurex.analyses.choice import ROSTER_COLUMNS
from featurex.analyses.conditions import Condition
from featurex.analyses.result import Results
from featurex.analyses.runs import run_analysis
from featurex.analyses.targets import read_traits
from featurex.analyses.taxonomy import TAXONOMY
from featurex.analyses.taxonomy.settings import TaxonomySettings
from featurex.analyses.traits import TRAITS
from featurex.analyses.traits.compiling import compile_ahead
from featurex.analyses.traits.features import FEATURE_SETS, feature_names, standard_name
from featurex.analyses.traits.settings import TraitSettings, is_file_name
from featurex.colour.skin import COLOURS
from featurex.commands.add import add_photos
from featurex.commands.settings import RunSettings
from featurex.errors import InputError, listing
from featurex.formats.tables import Table, fold
from featurex.inputs.photos.checks import CHECKS
from featurex.inputs.subjects.linking import Subjects
from featurex.shape.measures import FEATURE_SIZES, MEASURES
from featurex.stats.formula import parse_covariate
from featurex.store.folder import Folder
from featurex.workspace.opening import Workspace


def run(workspace: Workspace, settings: RunSettings) -> Results:
    results = Results(extract=add_photos(workspace, settings, partial(_check_ahead, settings)))
    with workspace.opened() as snapshot:
        if settings.traits and not snapshot.folder.state.runs:
            compile_ahead(workspace.workers)
        results["taxonomy"] = run_analysis(
            snapshot, TAXONOMY, settings.part(TaxonomySettings), workspace.workers
        )
        if settings.traits:
            # This is a job on photos, whatever other shapes the study holds.
            traits = settings.part(TraitSettings, source="photos" if len(snapshot.shape_kinds) > 1 else None)
            results["traits"] = run_analysis(snapshot, TRAITS, traits, workspace.workers)
    return results


def _check_ahead(settings: RunSettings, folder: Folder, subjects: Subjects) -> None:
    """Raise InputError for a column or a feature set that the analyses would not find."""
    for name in feature_names(settings.features):
        if FEATURE_SETS[name].inputs == "prints" and "prints" not in folder.state.inputs:
            raise InputError(f"`features` {name} needs prints. Add them first with `featurex fingerprints`.")
    if folder.state.runs:
        return  # The study's results may hold more variables, and its photos are already extracted.
    types = [f"{part}_type" for part in settings.parts]
    made = set(map(fold, [*CHECKS, *MEASURES, *FEATURE_SIZES, *COLOURS, "folder", "face_code", *types]))
    columns: dict[str, list[str]] = {name: [] for each in subjects.tables for name in each.table.columns}
    table = Table(" and ".join(each.table.source for each in subjects.tables), columns, [])
    for comparison in Condition.parse(settings.where).comparisons if settings.where else ():
        if fold(comparison.name) not in {*made, *ROSTER_COLUMNS}:
            if not columns:
                raise InputError(
                    f"`where` names {comparison.name!r}, which needs a table. Give one with `subjects`."
                )
            table.require(comparison.name, "where")
    for setting, names in (
        ("traits", settings.traits),
        ("group", settings.group),
        ("covariates", [n if table.find(n) else parse_covariate(n).variable for n in settings.covariates]),
        ("features", [name for name in settings.features if not (standard_name(name) or is_file_name(name))]),
        ("family", [settings.family] if settings.family else []),
    ):
        wanted = [name for name in names if fold(name.partition(":")[0]) not in made]
        if setting == "features" and (unknown := [name for name in wanted if not table.find(name)]):
            raise InputError(
                f"`features` cannot be {unknown[0]!r}. Give a variable, a file, or some of: "
                f"{listing(FEATURE_SETS, 20)}."
            )
        if wanted and not columns:
            raise InputError(f"`{setting}` needs a table of subjects. Give one with `subjects`.")
        if wanted and setting == "traits":
            read_traits(table, wanted)
        elif not table.find(",".join(names)):
            for name in wanted:
                table.require(name, setting)
