import io

import numpy as np
from PIL import Image

from featurex.parallel import Workers
from featurex.report.section import Figure, Section, render_figures
from featurex.report.style import DPI, new_figure, short, styled
from tests.report.reading import labels, pixels

HOSTILE = "</text><script>alert(1)</script> $x$ & 0.123456"


def files(draw):
    return render_figures(Section("", [], [Figure("a", "", draw)], ""), Workers())


def mixed():
    figure, rng = new_figure(3, HOSTILE), np.random.default_rng(0)
    lines, cloud, image = figure.subplots(1, 3)
    lines.plot([0, 1, 9], [0, 1, 3], "o--", label="line", linewidth=3)
    lines.bar([1, 2], [1, 2], color="grey")
    lines.set(xlim=(0, 4), ylabel="two\nlines")
    lines.legend(loc="upper left")
    cloud.scatter(*rng.random((2, 30)), s=90, c=rng.random(30))
    image.imshow(rng.random((3, 4)), aspect="auto")
    return figure


def test_shortened_labels_stay_apart():
    labels = ["south asian women aged 20", "south asian men aged 20", "east"]
    assert len({short(label, 12, labels) for label in labels}) == 3
    assert len(short(labels[0], 12)) == 12 and short("east", 12, labels) == "east"


def test_a_replayed_chart_looks_as_matplotlib_draws_it():
    with styled():
        mixed().savefig(direct := io.BytesIO(), dpi=DPI)
    ours = files(mixed)["figures/a.png"]
    small = [np.asarray(Image.open(each).convert("L").reduce(12), int) for each in (direct, io.BytesIO(ours))]
    assert (abs(small[0] - small[1]) > 60).mean() < 0.003 and small[0].std() > 30
    assert np.allclose(Image.open(io.BytesIO(ours)).info["dpi"], DPI, atol=0.1)


def test_a_chart_has_three_files_that_repeat_and_its_labels_stay_text():
    drawn = files(mixed)
    assert sorted(drawn) == ["figures/a.pdf", "figures/a.png", "figures/a.svg"] and drawn == files(mixed)
    assert {HOSTILE, "two", "line"} <= set(labels(drawn["figures/a.svg"]))
    assert b"<script" not in drawn["figures/a.svg"] and b"/Font" in drawn["figures/a.pdf"]
    assert labels(files(lambda: new_figure(1, "a\x07b"))["figures/a.svg"]) == ["ab"]


def test_a_large_cloud_of_dots_does_not_swell_the_vector_files():
    def crowded():
        figure = new_figure(2, "Crowd")
        figure.subplots().plot(*np.random.default_rng(0).normal(size=(2, 50_000)), "o", color="red")
        return figure

    drawn = files(crowded)
    assert max(map(len, drawn.values())) < 300_000
    assert b"<image" in drawn["figures/a.svg"] and "Crowd" in labels(drawn["figures/a.svg"])
    assert (pixels(drawn["figures/a.png"])[280:320, 1000:1200] == (255, 0, 0)).all()
