import pytest

from featurex.parallel import Workers
from featurex.report import fonts
from featurex.report.section import Figure, Section, render_figures
from featurex.report.style import new_figure


def drawn(title):
    figure = Figure("a", title, lambda: new_figure(0.5, title))
    return render_figures(Section("", [], [figure], ""), Workers())["figures/a.png"]


def test_chinese_labels_are_drawn_as_themselves(caplog):
    if fonts.lacking("女男"):
        pytest.skip("needs a Chinese font")
    assert drawn("女") != drawn("男") and not caplog.text


def test_letters_that_no_font_has_are_named(caplog):
    drawn("Größe \U00013000")
    assert "No installed font has \U00013000," in caplog.text
