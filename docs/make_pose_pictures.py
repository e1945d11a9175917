"""Makes the pictures of docs/pose.md from the London Set, which is not distributed with featurex.

python docs/make_pose_pictures.py LONDON
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from make_pictures import save
from PIL import Image

from featurex.faces import align
from featurex.faces.transforms import similarity, transform
from featurex.landmarks import find_face
from featurex.pose import standardise
from featurex.schemes import FRL
from featurex.shape.measures import feature_sizes, named_landmarks, proportions

VIEWS = {
    "Neutral": "neutral",
    "Smiling": "views/smiling_front",
    "Turned": "views/neutral_left_3quarter",
    "Turned and smiling": "views/smiling_right_3quarter",
}
MEASURES = {
    "fwhr": "fWHR",
    "eye_mouth_eye_angle": "Eye–mouth–eye angle (°)",
    "jaw_width": "Jaw width",
    "nose_length": "Nose length",
}
WAYS, COLOURS = ("As photographed", "Standardised"), ("#d55e00", "#0072b2")


def shapes_of(path: Path) -> tuple[np.ndarray, np.ndarray]:
    found = find_face(path)
    return found.landmarks, standardise(align(path, found.landmarks, FRL), found.landmarks).landmarks


def draw_lines(axes: plt.Axes, points: np.ndarray, colour: str) -> None:
    for line in FRL.lines:
        if FRL.off_face.isdisjoint(line):
            axes.plot(*points[list(line)].T, color=colour, linewidth=1)


def one_person(london: Path) -> plt.Figure:
    """Draw the first sitter's photos, and each photo's shape over that of the neutral one."""
    paths = [min((london / folder).glob("*.jpg")) for folder in VIEWS.values()]
    shapes, on_face = [shapes_of(path) for path in paths], FRL.on_face
    figure, grid = plt.subplots(3, len(paths), figsize=(9, 6.9), layout="constrained")
    for column, (title, path, own) in enumerate(zip(VIEWS, paths, shapes, strict=True)):
        photo = Image.open(path)
        grid[0, column].imshow(photo.crop([round(photo.width * share) for share in (0.2, 0.2, 0.8, 0.8)]))
        grid[0, column].set_title(title)
        for axes, way, colour, points, neutral in zip(
            grid[1:, column], WAYS, COLOURS, own, shapes[0], strict=True
        ):
            draw_lines(axes, neutral, "0.7")
            draw_lines(axes, transform(similarity(points[on_face], neutral[on_face]), points), colour)
            axes.set(aspect="equal", ylabel="" if column else way)
            axes.invert_yaxis()
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[], frame_on=False)
    return figure


def everybody(london: Path) -> plt.Figure:
    """Plot each sitter's measures in the turned and smiling photo against those in the neutral one."""
    folders = [london / VIEWS[name] for name in ("Neutral", "Turned and smiling")]
    shapes = np.array([[shapes_of(path) for path in sorted(folder.glob("*.jpg"))] for folder in folders])
    figure, grid = plt.subplots(1, len(MEASURES), figsize=(9, 2.9), layout="constrained")
    for way, colour, photos in zip(WAYS, COLOURS, np.moveaxis(shapes, 2, 0), strict=True):
        named = [named_landmarks(each, FRL) for each in photos]
        neutral, turned = (proportions(each) | feature_sizes(each) for each in named)
        for axes, (name, title) in zip(grid, MEASURES.items(), strict=True):
            axes.plot(neutral[name], turned[name], "o", color=colour, markersize=2.5, label=way)
            axes.axline([neutral[name].mean()] * 2, slope=1, color="0.6", linewidth=0.8)
            axes.set(title=title, xlabel="Neutral photo")
    grid[0].set_ylabel("Turned and smiling")
    figure.legend(
        *grid[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        frameon=False,
        markerscale=2,
    )
    return figure


if __name__ == "__main__":
    for name, draw in (("pose.jpg", one_person), ("pose-measures.png", everybody)):
        figure = draw(Path(sys.argv[1]))
        figure.set_dpi(120)
        figure.canvas.draw()
        save(Image.fromarray(np.asarray(figure.canvas.buffer_rgba())), name)
