"""Keep a study's fingerprints up to date, and check their quality."""

from dataclasses import dataclass
from typing import Any, ClassVar

from featurex.formats.suffixes import PHOTO_SUFFIXES
from featurex.inputs.assessment import Assessment
from featurex.inputs.kind import Check, Found, Kind, UpdateRecords
from featurex.inputs.prints.recipe import REVISION, PrintRecipe
from featurex.inputs.recipe import InputFile
from featurex.inputs.subjects.linking import Subjects
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index
from featurex.store.state import Collection

_CLEAR = 0.45
_COLUMNS = ("minutiae", "centre", "centre_x", "centre_y", "ridge_period", "clarity", "width", "height")


class Prints(Kind):
    name, noun, suffixes, columns = "prints", "print", PHOTO_SUFFIXES, _COLUMNS
    checks: ClassVar[dict[str, Check]] = {
        "minutiae": Check("The number of a print's minutiae"),
        "ridge_period": Check("The distance between a print's ridges", "px"),
        "clarity": Check("How clear a print's ridges are", "0 to 1"),
    }

    def revision(self) -> Any:
        return REVISION

    def plan(
        self, folder: Folder, collection: Collection, found: Found, subjects: Subjects, workers: Workers
    ) -> "Fingerprinting":
        return Fingerprinting(found.files)

    def assess(self, index: Index, collection: Collection) -> list[Assessment]:
        return [_assess_print(entry.facts) for entry in index.made]

    def picture(self, index: Index, collection: Collection, row: int, entry: Entry) -> Picture:
        width, height = entry.facts["overlay"]
        return Picture(entry.outputs[0], (width, height))

    def methods(self, index: Index, collection: Collection) -> str:
        return (
            "Each fingerprint was scaled to a common ridge period, segmented and enhanced with oriented Gabor "
            "filters. Minutiae were located as spirals of the ridge phase, and those at the border, in unclear "
            "areas or in close opposed pairs were dropped. The 16 nearest the core, in clockwise order, each "
            "gave a position, in ridge periods from the core, and a direction. The centroid replaced a "
            "missing core."
        )


@dataclass(frozen=True)
class Fingerprinting:
    files: list[InputFile]

    @property
    def ids(self) -> list[str]:
        return [file.id for file in self.files]

    def run(self, folder: Folder, workers: Workers, update: UpdateRecords) -> tuple[Index, int]:
        return update(PrintRecipe(), self.files, folder.index("prints"))


def _assess_print(facts: dict[str, Any]) -> Assessment:
    result = Assessment({name: facts[name] for name in _COLUMNS})
    result.check(2 * bool(facts["fault"]), facts["fault"], fails=True)
    result.check(_CLEAR / facts["clarity"], "The print's ridges are unclear, so some minutiae may be false.")
    if facts["centre"] != "core":
        result.check(
            1.1,
            "The print shows no core (a plain arch has none), so minutiae are measured from its centroid.",
        )
    if facts["regions"] > 1:
        result.check(
            1.5, f"The print shows {facts['regions']} separate areas of ridges; the largest was used."
        )
    return result
