"""Sheets of pictures of a taxonomy's parts."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from featurex.analyses.taxonomy.stability import STABLE
from featurex.analyses.taxonomy.tables import ValidatedTaxonomy
from featurex.analyses.taxonomy.types import PartTypes, Taxonomy
from featurex.report.fonts import file_for
from featurex.report.groups import titled
from featurex.report.style import DPI, WIDTH, short

MOST_MEMBERS = 60
_BLANK = 225  # the grey of a type that is not shown
_GAP, _TEXT = 0.035, 0.15  # inches
# Tiles in a row of the atlas. Other sheets have smaller ones.
_ACROSS = {"mouth": 7, "nose": 10, "eye": 8, "eyebrow": 7, "chin": 5}
# For each part: the mean picture of each type's members, or None if they are too few people.
Averages = Mapping[str, Sequence[np.ndarray | None]]


@dataclass(frozen=True)
class Pictures:
    """One group's pictures."""

    # For each part: each type's members, nearest its centre first, and last the outliers.
    members: Mapping[str, Sequence[np.ndarray]]
    averages: Averages
    composites: Mapping[str, np.ndarray]  # RGB, by code


@dataclass(frozen=True)
class _Strip:
    """Equal tiles that wrap at `across`, under a heading or beside a label."""

    tiles: Sequence[np.ndarray]
    across: int
    heading: str = ""
    label: str = ""
    captions: Sequence[str] = ()
    remarks: Sequence[tuple[str, bool]] = ()  # a second line, and whether it is bold


def atlas(validated: ValidatedTaxonomy, averages: Averages) -> bytes:
    tiles = {}
    for part, pictures in averages.items():
        blank = np.full(next((each.shape for each in pictures if each is not None), (1, 2)), _BLANK, np.uint8)
        tiles[part] = [blank if each is None else each for each in pictures]
    return _types(validated, tiles, "Types")


def representatives(validated: ValidatedTaxonomy, pictures: Pictures) -> bytes:
    tiles = {part: [each[0] for each in members[:-1]] for part, members in pictures.members.items()}
    return _types(validated, tiles, "Representatives")


def _types(validated: ValidatedTaxonomy, tiles: Mapping[str, Sequence[np.ndarray]], title: str) -> bytes:
    taxonomy, strips = validated.taxonomy, []
    for part, types in taxonomy.parts.items():
        shares = types.sizes / types.sizes.sum()
        captions = [f"{taxonomy.code(part, label)}  {share:.0%}" for label, share in enumerate(shares)]
        remarks = [
            ("" if np.isnan(index) else f"J = {index:.2f}", index >= STABLE)
            for index in validated.stabilities[part].jaccard
        ]
        strips.append(
            _Strip(tiles[part], _ACROSS[part], f"{part.capitalize()}s", captions=captions, remarks=remarks)
        )
    return _sheet(strips, titled(title, taxonomy.group))


def members(taxonomy: Taxonomy, part: str, pictures: Sequence[np.ndarray]) -> bytes:
    labels = [*(taxonomy.code(part, label) for label in range(len(pictures) - 1)), "Outliers"]
    strips = [
        _Strip(list(tiles), 2 * _ACROSS[part], label=label)
        for label, tiles in zip(labels, pictures, strict=True)
        if len(tiles)
    ]
    return _sheet(strips, titled(f"{part.capitalize()}s of each type", taxonomy.group), margin=0.6)


def reconstructions(taxonomy: Taxonomy, pictures: Pictures) -> bytes:
    strips = []
    for part, types in taxonomy.parts.items():
        across = round(1.3 * _ACROSS[part])
        originals = [each[0] for each in pictures.members[part][:-1][:across]]
        strips.append(_Strip(originals, across, f"{part.capitalize()}s", "Photo"))
        most = len(types.codebook.axes)
        for count in sorted({min(count, most) for count in (5, 15, most)}):
            strips.append(_Strip(_rebuilt(types, count)[:across], across, label=f"From {count}"))
    return _sheet(strips, titled("Reconstructions", taxonomy.group), margin=0.6)


def composites(taxonomy: Taxonomy, pictures: Pictures) -> bytes:
    strip = _Strip(list(pictures.composites.values()), 4, captions=list(pictures.composites))
    return _sheet([strip], titled("Composite faces", taxonomy.group))


def _rebuilt(types: PartTypes, count: int) -> list[np.ndarray]:
    mean = types.codebook.mean
    left, top, width, height = cv2.boundingRect(
        (abs(mean - mean[0, 0]) > 0.005 * np.ptp(mean)).astype(np.uint8)
    )
    images = types.codebook.rebuilt(types.placement.scores[*types.representatives.T, :count])
    stretched = np.interp(
        images, (1.3 * mean.min() - 0.3 * mean.max(), 1.3 * mean.max() - 0.3 * mean.min()), (0, 255)
    )
    return list(stretched[:, top : top + height, left : left + width].astype(np.uint8))


def _sheet(strips: Sequence[_Strip], title: str, margin: float = 0.08) -> bytes:
    """Lay out a PNG file, in inches from the top left. Matplotlib would take several times as long."""
    tiles, top = [], 0.32
    texts = [(WIDTH / 2, 0.08, short(title, 90), "ma", _font(title, 9, bold=True))]
    for strip in strips:
        if strip.heading:
            texts.append((0.08, top + 0.05, strip.heading, "la", _font(strip.heading, 8, bold=True)))
            top += _TEXT + 0.08
        pitch = (WIDTH - margin - 0.04) / strip.across
        width = pitch - _GAP
        height = width * strip.tiles[0].shape[0] / strip.tiles[0].shape[1]
        drop = height + _GAP + _TEXT * (bool(strip.captions) + bool(strip.remarks))
        texts.append((margin - 0.05, top + height / 2, strip.label, "rm", _font(strip.label, 7)))
        for place, tile in enumerate(strip.tiles):
            x, y = margin + pitch * (place % strip.across), top + drop * (place // strip.across)
            tiles.append((x, y, width, height, tile))
            if strip.captions:
                caption = strip.captions[place]
                size = min(7, 7 * width * DPI / _font(caption, 7).getlength(caption))
                texts.append((x + width / 2, y + height + 0.02, caption, "ma", _font(caption, size)))
            if strip.remarks:
                remark, bold = strip.remarks[place]
                texts.append((x + width / 2, y + height + _TEXT, remark, "ma", _font(remark, 6, bold)))
        top += drop * math.ceil(len(strip.tiles) / strip.across) + _GAP

    mode = "RGB" if strips[0].tiles[0].ndim == 3 else "L"
    sheet, buffer = Image.new(mode, (round(WIDTH * DPI), round(top * DPI)), "white"), io.BytesIO()
    for *inches, tile in tiles:
        left, upper, wide, high = (round(length * DPI) for length in inches)
        sheet.paste(
            Image.fromarray(cv2.resize(tile, (wide, high), interpolation=cv2.INTER_CUBIC)), (left, upper)
        )
    for x, y, text, anchor, font in texts:
        ImageDraw.Draw(sheet).text((x * DPI, y * DPI), text, "black", font, anchor)
    sheet.save(buffer, "png", dpi=(DPI, DPI), compress_level=3)
    return buffer.getvalue()


def _font(text: str, points: float, bold: bool = False) -> ImageFont.FreeTypeFont:
    return _loaded(file_for(text, bold), points * DPI / 72)


_loaded = cache(ImageFont.truetype)
