"""A figure of each point's error, drawn on the mean face of the examples."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from featurex.landmarks.learning import Example
from featurex.pictures.average import average
from featurex.pictures.portrait import Portrait, as_bytes
from featurex.report.style import new_figure
from featurex.schemes import FRL

_MOST_AVERAGED, _MOST_NUMBERED, _FEW = 30, 200, 80


def error_figure(examples: Sequence[Example], errors: np.ndarray, lines: Sequence[Sequence[int]]) -> Figure:
    shown = examples[:: 1 + (len(examples) - 1) // _MOST_AVERAGED]
    height, width, _ = shown[0].view.shape
    faces = (Portrait(each.view, each.known, FRL) for each in shown)
    shape = np.mean([each.known for each in examples], axis=0)
    mean = average(faces, [1] * len(shown), shape, FRL, (width, height))
    points = np.median([each.points - each.known.mean(axis=0) for each in examples], axis=0) + shape.mean(
        axis=0
    )

    figure = new_figure(7, f"Error of each point, cross-validated on {len(examples)} examples")
    axes = figure.subplots()
    axes.imshow(as_bytes(mean.pixels), alpha=0.6, interpolation="bicubic")
    for line in lines:
        axes.plot(*points[list(line)].T, color="white", linewidth=0.6)
    dots = axes.scatter(
        points[:, 0],
        points[:, 1],
        16 if len(points) > _FEW else 36,
        errors,
        cmap="YlOrRd",
        vmin=0,
        edgecolors="black",
        linewidths=0.3,
        zorder=3,
    )
    if len(points) <= _MOST_NUMBERED:
        for number, point in enumerate(points, 1):
            axes.annotate(
                str(number), point, (2, 2), textcoords="offset points", size=4.5 if len(points) > _FEW else 8
            )
    axes.set_axis_off()
    figure.colorbar(dots, shrink=0.5, label="Mean error, % of pupil distance")
    return figure
