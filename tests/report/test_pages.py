import io
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist

from featurex import Study
from featurex.report.pages import render_report
from featurex.shape import gpa
from tests.report.reading import embedded


@pytest.fixture
def two_groups(imported, model):
    weights, kind = model.weights(40), np.repeat(["near", "far"], 20)
    weights[20:, 0] += 6
    shapes = model.shapes(weights) * np.repeat([1, 1.5], 20)[:, None, None]
    return imported(shapes, kind=kind, score=weights[:, 0]), shapes


def test_measures_and_averages_state_their_results(two_groups, undrawn):
    study, shapes = two_groups
    fit = gpa(shapes)
    near, far = fit.sizes.reshape(2, 20).mean(axis=1)
    (headline,) = study.measure(group="kind").section["headlines"]
    assert f"Centroid size runs from a mean of {near:.0f} (near) to {far:.0f} (far)" in headline
    gap = np.linalg.norm(np.subtract(*fit.aligned.reshape(2, 20, -1).mean(axis=1)))
    headline = study.average(group="kind").section["headlines"][1]
    said, by_chance = map(float, re.findall(r"\d\.\d+", headline))
    rng = np.random.default_rng(0)
    shuffled = [
        np.subtract(*rng.permutation(fit.aligned).reshape(2, 20, -1).mean(axis=1)) for _ in range(500)
    ]
    assert said == pytest.approx(gap, rel=0.01)
    assert by_chance == pytest.approx(np.mean(np.square(shuffled).sum(axis=1)) ** 0.5, rel=0.1)


def test_the_page_on_a_phone_and_on_paper(two_groups, page):
    study, _ = two_groups
    result = study.signature("score", permutations=99)
    assert result.figures["pcs"].suffix == ".png" and result.figures["pcs"].with_suffix(".pdf").exists()
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto((study.path / "report.html").as_uri())
    assert "Shape predicts score (out-of-sample r = " in page.inner_text("#summary")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    # A chart whose rows have names fits the screen, at nearly its own size.
    chart = page.locator("img.fits").first
    assert 0.9 * chart.evaluate("image => image.naturalWidth") < chart.bounding_box()["width"] < 390
    page.locator("#methods").scroll_into_view_if_needed()
    assert page.locator("nav").bounding_box()["y"] == 0
    page.locator(".animation summary").click()
    assert page.locator(".moves").is_visible()
    page.emulate_media(media="print")
    assert not page.locator(".moves").is_visible()


def test_a_section_of_an_older_version_shows_without_its_ids(tmp_path):
    (tmp_path / "figures").mkdir()
    Image.new("RGBA", (2160, 600), "white").save(tmp_path / "figures/a.png")
    blocks = [{"file": f"figures/{name}.png", "caption": name, "folded": False} for name in ("a", "lost")]
    saved = {
        "title": "Old",
        "findings": ["One `k` <b>.", "Two.", "Three."],
        "blocks": blocks,
        "methods": "From f01.",
    }
    page = render_report([], [], [(tmp_path, json.loads(json.dumps(saved)))], [], ids=["f01"])
    assert "<dd>One <code>k</code> &lt;b&gt;. Two. <a" in page and "Three." in page and "From [id]." in page
    assert Image.open(io.BytesIO(embedded(page)[0][1])).size == (1080, 300)


def test_exclusions_copies_and_photos_with_no_face_are_told_apart(photos, tmp_path):
    for path in sorted(photos.iterdir())[3:]:
        path.unlink()
    shutil.copy(photos / "f01.jpg", photos / "f01 copy.jpg")
    Image.new("RGB", (900, 600), "teal").save(photos / "wall.jpg")
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos)
    study.exclude("f02")
    assert "1 failed, 1 excluded. Analyses can use 2" in (study.path / "report.html").read_text(
        encoding="utf-8"
    )
    cards = (study.path / "quality.html").read_text(encoding="utf-8")
    assert "f01 copy</b> · flagged · not used" in cards and "f01</b> · flagged · used" in cards
    assert "f02</b> · excluded · not used" in cards
    preview = study.path / re.search(r'src="([^"]*wall[^"]*)"', cards)[1]
    assert Image.open(preview).size == (320, 213)
    (photos / "wall.jpg").unlink()
    study.update()
    study.forget(photos / "wall.jpg")
    assert not preview.exists()


def test_the_furthest_of_many_averages_is_compared_with_the_furthest_by_chance(model, imported, undrawn):
    shapes = model.shapes(model.weights(120))
    headline = (
        imported(shapes, kind=np.repeat(list("abcdefghijkl"), 10))
        .average(group="kind")
        .section["headlines"][1]
    )
    rng, aligned = np.random.default_rng(0), gpa(shapes).aligned
    furthest = [pdist(rng.permutation(aligned).reshape(12, 10, -1).mean(axis=1)).max() for _ in range(200)]
    assert float(re.findall(r"\d\.\d+", headline)[1]) == pytest.approx(np.mean(furthest), rel=0.12)
