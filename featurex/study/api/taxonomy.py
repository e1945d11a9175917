"""Types of facial parts."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from featurex.errors import InputError, check_choice, check_range
from featurex.study.api.base import StudyBase
from featurex.study.options import Linking, Names, split, whole_path
from featurex.study.results import Result
from featurex.study.subjects import Subjects

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class TaxonomyMethods(StudyBase):
    def taxonomy(
        self,
        *,
        group: str | None = None,
        k: int | None = None,
        parts: Names | None = None,
        recipe: str = "even",
        seed: int = 0,
        **linking: Unpack[Linking],
    ) -> Result:
        """Eye, nose and mouth types: `.members`, `.clusters`, `.faces`, `.stability` and `.sweep`.

        `parts` may also name eyebrow and chin. The recipe `paper` leaves lighting and gaze in the parts.
        """
        return self._analyse("taxonomy", taxonomy_settings(group, k, parts, recipe, seed), linking)

    def assign(
        self,
        photos: str | Path,
        output: str | Path | None = None,
        *,
        group: str | None = None,
        landmarks: str | Path | None = None,
        dlib_model: str | Path | None = None,
        **linking: Unpack[Linking],
    ) -> "pd.DataFrame":
        """The codes of new faces, which do not join the study. `Study("taxonomy.npz")` applies a portable file.

        If the taxonomy has groups, `subjects` tells each face's group. Without it, each is coded in every group.
        """
        from featurex.formats.tables import read_table, write_table
        from featurex.study.saved_faces import saved_faces
        from featurex.study.taxonomy.assign import assign
        from featurex.study.taxonomy.portable import Portable
        from featurex.study.taxonomy.saved import SavedTaxonomy

        table = linking.get("subjects")
        subjects = Subjects(
            None if table is None else read_table(table), linking.get("id_pattern"), linking.get("id_column")
        )
        known = {}
        if self.path.is_dir():
            with self._settled() as context:
                taxonomy = SavedTaxonomy.load(context).portable
                known = {face.digest: face for face in saved_faces(context).values()}
                dlib_model = dlib_model or self._folder.state["inputs"]["photos"]["settings"]["dlib_model"]
                if group is not None and table is None:
                    subjects = Subjects.load(self._folder, linking)
        else:
            taxonomy = Portable.load(self.path)
        target = None if output is None else self._free_path(output, ".csv", table)
        files, model = whole_path(landmarks), whole_path(dlib_model)
        coded = assign(
            taxonomy, Path(photos).expanduser(), files, model, subjects, group, known, self._workers
        )
        if target:
            write_table(target, coded)
        return coded

    def composite(self, code: str, output: str | Path | None = None) -> "np.ndarray":
        """RGB pixels of the group's average face, with the types of a code such as `W-M01N01E01` blended in."""
        from featurex.formats.files import write_atomic
        from featurex.formats.photos import encode
        from featurex.study.taxonomy.composites import composite_of

        with self._settled() as context:
            target = None if output is None else self._free_path(output, ".png")
            pixels = composite_of(context, code)
        if target:
            write_atomic(target, encode(pixels, ".png"))
        return pixels

    def survey(
        self,
        answers: str | Path | Sequence[str | Path] | None = None,
        *,
        targets: int | None = None,
        seed: int | None = None,
    ) -> Result:
        """Write survey/survey.html, and tabulate files of `answers`: `.summary`, `.ranks` and `.answers`.

        Answers add to those received before. Other settings stay as they were last time; at first there are
        15 targets a part, and the seed is 0.
        """
        from featurex.study.taxonomy.answers import keep_answers, received
        from featurex.study.taxonomy.saved import SavedTaxonomy

        with self._settled() as context:
            saved = SavedTaxonomy.load(context)
            earlier = self._folder.state["analyses"].get("survey", {}).get("settings", {})
            given = {
                name: value for name, value in (("targets", targets), ("seed", seed)) if value is not None
            }
            settings = {"targets": 15, "seed": 0} | earlier | given
            check_range("--targets", settings["targets"], 1, 500)
            check_range("--seed", settings["seed"], 0, 2**32)
            arrivals = list(earlier.get("answers", []))
            if answers:
                paths = [answers] if isinstance(answers, str | Path) else answers
                arrivals += keep_answers(self._folder, saved, (Path(p).expanduser() for p in paths))
            settings["answers"] = received(self._folder, arrivals)
            return self._analyse("survey", settings, {})

    def _free_path(self, output: str | Path, suffix: str, given: object = None) -> Path:
        """A path to write to that is no input, and no file of the study's own."""
        from featurex.study.exchange import check_output

        path = Path(output).expanduser()
        if path.suffix.lower() != suffix or path.is_dir():
            raise InputError(f"{path} cannot be the output. Give -o a file name that ends in {suffix}.")
        check_output(self._folder, path, [given])
        return path


def taxonomy_settings(
    group: str | None, k: int | None, parts: Names | None, recipe: str, seed: int
) -> dict[str, Any]:
    from featurex.faces.parts import part_names
    from featurex.faces.recipes import RECIPES

    if k is not None:
        check_range("--k", k, 2, 99)
    check_choice("--recipe", recipe.lower(), RECIPES)
    check_range("--seed", seed, 0, 2**32)
    return {"group": group, "k": k, "parts": part_names(split(parts)), "recipe": recipe.lower(), "seed": seed}
