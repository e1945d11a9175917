"""Figures made of pictures of faces: morphs, heat maps and animations."""

import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from PIL import Image

from featurex.report.artists import Artist, MeshArtist
from featurex.report.section import Figure as Block
from featurex.report.style import DPI, WIDTH, short, wrapped

CHANGE = "“Change” shows how far each place on the face moves towards the last morph."
# In inches.
_LINE, _GAP, _MARGIN, _TITLE, _BAR = 0.15, 0.04, 0.15, 0.28, 0.55
_WIDEST = 1.7, 1.4  # the greatest width of a picture, in a panel of one row and of several rows


@dataclass(frozen=True)
class Panel:
    """Rows of pictures of the same size, under a title and the names of the columns."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[np.ndarray]]


@dataclass(frozen=True)
class Scale:
    colours: ScalarMappable
    label: str
    ticks: Sequence[float] | None = None

    @classmethod
    def of(cls, values: Iterable[np.ndarray], label: str, signed: bool = False) -> "Scale":
        """Make a colour scale for these values. The few most extreme vertices of a mesh do not set its range."""
        top = max(np.nanquantile(abs(each), 0.995 if len(each) > 1000 else 1) for each in values) or 1
        return cls(
            ScalarMappable(Normalize(-float(top) * signed, float(top)), "RdBu_r" if signed else "YlOrRd"),
            label,
        )

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values)[:, None], 200, self.colours.to_rgba(values, bytes=True)[:, :3])


def plate(panels: Sequence[Panel], title: str, across: int = 1, scales: Sequence[Scale] = ()) -> bytes:
    """Draw panels of the same layout as a JPEG, with `across` panels in each row and any colour bars below."""
    first, across = panels[0], min(across, len(panels))
    columns, (high, broad, _) = len(first.columns), first.rows[0][0].shape
    tile = min((WIDTH - _MARGIN * (across + 1)) / (across * columns), _WIDEST[len(first.rows) > 1])
    labels = [[wrapped(name, int(16 * tile)) for name in panel.columns] for panel in panels]
    lines = max(len(label.splitlines()) for each in labels for label in each)
    title_lines = 1.4 if any(panel.title for panel in panels) else 0
    header, row_height = _LINE * (title_lines + lines) + _GAP, tile * high / broad
    wide, tall = tile * columns + _MARGIN, header + len(first.rows) * row_height + _GAP
    height = _TITLE + math.ceil(len(panels) / across) * tall + _BAR * bool(scales)
    figure = Figure((WIDTH, height), DPI)
    figure.suptitle(short(title, int(13 * WIDTH)), y=1 - 0.07 / height)
    text = partial(figure.text, transform=figure.dpi_scale_trans, ha="center")
    tiles = []
    for number, panel in enumerate(panels):
        left = (WIDTH - across * wide + _MARGIN) / 2 + number % across * wide
        top = _TITLE + number // across * tall + header
        name = short(panel.title, int(15 * wide))
        text(left + tile * columns / 2, height - top + header - _GAP, name, va="top", size=8, weight="bold")
        for column, label in enumerate(labels[number]):
            text(left + (column + 0.5) * tile, height - top + _GAP, label, va="bottom")
            tiles += [
                (left + column * tile + _GAP / 2, top + row * row_height, pictures[column])
                for row, pictures in enumerate(panel.rows)
            ]
    for number, scale in enumerate(scales):
        length = min(2.4 / WIDTH, 0.8 / len(scales))
        bar = figure.add_axes(
            ((number + 0.5) / len(scales) - length / 2, 0.38 / height, length, 0.08 / height)
        )
        figure.colorbar(scale.colours, bar, orientation="horizontal", label=scale.label, ticks=scale.ticks)
    return _pasted(figure, tiles, tile - _GAP)


def _pasted(figure: Figure, tiles: Iterable[tuple[float, float, np.ndarray]], width: float) -> bytes:
    """Paste each picture at its left and top position, in inches, and return a JPEG.

    Matplotlib would take ten times as long to resample the pictures.
    """
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    page = Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3])
    for left, top, picture in tiles:
        zoom = width * DPI / picture.shape[1]
        scaled = cv2.resize(
            picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
        )
        page.paste(Image.fromarray(scaled), (round(left * DPI), round(top * DPI)))
    buffer = io.BytesIO()
    page.save(buffer, "JPEG", quality=93, subsampling=0, dpi=(DPI, DPI))
    return buffer.getvalue()


def block(name: str, caption: str, draw: Callable[[], bytes], folded: bool = False) -> Block:
    """Wrap a plate as a block of a section."""
    return Block(name, caption, draw, folded, ".jpg")


def for_six_columns(artist: Artist) -> Artist:
    """Return an artist whose pictures are sized for six in a row, since drawing more pixels would waste time."""
    return replace(artist, height=round(WIDTH * DPI / 6))


def morphs(
    artist: Artist,
    changes: Mapping[str, np.ndarray],
    steps: Mapping[str, float],
    title: str,
    signed: bool = False,
) -> bytes:
    """Draw the mean plus each named multiple of each change, and a heat map of the change.

    With `signed`, the heat map of a surface shows its inward or outward movement. Shapes with several views have
    room for only the first and last multiples.
    """
    flat, multiples = len(artist.views) == 1, list(steps.items())
    artist = artist.around(*(artist.mean + sign * change for change in changes.values() for sign in (-1, 1)))
    if not flat and len(changes) > 1:
        artist = for_six_columns(artist)
    shown = dict(multiples if flat else [multiples[0], multiples[-1]])
    heats, scale = _heat_values(artist, changes, signed)
    panels = []
    for name, change in changes.items():
        rows = [
            [
                *(artist.picture(artist.mean + amount * change, view) for amount in shown.values()),
                artist.painted(scale(heats[name]), view, change),
            ]
            for view in artist.views
        ]
        panels.append(Panel(name, [*shown, "Change"], rows))
    return plate(panels, title, 1 if flat else 2, [scale])


def differences(artist: Artist, changes: Mapping[str, np.ndarray], title: str) -> bytes:
    """Draw the mean plus each change, above a heat map of that change."""
    artist = artist.around(*(artist.mean + change for change in changes.values()))
    heats, scale = _heat_values(artist, changes, signed=True)
    rows = [[artist.picture(artist.mean + change) for change in changes.values()]] + [
        [artist.painted(scale(heats[name]), view, change) for name, change in changes.items()]
        for view in artist.views[::2]
    ]
    return plate([Panel("", list(changes), rows)], title, scales=[scale])


def gallery(pictures: Mapping[str, Sequence[np.ndarray]], title: str) -> bytes:
    """Draw each name's pictures in a column under the name. One or two names with several views get rows."""
    if len(pictures) < 3 and len(next(iter(pictures.values()))) > 1:
        return plate([Panel(name, [""] * len(row), [row]) for name, row in pictures.items()], title, 2)
    panels = [Panel("", [name], [[picture] for picture in column]) for name, column in pictures.items()]
    return plate(panels, title, 5)


