"""Read the surface in a scan's file."""

from pathlib import Path

from featurex.errors import InputError
from featurex.formats.meshes import Mesh, decode_mesh

# Fewer scans than this do not repay starting processes.
LEAST_PARALLEL = 8


def decode_scan(path: Path, data: bytes) -> Mesh:
    """Decode a scan's file. An error leaves out the path, because it is shown in the scan's own row."""
    try:
        return decode_mesh(data, path, colours=True)
    except InputError as error:
        cause = str(error).replace(f"{path}: ", "").replace(str(path), "The file")
        raise InputError(cause[0].upper() + cause[1:]) from error
