"""The places where an erased subject remains, and from which featurex cannot remove them."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from featurex.errors import listing
from featurex.formats.suffixes import PHOTO_SUFFIXES
from featurex.inputs.snapshot import Snapshot
from featurex.store.index import DAMAGE
from featurex.store.results import EARLIER, MANIFEST, Manifest, result_folders
from featurex.workspace.kept_outputs import untouched_outputs
from featurex.workspace.output_guard import OWN_FILES

_SEARCHED_BYTES = 50_000_000


def remaining_traces(before: Snapshot, after: Snapshot, names: Sequence[str]) -> Iterator[str]:
    """Yield a sentence about each place that may still hold an erased subject who had one of these names."""
    folder, erased = after.folder, after.folder.decisions.erased_digests
    gone = {
        kind: [entry for entry in index.everything if entry.has_any(erased)]
        for kind, index in before.indexes.items()
    }
    scans, photos = (folder.state.inputs.get(kind) for kind in ("scans", "photos"))
    if gone.get("scans") and scans and scans.atlas and scans.atlas.scans:
        yield (
            "The atlas may have been built from the erased subject's scan. `featurex register` with "
            "`rebuild_atlas` builds an atlas without it."
        )
    if gone.get("photos") and photos and photos.settings.get("mean_shape") == "sample":
        yield "The erased subject stays part of the sample's mean shape while any photo is unavailable."
    files = sorted({entry.file for entries in gone.values() for entry in entries if not entry.gone})
    files += [
        Path(old.file).name
        for old, new in zip(before.subjects.tables, after.subjects.tables, strict=True)
        if old.file and len(new.table.rows) < len(old.table.rows)
    ]
    known = f" ({listing(files, len(files))})" if files else ""
    yield (
        f"featurex never changes your own files. Remove the subject from your files{known}, and from any "
        "landmark file, export, stimulus set, survey page, report or taxonomy file outside the study."
        + f" The summary tables in {EARLIER}/ still count the subject."
        * (folder / EARLIER).exists()
    )
    sought = {*names, *(entry.name for entries in gone.values() for entry in entries)}
    if found := [name for name in _users_files(folder.path) if _may_name(folder.path, name, sought)]:
        yield f"Files of your own in the study seem to name the subject: {listing(found, len(found))}."


def _users_files(study: Path) -> list[str]:
    """List the files in a study that featurex did not write, such as notes, raters' answers and edited exports."""
    own = untouched_outputs(study)
    for result in result_folders(study):
        manifest = Manifest.load(result)
        own |= {result / name for name in (MANIFEST, *(manifest.checksums if manifest else ()))}
    places = (path for path in study.iterdir() if path.name not in OWN_FILES)
    paths = (path for place in places for path in (place, *place.rglob("*")))
    return sorted(path.relative_to(study).as_posix() for path in paths if path.is_file() and path not in own)


def _may_name(study: Path, file: str, names: set[str]) -> bool:
    """Tell whether a file may contain one of these names. The answer is yes if it cannot be searched."""
    path, alternatives = study / file, "|".join(map(re.escape, names))
    if re.search(rf"(?<![^\W_])({alternatives})(?![^\W_])", path.stem, re.IGNORECASE):
        return True
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return False
    pattern = re.compile(rf"(?<![\w.])({alternatives})(?!\w)", re.IGNORECASE)
    try:
        return path.stat().st_size > _SEARCHED_BYTES or any(map(pattern.search, _texts(path)))
    except (*DAMAGE, OSError):
        return True


def _texts(path: Path) -> Iterator[str]:
    if zipfile.is_zipfile(path):  # Workbooks, documents and NumPy's archives are.
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if not name.endswith(".npy"):
                    yield archive.read(name).decode(errors="replace")
                elif (array := np.load(archive.open(name))).dtype.kind in "US":
                    yield "\n".join(array.astype(str).flat)
    else:
        data = path.read_bytes()
        yield from (data.decode(encoding, "replace") for encoding in ("utf-8", "cp1252", "utf-16"))