def animation(artist: Artist, changes: Sequence[np.ndarray]) -> bytes:
    """Draw a GIF of the mean moving back and forth along each change, side by side."""
    artist = replace(
        artist.around(*(artist.mean + sign * each for each in changes for sign in (-1, 1))), height=300
    )
    frames = []
    for amount in -np.cos(np.linspace(0, np.pi, 7)):
        frame = np.hstack(
            [
                artist.picture(artist.mean + amount * each, view)
                for each in changes
                for view in artist.views[::2]
            ]
        )
        zoom = artist.height / len(frame)
        frames.append(
            Image.fromarray(cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
        )
    palette = frames[len(frames) // 2].quantize(128)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest + rest[-2::-1], duration=170, loop=0)
    return buffer.getvalue()


def morph_files(
    artist: Artist, stem: str, change: np.ndarray, ends: Sequence[str] = ("low", "high")
) -> dict[str, bytes]:
    """Return files of the mean minus and plus a change. A mesh also gets the mean coloured by the change's length."""
    files = {end: artist.file(artist.mean + sign * change) for end, sign in zip(ends, (-1, 1), strict=True)}
    if isinstance(artist, MeshArtist):
        heats, scale = _heat_values(artist, {stem: change}, signed=False)
        files["heat"] = replace(artist, texture=scale(heats[stem])).file(artist.mean)
    return {f"{stem}_{name}{suffix}": content for name, (suffix, content) in files.items()}


def stems(labels: Iterable[str], gap: str = "_") -> list[str]:
    """Return a short piece of a file name for each label, distinct from the others on any system.

    With a `gap` other than the underscore, a piece contains no underscore, so it stays distinct when an underscore
    joins it to a second piece.
    """
    found: dict[str, str] = {}
    for label in labels:
        stem = first = re.sub(r"[^\w+-]+", "_", label).replace("_", gap).encode()[:60].decode(errors="ignore")
        number = 1
        while stem.casefold() in found:
            number += 1
            stem = f"{first}{gap}{number}"
        found[stem.casefold()] = stem
    return list(found.values())


def _heat_values(
    artist: Artist, changes: Mapping[str, np.ndarray], signed: bool
) -> tuple[dict[str, np.ndarray], Scale]:
    if signed and isinstance(artist, MeshArtist):
        heats = {name: artist.outward(change) for name, change in changes.items()}
        return heats, Scale.of(
            heats.values(), f"Inward or outward from the mean ({artist.unit})", signed=True
        )
    heats = {name: artist.lengths(change) for name, change in changes.items()}
    return heats, Scale.of(heats.values(), f"Distance from the mean ({artist.unit})")
