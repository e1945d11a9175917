"""The study's JSON files, and the digests that reveal changes."""

import hashlib
import json
import zlib
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from featurex.errors import InputError
from featurex.formats.files import write_atomic

Document = TypeVar("Document")
DIGEST_LENGTH = 20


def json_digest(*values: Any) -> str:
    """Return a short digest of JSON values, which shows whether they have changed."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


def digest_of(*buffers: Any) -> str:
    """Return a short digest of bytes or of contiguous arrays."""
    digest = hashlib.sha256()
    for buffer in buffers:
        digest.update(buffer)
    return digest.hexdigest()[:DIGEST_LENGTH]


def checksum(path: Path) -> int | None:
    """Return a file's CRC-32 checksum, or None if the file is missing."""
    return zlib.crc32(path.read_bytes()) if path.is_file() else None


def read_json(path: Path, kind: type[Document] | Any = Any, derived: bool = False) -> Document | None:
    """Read a JSON file as the type `kind`, or return None if the file is missing.

    A damaged file is an error, unless it is `derived` and so can be made again.
    """
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, msgspec.ValidationError) as error:
        if derived:
            return None
        raise InputError(f"{path} is damaged ({error}). Restore it from a backup, or delete it.") from error


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    """Write a JSON file, unless it already has this content."""
    plain = asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
    content = (json.dumps(plain, indent=indent) + "\n").encode()
    if not path.is_file() or path.read_bytes() != content:
        write_atomic(path, content)
