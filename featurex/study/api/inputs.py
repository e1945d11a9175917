"""Photos and landmark files, in and out."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from featurex.study.api.base import StudyBase
from featurex.study.options import Linking, whole_path
from featurex.study.results import Result

if TYPE_CHECKING:
    from featurex.formats.shapes import Shapes


class InputMethods(StudyBase):
    def extract(
        self,
        photos: str | Path,
        *,
        landmarks: str | Path | None = None,
        detector: str | None = None,
        dlib_model: str | Path | None = None,
        pupil_distance: int = 100,
        crop_size: int = 128,
        levels: int = 4,
        mean_shape: str = "reference",
        **linking: Unpack[Linking],
    ) -> Result:
        """Landmarks, aligned crops, parts and descriptors of a folder of photos. Its table is `.photos`."""
        from featurex.landmarks import DEFAULT_DETECTOR
        from featurex.study.inputs.photos import Extraction, PhotoSettings

        files, model = whole_path(landmarks), whole_path(dlib_model)
        settings = PhotoSettings(
            files, detector or DEFAULT_DETECTOR, model, pupil_distance, crop_size, levels, mean_shape
        )
        self._folder.load(create=True)
        return self._add(
            "photos", Extraction.plan(self._folder, Path(photos).expanduser(), settings), linking
        )

    def import_shapes(self, path: str | Path, **linking: Unpack[Linking]) -> Result:
        """Landmark files, or meshes that share a topology. Its table is `.shapes`."""
        from featurex.study.inputs.shapes import Import

        self._folder.load(create=True)
        return self._add("shapes", Import.plan(Path(path).expanduser(), self._workers), linking)

    def landmarks(self, source: str | None = None) -> "Shapes":
        """Every input that has not failed: `.ids`, and `.points` in the input's own coordinates."""
        from featurex.formats.shapes import Shapes

        with self._settled() as context:
            sample = context.shapes(source)
            kept = {row["id"] for row in context.rosters[sample.kind].rows if row["status"] != "failed"}
            rows = [row for row, entry in enumerate(sample.index.made) if entry.id in kept]
            entries = [entry for entry in sample.index.made if entry.id in kept]
            points = sample.index.arrays["landmarks"][rows]
            for place, entry in enumerate(entries):
                points[place] /= entry.facts.get("unit_mm", 1)
            return Shapes(
                [entry.id for entry in entries], points, sample.triangles, [entry.file for entry in entries]
            )

    def export(self, path: str | Path, format: str, source: str | None = None) -> list[Path]:
        """Write the landmarks as a folder of `tem`, `pts`, `obj` or `ply`, or one `tps`, `csv` or `npz` file."""
        from featurex.study.exchange import export

        with self._folder.working():
            return export(self._folder, self.landmarks(source), format.lower(), Path(path).expanduser())
