"""Between ids and the relative paths of their files."""

from urllib.parse import unquote

from featurex.formats.files import safe_name


def path_of(name: str) -> str:
    parts = name.split("/")
    return "/".join(map(safe_name, parts if all(parts) else [name]))


def id_of(path: str) -> str:
    """Undoes `path_of`, and keeps a name such as `a%20b`, which it cannot have made."""
    name = unquote(path)
    return name if path_of(name) == path else path
