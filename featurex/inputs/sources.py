"""Listings of the files in a study's sources, with their sizes and times."""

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
Listings = Mapping[str, Listing | None]  # by the source's key, with None for an unavailable source


def list_files(path: Path, suffixes: Collection[str]) -> Listing:
    """List a folder's files, or one file whatever its suffix. Raise InputError if the path cannot be listed."""
    files: Mapping[str, Path | os.DirEntry[str]] = (
        {path.name: path} if path.is_file() else scan_folder(path, suffixes)
    )
    return {printable(name): _listed(file) for name, file in files.items()}


def _listed(file: Path | os.DirEntry[str]) -> Listed:
    try:
        status = file.stat()
    except OSError:
        return Listed(os.fspath(file), 0, 0, 0)  # This is a broken link, which its own row will report.
    return Listed(os.fspath(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def files_at(path: str | Path, suffixes: Collection[str], companions: Collection[str] = ()) -> Listing | None:
    """List a file or folder, with the `companions` that lie beside its files. Return None if it is unavailable.

    A folder with no file left counts as unavailable too, since an unplugged drive may look like that. Empty files do
    not count, since a cloud drive leaves empty files in place of the files that it has taken away.
    """
    try:
        files = list_files(Path(path), (*suffixes, *companions))
    except (InputError, OSError):
        return None
    own = (file for name, file in files.items() if not name.lower().endswith(tuple(companions)))
    return files if any(file.size for file in own) else None


def listing_of(source: Source, suffixes: Collection[str], companions: Collection[str] = ()) -> Listing | None:
    return files_at(source.path, suffixes, companions) if source.followed else None
