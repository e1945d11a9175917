"""A study's raw 3D scans: `register`."""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError, counted
from featurex.formats.files import find_files
from featurex.formats.suffixes import MESH_SUFFIXES, PHOTO_SUFFIXES
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.study.folder import Folder, stamp
from featurex.study.inputs import scans_checks
from featurex.study.inputs.index import Entry, Index, read_arrays, record_name
from featurex.study.inputs.intake import take_in
from featurex.study.inputs.kinds import Kind
from featurex.study.inputs.scans_atlas import MESH_FILE, MOST_DONORS, StoredAtlas, built_atlas, given_atlas
from featurex.study.inputs.scans_recipe import Beside, ScanRecipe, picture_name
from featurex.study.inputs.sources import Source, gather, named_like

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class Registering:
    """Scans that have been found, and can be fitted. With no `atlas`, one is built from them."""

    folders: list[str]
    sources: list[Source]
    atlas: StoredAtlas | None
    guides: str | None

    @classmethod
    def plan(
        cls, folder: Folder, scans: Path, atlas: Path | None, guides: Path | None, rebuild_atlas: bool
    ) -> "Registering":
        if atlas and rebuild_atlas:
            raise InputError("--rebuild-atlas builds an atlas from the scans. Give it or --atlas, not both.")
        before = folder.state["inputs"].get("scans", {})
        folders, sources = gather(folder, "scans", scans, MESH_SUFFIXES)
        kept = None if rebuild_atlas else StoredAtlas.load(folder.path)
        if not (atlas or kept or rebuild_atlas) and "file" in before.get("atlas", {}):
            atlas = Path(before["atlas"]["file"])
        # The study's own copy of its atlas is that atlas.
        if atlas and not (kept and atlas == (folder / MESH_FILE).resolve()):
            kept = given_atlas(atlas, kept)
        if any(source.path == atlas for source in sources):
            log.warning(
                "%s is both the atlas and a scan. Move it out of %s unless it is a subject.", atlas, scans
            )

        # Guide files stay in force, so that adding a scan does not undo them.
        if guides is None and (earlier := before.get("guides")):
            if Path(earlier).exists():
                guides = Path(earlier)
            else:
                log.warning("The guide points in %s are gone, so automatic ones are used.", earlier)
        points, textures = _guides(sources, guides) if guides else {}, _textures(folders)
        sources = [
            replace(source, given=Beside(points.get(source.id), textures.get(_family(source.path), [])))
            for source in sources
        ]
        return cls(folders, sources, kept, str(guides) if guides else None)

    @property
    def ids(self) -> list[str]:
        return [source.id for source in self.sources]

    def run(self, folder: Folder, workers: Workers) -> tuple[Index, int]:
        from featurex.landmarks.networks import model_checksums

        atlas = self.atlas or built_atlas(self.sources, workers)
        about = atlas.about if atlas else {}
        models = {name: digest for name, digest in model_checksums().items() if name.endswith(".tflite")}
        if about != folder.state["inputs"].get("scans", {}).get("atlas"):
            Index.path(folder.path, "scans").unlink(missing_ok=True)
        state = {"folders": self.folders, "guides": self.guides, "atlas": about, "models": models}
        folder.state["inputs"]["scans"] = state
        folder.save()
        if atlas:
            atlas.save(folder.path)
            _advise(atlas, len(self.sources), is_new=self.atlas is None)

        recipe = ScanRecipe(folder.path.resolve(), about.get("stamp"), stamp(models))
        index, processed = take_in(folder, recipe, self.sources, workers, "Registering")
        if atlas and not index.common:
            # Without its index, a study that is interrupted here counts as unfinished.
            Index.path(folder.path, "scans").unlink()
            common = {name: array for name, array in atlas.arrays.items() if name != "vertices"}
            index = replace(index, common=common | _mean_colours(folder, index))
            index.save(folder.path, "scans")
        return index, processed


def _advise(atlas: StoredAtlas, scans: int, is_new: bool) -> None:
    donors = atlas.about.get("scans", MOST_DONORS)
    if not is_new and 2 * donors < min(scans, MOST_DONORS):
        log.warning(
            "The study's atlas was built from %s. --rebuild-atlas would use more.", counted(donors, "scan")
        )
    if "mirror" not in atlas.arrays:
        log.warning("The atlas's vertices do not come in mirror pairs, which asymmetry needs.")


def _guides(sources: list[Source], path: Path) -> dict[str, np.ndarray | InputError]:
    from featurex.formats.shapes import read_photo_landmarks

    placed = read_photo_landmarks(path)
    found = {
        id: given if isinstance(given, InputError) else given.points
        for id, given in named_like(sources, placed).items()
    }
    if not found:
        raise InputError(
            f"No guide points in {path}, such as {next(iter(placed))!r}, are named like a scan, such as "
            f"{sources[0].id!r}. Name each file after its scan."
        )
    if len(found) < len(placed):
        log.warning(
            "%s holds guide points for %s that the study lacks.",
            path,
            counted(len(placed) - len(found), "scan"),
        )
    return found


def _textures(folders: list[str]) -> dict[tuple[Path, str], list[tuple[str, int]]]:
    """The files that are named like a scan's texture, so that a scan is done again when they come or go."""
    found = defaultdict(list)
    for folder in folders:
        for path in filter(Path.is_file, find_files(Path(folder), (".mtl", *PHOTO_SUFFIXES))):
            found[_family(path)].append((path.name, path.stat().st_size))
    return found


def _family(path: Path) -> tuple[Path, str]:
    return path.parent, path.name.partition(".")[0]


def _mean_colours(folder: Folder, index: Index) -> dict[str, np.ndarray]:
    ids = [e.id for e in index.made if e.facts["textured"] and not scans_checks.assess_fit(e.facts).fails]
    total = sum(
        read_arrays(folder / record_name("scans", id), ["colours"])["colours"] / len(ids) for id in ids
    )
    return {"colours": np.rint(total).astype(np.uint8)} if ids else {}


def _picture(index: Index, state: dict[str, Any], row: int, entry: Entry) -> Picture:
    return Picture(picture_name(entry.id), tuple(entry.facts["picture"]), np.array(entry.facts["marks"]))


def _methods(state: dict[str, Any]) -> str:
    if not (atlas := state["atlas"]):
        return "No scan could be registered."
    origin = (
        f"a symmetric atlas built from {atlas['scans']} of the scans"
        if "scans" in atlas
        else f"the atlas {Path(atlas['file']).name}"
    )
    return (
        f"Scans were registered to {origin} ({atlas['vertices']:,} vertices). Guide points were "
        f"{'read from files where given, and otherwise ' if state['guides'] else ''}found with MediaPipe's "
        "face networks on shaded views. A scaled rigid fit was followed by a non-rigid fit under a "
        "Gaussian-process prior. The fit was repeated on the mirrored scan, and the two were averaged for "
        "the symmetric shape."
    )


_COLUMNS = ("unit", "guides", "textured", *scans_checks.LIMITS, "procrustes_distance")
KIND = Kind("scan", _COLUMNS, scans_checks.assess, _picture, _methods, MESH_SUFFIXES)
