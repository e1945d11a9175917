"""`Study`: one method for each command, kept in one module for each topic."""

from pathlib import Path
from typing import Any

from featurex.study.api.inputs import InputMethods
from featurex.study.api.prints import PrintMethods
from featurex.study.api.questionnaires import QuestionnaireMethods
from featurex.study.api.scans import ScanMethods
from featurex.study.api.shape import ShapeMethods
from featurex.study.api.taxonomy import TaxonomyMethods, taxonomy_settings
from featurex.study.api.traits import TraitMethods, traits_settings
from featurex.study.api.upkeep import UpkeepMethods
from featurex.study.options import Names
from featurex.study.results import Results
from featurex.study.subjects import Subjects


class Study(
    InputMethods,
    ScanMethods,
    PrintMethods,
    QuestionnaireMethods,
    TaxonomyMethods,
    TraitMethods,
    ShapeMethods,
    UpkeepMethods,
):
    """A study folder, which the first input creates. `jobs` is the number of processes (None: all cores).

    Methods that take `**linking` accept `subjects` (a file or a DataFrame), `id_pattern` and `id_column`.
    Input that cannot be used raises `featurex.InputError`.
    """

    def run(
        self,
        photos: str | Path,
        *,
        group: str | None = None,
        k: int | None = None,
        parts: Names | None = None,
        recipe: str = "even",
        traits: Names | None = None,
        features: Names | None = None,
        covariates: Names | None = None,
        repeats: int = 30,
        permutations: int | None = None,
        seed: int = 0,
        **extraction: Any,
    ) -> Results:
        """The main job: `extract`, whose arguments it also takes, `taxonomy`, and `traits` if any are named."""
        from featurex.study.checks import check_ahead

        analyses = {"taxonomy": taxonomy_settings(group, k, parts, recipe, seed)}
        if traits is not None:
            analyses["traits"] = traits_settings(
                traits, features, group, covariates, repeats, permutations, None, seed
            )
        self._folder.load(create=True)
        check_ahead(
            self._folder, Subjects.load(self._folder, {"subjects": extraction.get("subjects")}), analyses
        )
        results = Results(extract=self.extract(photos, **extraction))
        results.update({name: self._analyse(name, settings, {}) for name, settings in analyses.items()})
        return results
