"""What a study's sources hold now, as far as sizes and times tell."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from featurex.errors import InputError
from featurex.formats.files import printable, scan_folder
from featurex.store.documents import json_digest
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


def listing_of(source: Source, suffixes: Collection[str]) -> Listing | None:
    """None if the source is out of reach, as is the empty folder where its drive was mounted."""
    try:
        files = list_files(Path(source.path), suffixes)
        return files if files or Path(source.path).stat().st_ino == source.inode else None
    except (InputError, OSError):
        return None


def signature_of(files: Listing | None) -> str:
    return json_digest(None if files is None else [(name, *file[1:]) for name, file in files.items()])


def files_at(path: str | Path, suffixes: Collection[str]) -> Listing | None:
    """Of a file or folder that a setting names. None if there are none."""
    return listing_of(Source(str(path), "", inode=-1), suffixes)
