"""List the suffixes of the files that a study reads, and remove them from names."""

import re
from pathlib import Path

# fmt: off
PHOTO_SUFFIXES = (
    ".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif", ".hif", ".avif", ".mpo",
    ".pgm", ".ppm", ".gif",
)
# fmt: on
MESH_SUFFIXES = (".obj", ".ply", ".stl", ".wrl", ".vrml", ".wrz", ".glb", ".gltf")


def _ending(*suffixes: str) -> re.Pattern[str]:
    return re.compile(f"({'|'.join(map(re.escape, suffixes))})$", re.IGNORECASE)


_OF_A_PHOTO, _OF_ANY_INPUT = (
    _ending(*PHOTO_SUFFIXES),
    _ending(*PHOTO_SUFFIXES, *MESH_SUFFIXES, ".tem", ".pts"),
)


def without_photo_suffix(name: str) -> str:
    return _OF_A_PHOTO.sub("", name)


def without_suffix(name: str) -> str:
    """Remove the suffix of a photo, mesh or landmark file from a name. Other dots stay, as in `s1.2`."""
    return _OF_ANY_INPUT.sub("", name)


_NO_INPUT = re.compile(
    r"(readme|licen[cs]e|copying|citation|changelog|notes?)(\.(txt|pdf))?|thumbs\.db|desktop\.ini|~\$.*|icon\r"
    r"|.*(_of_details\.txt|\.(md|rst|docx?|odt|rtf|pptx?|html?|log|py|r|rmd|m|ipynb|sh|xmp|aae|lnk|bak|tmp))",
    re.IGNORECASE | re.DOTALL,
)


def is_plainly_no_input(name: str) -> bool:
    """Tell whether a file is a document, a script, or a file that a system or an editor left behind."""
    return bool(_NO_INPUT.fullmatch(name))


def is_image(name: str) -> bool:
    return Path(name).suffix.lower() in PHOTO_SUFFIXES
