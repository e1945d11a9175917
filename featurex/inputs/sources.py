"""What a study's sources hold now, as far as sizes and times tell."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from featurex.errors import InputError
from featurex.formats.files import printable, scan_folder
from featurex.store.state import Source


class Listed(NamedTuple):
    path: str
    size: int
    modified: int
    changed: int


Listing = dict[str, Listed]  # by path under the source
Listings = Mapping[str, Listing | None]  # by the source's key. None for one that is out of reach


def list_files(path: Path, suffixes: Collection[str]) -> Listing:
    """Of a folder, or of one file whatever its suffix. Raises InputError if it cannot be listed."""
    files: Mapping[str, Path | os.DirEntry[str]] = (
        {path.name: path} if path.is_file() else scan_folder(path, suffixes)
    )
    return {printable(name): _listed(file) for name, file in files.items()}


def _listed(file: Path | os.DirEntry[str]) -> Listed:
    try:
        status = file.stat()
    except OSError:
        return Listed(os.fspath(file), 0, 0, 0)  # A broken link, whose own row will say so.
    return Listed(os.fspath(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def files_at(path: str | Path, suffixes: Collection[str], companions: Collection[str] = ()) -> Listing | None:
    """List a file or folder, with the `companions` that lie beside its files. None means out of reach.

    A folder with no file left is out of reach too, since that is how an unplugged drive may look. An empty file
    does not count, since a cloud drive leaves those in the place of the files that it has taken away.
    """
    try:
        files = list_files(Path(path), (*suffixes, *companions))
    except (InputError, OSError):
        return None
    own = (file for name, file in files.items() if not name.lower().endswith(tuple(companions)))
    return files if any(file.size for file in own) else None


def listing_of(source: Source, suffixes: Collection[str], companions: Collection[str] = ()) -> Listing | None:
    return files_at(source.path, suffixes, companions) if source.followed else None
