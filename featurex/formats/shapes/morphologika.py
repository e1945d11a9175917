"""Read Morphologika's text files, whose sections have titles in square brackets."""

from pathlib import Path

from featurex.formats.shapes.specimens import Specimen, check_size, upright
from featurex.formats.shapes.text import Lines

_COUNTS = ("[individuals]", "[landmarks]", "[dimensions]")


def read(path: Path) -> list[Specimen]:
    lines = Lines(path, comments=("'",))
    counts: dict[str, int] = {}
    names: list[str] = []
    sample = []
    while lines.ahead:
        title = lines.take("").lower()
        if title in _COUNTS:
            counts[title] = lines.count(f"the number for {title}")
        elif title == "[names]":
            while lines.ahead and not (lines.ahead.startswith("[") and lines.ahead.endswith("]")):
                names.append(lines.take(""))
        elif title == "[rawpoints]":
            if absent := [name for name in _COUNTS if name not in counts]:
                raise lines.error(f"{absent[0]} must come before [rawpoints]")
            specimens, points, dims = (counts[name] for name in _COUNTS)
            check_size(lines.place, specimens, points, dims)
            sample = [upright(lines.points(points, dims)) for _ in range(specimens)]
            if not lines.ahead.startswith("["):
                lines.end()
    if not sample:
        raise lines.error("the file ends with no [rawpoints] section")
    if names and len(names) != len(sample):
        raise lines.error(f"[names] lists {len(names)} names for {len(sample)} individuals")
    return [Specimen(points, names[index] if names else "") for index, points in enumerate(sample)]
