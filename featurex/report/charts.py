"""A chart's PNG, SVG and PDF files, from one drawing.

Matplotlib spends most of its time in placing ticks and labels, and would do so twice for each format. So a
chart is drawn once, on a renderer that only notes the strokes, and those are replayed for each file.
"""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Transform, TransformedPath

from featurex.formats.photos import encode
from featurex.report.fonts import families
from featurex.report.style import DPI

_POINTS = 72  # in an inch
# In a chart with more dots than this, the clouds of dots are one picture under the lines and labels.
MOST_DOTS, _CLOUD = 5000, 100


def chart_files(figure: Figure) -> dict[str, bytes]:
    """Return a chart's files by their suffixes. The same chart gives the same bytes."""
    page = _recorded(figure)
    canvas, pdf = FigureCanvasAgg(page), io.BytesIO()
    canvas.draw()
    png = encode(np.asarray(canvas.buffer_rgba()), ".png")
    page.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {".png": _with_resolution(png), ".svg": _svg(page), ".pdf": pdf.getvalue()}


def chart_svg(figure: Figure) -> bytes:
    """Return a chart's SVG file alone."""
    return _svg(_recorded(figure))


def _recorded(figure: Figure) -> Figure:
    """Draw a chart once, and return a figure that replays its strokes."""
    figure.set_dpi(_POINTS)
    figure.set_frameon(False)
    recorder = _Canvas(figure).get_renderer()
    figure.draw(recorder)
    page = Figure(tuple(figure.get_size_inches()), DPI)
    page.add_artist(_Replay(recorder.strokes))
    return page


def _svg(page: Figure) -> bytes:
    svg = io.StringIO()
    page.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return _compact(svg.getvalue()).encode()


@dataclass(frozen=True)
class _Stroke:
    style: GraphicsContextBase
    draw: Callable[[Any, GraphicsContextBase, Affine2D], None]  # on a renderer, from points to its pixels
    dots: int

    def replay(self, renderer: RendererBase) -> None:
        zoom, style = Affine2D().scale(np.asarray(renderer.points_to_pixels(1)).item()), renderer.new_gc()
        style.copy_properties(self.style)
        if (box := self.style.get_clip_rectangle()) is not None:
            style.set_clip_rectangle(box.transformed(zoom))
        clip: Any = self.style.get_clip_path()  # Its stub is wrong: this is a path and its transform.
        outline, place = clip
        if outline is not None:
            style.set_clip_path(TransformedPath(outline, place + zoom))
        self.draw(renderer, style, zoom)
        style.restore()


class _Recorder(RendererBase):
    """A renderer that records strokes in place of drawing them. It measures in points, with y pointing up."""

    def __init__(self) -> None:
        super().__init__()
        self.strokes: list[_Stroke] = []

    def _record(self, gc: GraphicsContextBase, draw: Callable[..., None], dots: int = 0) -> None:
        style = GraphicsContextBase()
        style.copy_properties(gc)
        self.strokes.append(_Stroke(style, draw, dots))

    def draw_path(self, gc: GraphicsContextBase, path: Path, transform: Transform, face: Any = None) -> None:
        place = transform.frozen()
        self._record(gc, lambda on, style, zoom: on.draw_path(style, path, place + zoom, face))

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        face: Any = None,
    ) -> None:
        size, place = marker_trans.frozen(), trans.frozen()
        self._record(
            gc,
            lambda on, style, zoom: on.draw_markers(style, marker, size + zoom, path, place + zoom, face),
            len(path),
        )

    def draw_path_collection(  # type: ignore[override]
        self,
        gc: GraphicsContextBase,
        master_transform: Any,
        paths: list[Path],
        transforms: np.ndarray,
        offsets: np.ndarray,
        offset_trans: Any,
        *looks: Any,
        **more_looks: Any,
    ) -> None:
        size, place = master_transform.frozen(), offset_trans.frozen()
        transforms = np.reshape(transforms, (-1, 3, 3))  # A mesh gives an empty list.

        def draw(on: Any, style: GraphicsContextBase, zoom: Affine2D) -> None:
            on.draw_path_collection(
                style, size + zoom, paths, transforms, offsets, place + zoom, *looks, **more_looks
            )

        self._record(gc, draw, len(offsets))

    def draw_quad_mesh(self, gc: GraphicsContextBase, *mesh: Any) -> None:
        """Draw a mesh with each cell outlined in its own colour, so that a colour bar shows no seams."""
        gc.set_linewidth(0.3)
        *cells, _edge_colours = mesh
        super().draw_quad_mesh(gc, *cells, edgecolors=None)  # type: ignore[misc]

    def draw_image(self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None) -> None:
        self._record(gc, lambda on, style, zoom: on.draw_image(style, *zoom.transform((x, y)), im))

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        def draw(on: Any, style: GraphicsContextBase, zoom: Affine2D) -> None:
            left, up = zoom.transform((x, y))
            place = on.get_canvas_width_height()[1] - up if on.flipy() else up
            on.draw_text(style, left, place, s, prop, angle, ismath, mtext)

        self._record(gc, draw)

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return _text_size(s, prop.copy(), ismath)

    def get_image_magnification(self) -> float:
        return DPI / _POINTS

    def flipy(self) -> bool:
        return False


_text_size = lru_cache(4096)(text_to_path.get_text_width_height_descent)


class _Canvas(FigureCanvasBase):
    """A canvas that gives the recorder to Matplotlib's layout, which uses it to measure text."""

    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self._recorder = _Recorder()

    def get_renderer(self) -> _Recorder:
        return self._recorder


class _Replay(Artist):
    def __init__(self, strokes: list[_Stroke]) -> None:
        super().__init__()
        is_crowded = sum(stroke.dots for stroke in strokes) > MOST_DOTS
        self._clouds = [stroke for stroke in strokes if is_crowded and stroke.dots > _CLOUD]
        self._others = [stroke for stroke in strokes if not (is_crowded and stroke.dots > _CLOUD)]

    def draw(self, renderer: RendererBase) -> None:
        if self._clouds:
            renderer.start_rasterizing()
            for stroke in self._clouds:
                stroke.replay(renderer)
            renderer.stop_rasterizing()
        for stroke in self._others:
            stroke.replay(renderer)


def _with_resolution(png: bytes) -> bytes:
    """Add the resolution, which journals check, to a PNG file.

    OpenCV encodes a PNG in a third of Pillow's time, but does not record the dots per inch.
    """
    from PIL.PngImagePlugin import putchunk

    header, file = 33, io.BytesIO()  # bytes, of the signature and the first chunk
    file.write(png[:header])
    putchunk(file, b"pHYs", 2 * round(DPI / 0.0254).to_bytes(4), b"\x01")
    return file.getvalue() + png[header:]


def _compact(svg: str) -> str:
    """Cut an SVG's coordinates to two decimals, and name a fallback font that is as wide as the figure's font."""

    def tag(match: re.Match[str]) -> str:
        short = re.sub(r"(\d\.\d\d)\d{3,}", r"\1", " ".join(match[1].split()))
        return short.replace(last := f"'{families()[-1]}'", f"{last}, Verdana, sans-serif")

    # A < inside a label is escaped, so this pattern matches only tags. XML allows no control characters.
    return re.sub(r"[\x00-\x08\x0b-\x1f]", "", re.sub(r"\s*(<(?:path|use|text) [^>]*>)", tag, svg))
