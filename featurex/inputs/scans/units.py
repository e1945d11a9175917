"""The millimetres in one unit of each scan, where the user has stated them.

The setting `scales` holds each scale under a source's key, or under a path inside that source.
"""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from featurex.inputs.recipe import InputFile
from featurex.store.state import Collection


def state_scale(collection: Collection, paths: Sequence[Path], scale: float | None) -> None:
    """Store a scale for these paths. With no scale, a new source takes the study's scale if there is only one."""
    scales = collection.settings.get("scales", {})
    held = next(iter(scales.values())) if len(set(scales.values())) == 1 else None
    for path in map(Path.resolve, paths):
        source = next((each for each in collection.sources if path.is_relative_to(each.path)), None)
        if source and (stated := scale or (None if source.signature else held)):
            part = PurePosixPath(source.key, path.relative_to(source.path).as_posix())
            scales = {
                key: each for key, each in scales.items() if not PurePosixPath(key).is_relative_to(part)
            }
            collection.settings["scales"] = scales = scales | {str(part): stated}


def scale_of(file: InputFile, collection: Collection) -> float | None:
    """Return the scale that was stated for a file, or for the nearest folder around it."""
    place, scales = PurePosixPath(file.source, file.file), collection.settings.get("scales", {})
    return next((scales[str(part)] for part in (place, *place.parents) if str(part) in scales), None)
