"""One picture that shows a whole set."""

import math
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

_LARGEST_TILE, _SIDE = 240, 6000  # pixels: of a thumbnail, and about that of a full sheet
_GAP, _LABEL = 6, 16
# Pillow's own font has no accents.
_FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")


def tile_side(count: int) -> int:
    return min(_LARGEST_TILE, _SIDE // math.ceil(math.sqrt(count)))


def contact_sheet(thumbnails: Sequence[np.ndarray], labels: Sequence[str]) -> np.ndarray:
    """Arrange labelled thumbnails in one RGB picture. A label that is too long loses its start."""
    columns = math.ceil(math.sqrt(len(thumbnails)))
    height, width = np.max([each.shape[:2] for each in thumbnails], axis=0) + np.array([_LABEL + _GAP, _GAP])
    sheet = Image.new(
        "RGB", (columns * width + _GAP, math.ceil(len(labels) / columns) * height + _GAP), "white"
    )
    draw, font = ImageDraw.Draw(sheet), ImageFont.truetype(_FONT, 12)
    for number, (thumbnail, label) in enumerate(zip(thumbnails, labels, strict=True)):
        left, top = _GAP + number % columns * width, _GAP + number // columns * height
        sheet.paste(Image.fromarray(thumbnail), (left, top))
        while label and font.getlength(label) > width - _GAP:
            label = label[1:]
        draw.text((left, top + height - _LABEL - _GAP + 1), label, "black", font)
    return np.asarray(sheet)
