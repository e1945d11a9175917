"""Find files, read them, write them atomically, and compare their names."""

import codecs
import io
import os
import re
import secrets
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from time import sleep
from typing import Any

import numpy as np

from featurex.errors import InputError

STUDY_FILE = "study.json"
MAX_FILE_MEGABYTES = 2000
_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"/\\|?*%]|^\.|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE
)
_WAITS = (0.01, 0.04, 0.15, 0.3, 0.5)  # seconds between tries to move a file that is in use
_UNDECODED = re.compile("[\udc80-\udcff]")


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """List the files with these lower-case suffixes at any depth, sorted. Hidden files and studies are skipped."""
    return [folder / name for name in scan_folder(folder, suffixes)]


def scan_folder(folder: Path, suffixes: Collection[str]) -> dict[str, os.DirEntry[str]]:
    """Find the same files as `find_files`, by relative path. This is quick enough to run before every command."""
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}. Give the folder that holds the files.")
    found, endings, visited, waiting = {}, tuple(suffixes), set(), [(folder, "")]
    while waiting:
        parent, prefix = waiting.pop()
        # A link may lead back up the tree.
        if (real := parent.resolve()) in visited:
            continue
        visited.add(real)
        try:
            entries = sorted(os.scandir(parent), key=lambda entry: entry.name, reverse=True)
        except OSError as error:
            raise InputError(
                f"{parent} cannot be listed: {error.strerror}. Check its permissions."
            ) from error
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                if not Path(entry, STUDY_FILE).exists():
                    waiting.append((Path(entry), f"{prefix}{entry.name}/"))
            elif entry.name.lower().endswith(endings):
                found[prefix + entry.name] = entry
    return dict(sorted(found.items()))


def read_bytes(path: Path, most_megabytes: int = MAX_FILE_MEGABYTES) -> bytes:
    try:
        if path.stat().st_size > most_megabytes * 10**6:
            raise InputError(
                f"{path} is over {most_megabytes:,} MB, the limit for such a file. Give a smaller one."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def read_text(path: Path, most_megabytes: int = MAX_FILE_MEGABYTES, encoding: str | None = None) -> str:
    """Read a user's text file. Text that is not Unicode is decoded with `encoding`, or else as Windows-1252."""
    from bs4.dammit import UnicodeDammit

    data = read_bytes(path, most_megabytes) or b"\n"  # The library logs a complaint about no bytes at all.
    if not encoding or is_unicode(data):
        return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    try:
        return data.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{path} cannot be read as {encoding} ({error}). Give another `encoding`, such as gbk or cp1251."
        ) from error


def is_unicode(data: bytes) -> bool:
    """Tell whether text has a byte-order mark or is valid UTF-8."""
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return marked or (b"\0" not in data[:2] and data.decode(errors="ignore").encode() == data)


def write_atomic(path: Path, content: bytes | str) -> None:
    with _replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write an .npz file without making a second copy of the arrays in memory."""
    with _replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file that then replaces `path`, so that readers never see a half-written file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        yield partial
        move(partial, path)
    except BaseException as error:
        partial.unlink(missing_ok=True)
        if isinstance(error, OSError):
            error.filename, error.filename2 = str(path), None
        raise


def move(source: Path, target: Path) -> None:
    """Rename a file over the target, and try again while Windows refuses because another program is reading it."""
    for seconds in _WAITS:
        with suppress(PermissionError):
            source.replace(target)
            return
        sleep(seconds)
    source.replace(target)


def remove_partial_files(folder: Path) -> None:
    """Delete the temporary files that are left when a process is killed while it writes."""
    for path in list(folder.rglob(f".{'?' * 12}.partial")):
        path.unlink(missing_ok=True)


def encode_arrays(arrays: Mapping[str, Any]) -> bytes:
    """Return the bytes of an .npz file that holds these arrays."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def composed(name: str) -> str:
    """Spell each accented letter as one character (NFC), as keyboards do. macOS may store it as two (NFD)."""
    return unicodedata.normalize("NFC", name)


def spellings(name: str) -> list[str]:
    """Return a name as it is written, and then with its accents composed and decomposed."""
    return list(dict.fromkeys([name, composed(name), unicodedata.normalize("NFD", name)]))


def folded(name: Path | str) -> str:
    """Return a name in the form in which macOS compares names: in one letter case, with composed accents."""
    return composed(str(name)).casefold()


def file_under(folder: Path, parts: Sequence[str]) -> Path | None:
    """Return the file at a relative path, however its accents are stored, or None if there is no such file."""
    paths = (folder / each for each in spellings("/".join(parts)))
    return next(filter(os.path.isfile, paths), None)  # Path.is_file raises an error for overlong names.


def printable(name: str) -> str:
    """Percent-encode the bytes of a file name that are not UTF-8, such as those from an old archive."""
    return _UNDECODED.sub(lambda match: f"%{ord(match[0]) & 255:02X}", name)


def safe_name(text: str) -> str:
    """Turn text into a file name that every system accepts, by percent-encoding unsafe characters."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)
