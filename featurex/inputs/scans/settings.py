"""The settings of `register`."""

from dataclasses import KW_ONLY
from pathlib import Path

from featurex.errors import InputError
from featurex.formats.lengths import ALL_UNITS
from featurex.inputs.settings import HeldSettings
from featurex.settings import REQUIRED, Option, choice, number, path, paths, switch


class RegisterSettings(HeldSettings):
    scans: Option[tuple[Path, ...]] = paths(REQUIRED, "A folder of raw scans.", argument=True, repeated=True)
    _: KW_ONLY
    atlas: Option[Path | None] = path(
        None,
        "The mesh to fit, such as MeshMonk's template.",
        metavar="MESH",
        otherwise="the study's, or one built from the scans",
    )
    guides: Option[Path | None] = path(
        None,
        "Five points for each scan in which no face is found, in a file that is named like the scan: "
        "the right and left inner eye corners, the nose "
        "tip, and the right and left mouth corners.",
        held=True,
    )
    atlas_landmarks: Option[Path | None] = path(
        None,
        "The lab's own points on the atlas, to carry to every scan. They replace automatic points of the same name.",
        metavar="FILE",
        held=True,
    )
    corrections: Option[Path | None] = path(
        None,
        "Corrected named points for any scans, such as an edited export. The study keeps them from then on.",
        metavar="FILE",
    )
    unit: Option[str | None] = choice(
        None,
        "The unit of these scans: um, mm, cm, dm, m, in or ft.",
        tuple(ALL_UNITS),
        otherwise="whichever of mm, cm and m gives a human size",
        held=True,
    )
    scale: Option[float | None] = number(
        None,
        "The millimetres in one unit of these scans. Use it for a unit that `unit` does not offer.",
        (1e-9, 1e9),
        held=True,
    )
    rebuild_atlas: Option[bool] = switch(False, "Build a new atlas from the scans, and fit them all again.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.atlas and self.rebuild_atlas:
            raise InputError("`rebuild_atlas` builds an atlas from the scans. Give it or `atlas`, not both.")
        if self.unit and self.scale:
            raise InputError("`unit` and `scale` both say how long the scans' unit is. Give one of them.")

    @property
    def unit_mm(self) -> float | None:
        return ALL_UNITS[self.unit] if self.unit else self.scale
