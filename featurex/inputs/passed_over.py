"""Notices about the files in a study's sources that are skipped, each with the reason."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from featurex.errors import InputError, counted, listing
from featurex.formats.files import printable, scan_folder
from featurex.formats.suffixes import MESH_SUFFIXES, PHOTO_SUFFIXES, is_plainly_no_input
from featurex.inputs.kind import Kind
from featurex.store.outputs import is_within

# fmt: off
_RAW = (
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos", ".mrw", ".nef",
    ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f",
)
# fmt: on
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".sav", ".dta", ".txt", ".json", ".npz")
_TEMPLATES = (".tem", ".tps", ".pts", ".fcsv", ".mrk.json", ".nts")
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")
_VIDEOS = (".mp4", ".mov", ".avi", ".mkv", ".m4v", ".mts", ".wmv")
# The files that normally lie beside each kind of input, and need no notice.
_EXPECTED = {
    "shapes": (*PHOTO_SUFFIXES, *_RAW, ".mtl"),
    "photos": _TABLES,
    "scans": _TABLES,
    "prints": _TABLES,
}
_AS_PICTURES = "Save them as JPEG, PNG or TIFF."
_REMEDIES = {
    "photos": _AS_PICTURES,
    "prints": _AS_PICTURES,
    "scans": "Export scans as OBJ or PLY.",
    "shapes": "Export landmarks as TPS or CSV.",
}


def passed_over(kind: Kind, source: Path, points: Iterable[str] = ()) -> list[str]:
    """Return one sentence for each reason why files in a source are skipped.

    `points` are the paths of the landmark files or guide points that are in use.
    """
    in_use = [Path(path) for path in points]
    known = (*kind.suffixes, *kind.companions, *_EXPECTED[kind.name])
    by_reason = defaultdict(list)
    with suppress(InputError):  # The source is a file, or is unavailable.
        for name, file in scan_folder(source, [""]).items():
            is_template = name.lower().endswith(_TEMPLATES) and kind.has_records
            if (name.lower().endswith(known) and not is_template) or is_plainly_no_input(file.name):
                continue
            if not (is_template and any(is_within(Path(file), path) for path in in_use)):
                by_reason[_reason(kind, name.lower())].append(printable(name))
    return [
        f"Passed over {counted(len(names), 'file')} in {source} ({listing(names)}). {reason}"
        for reason, names in by_reason.items()
    ]


def _reason(kind: Kind, name: str) -> str:
    if name.endswith(_TEMPLATES) and kind.name == "photos":
        return "To use these landmarks in place of the detector's, give their file or folder as `landmarks`."
    if name.endswith(_TEMPLATES) and kind.name == "scans":
        return "To use these as guide points, give their file or folder as `guides`."
    if name.endswith(MESH_SUFFIXES):
        return "These meshes are raw scans. Add them with `featurex register`."
    if name.endswith(_ARCHIVES):
        return "Archives are not opened. Unpack them."
    if name.endswith(_RAW):
        return f"Camera raw files cannot be read. {_REMEDIES[kind.name]}"
    if name.endswith(_VIDEOS):
        return "Videos are not read. Save a frame as a photo."
    return f"featurex reads no {kind.name} of that type. {_REMEDIES[kind.name]}"
