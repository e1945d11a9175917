"""The small copies of figures that a page holds."""

import io
from pathlib import PurePosixPath

_WIDEST = 1200  # pixels


def screen_name(file: str) -> str:
    """Return the path at which a result keeps the small copy of a picture or an animation."""
    path = PurePosixPath(file)
    return f"{path.parent}/screen/{path.stem}{'.webp' if path.suffix == '.gif' else '.jpg'}"


def phone_name(file: str) -> str:
    """Return where a result keeps the narrow copy of a chart."""
    path = PurePosixPath(file)
    return f"{path.parent}/screen/{path.stem}.svg"


def screen_copy(content: bytes) -> bytes:
    """Make a small JPEG of a picture, or a WebP of a GIF."""
    from PIL import Image

    image, file = Image.open(io.BytesIO(content)), io.BytesIO()
    if image.format == "GIF":
        image.save(file, "WEBP", save_all=True, quality=65, method=0, duration=image.info["duration"], loop=0)
    else:
        shrink = -(-image.width // _WIDEST)
        plain = image if image.mode in ("L", "RGB") else image.convert("RGB")
        small = plain.reduce(shrink)
        # Without its blank sides, a narrow plate fits a phone.
        left, _, right, _ = small.convert("L").point([255] * 240 + [0] * 16).getbbox() or (0, 0, *small.size)
        small.crop((max(left - 8, 0), 0, min(right + 8, small.width), small.height)).save(
            file, "JPEG", quality=78, optimize=True
        )
    return file.getvalue()
