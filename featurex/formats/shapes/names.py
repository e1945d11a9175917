"""Convert between ids and the relative paths of their files."""

from urllib.parse import unquote

from featurex.formats.files import safe_name


def path_of(name: str) -> str:
    parts = name.split("/")
    return "/".join(map(safe_name, parts if all(parts) else [name]))


def id_of(path: str) -> str:
    """Reverse `path_of`. A name that `path_of` cannot have made, such as `a%20b`, stays as it is."""
    name = unquote(path)
    return name if path_of(name) == path else path
