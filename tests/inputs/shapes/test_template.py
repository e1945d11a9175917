import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from featurex import InputError, Study
from featurex.analyses import drawing
from featurex.formats.shapes.template import read_links, read_sliders

ROWS = [[0, 1, 2], [1, 2, 3]]
SLIDERS = "before,slide,after\n" + "".join(f"{point - 1},{point},{point + 1}\n" for point in range(2, 9))


@pytest.fixture
def arcs(tmp_path):
    """Thirty specimens of one shape: an arc, whose inner points are placed carelessly, and three landmarks."""
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 2, 9) + np.pad(rng.normal(0, 0.04, (30, 7)), ((0, 0), (1, 1)))
    fixed = np.tile([[0, 0], [-30, 20], [40, -25]], (30, 1, 1))
    points = np.concatenate([100 * np.stack([np.cos(angles), np.sin(angles)], axis=2), fixed], axis=1)
    np.savez(tmp_path / "arcs.npz", points=points + rng.normal(0, 0.1, points.shape))
    (tmp_path / "sliders.csv").write_text(SLIDERS)
    return Study(tmp_path / "study", jobs=1, progress=False), tmp_path / "arcs.npz", tmp_path / "sliders.csv"


def spread(study):
    return study.morphospace(permutations=9).disparity.disparity[0]


@pytest.mark.parametrize(
    "text",
    [
        "before,slide,after\n1,2,3\n2,3,4\n",
        '"","before","slide","after"\r\n"1",1,2,3\r\n"2",2,3,4\r\n',
        '"before" "slide" "after"\n"a" 1 2 3\n"b" 2 3 4\n',
        "\ufeffSlide;Before;After\n2;1;3\n;;\n3.0;2;4\n",
        "1\t2\t3\n2\t3\t4\n2\t3\t4",
        '" Sliders for 25 landmarks\n" 1 2 3\n1 2 3 0\n1 2 3\n2 3 4\n',
    ],
)
def test_sliders_are_read_as_their_tools_write_them(tmp_path, text):
    (tmp_path / "file").write_text(text, encoding="utf-8")
    assert read_sliders(tmp_path / "file") == ROWS


def test_links_are_read_from_nts_and_workbooks(tmp_path):
    (tmp_path / "links.nts").write_text("1 2 2 0\n1 2\n2 5\n")
    pd.DataFrame([[1, 2], [2, 5]], columns=["V1", "V2"]).to_excel(tmp_path / "links.xlsx", index=False)
    assert read_links(tmp_path / "links.nts") == read_links(tmp_path / "links.xlsx") == [[0, 1], [1, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n11,12,13\n", r"out of range \(13\): the specimens have 12"),
        ("0,1,2\n", "line 1 holds '0 1 2', which is out of range. Count the points from 1"),
        ("1,2,3\n4,2,5\n", "point 2 slides in two rows"),
        ("1,2,2\n", "names a point twice"),
        ("1,2\n", "needs 3 point numbers"),
        ("1,2,3\n2,x,4\n", "line 2"),
        ("1 5 3 0\n1 2 3\n", "announces 5 rows"),
        ("", "holds no point numbers"),
    ],
)
def test_sliders_that_cannot_be_right_are_refused(arcs, text, message):
    study, points, sliders = arcs
    sliders.write_text(text)
    with pytest.raises(InputError, match=message):
        study.import_shapes(points, sliders=sliders)
    assert not (study.path / "shapes.csv").exists()


def test_sliders_hold_are_followed_and_reach_every_analysis(arcs, undrawn, command):
    study, points, sliders = arcs
    study.import_shapes(points)
    unslid, averageness = spread(study), study.table().averageness.mean()
    assert command("import", points, "-o", study.path, "--sliders", sliders)[0] == 0
    study.import_shapes(points)
    assert (slid := spread(study)) < unslid / 5
    assert study.table().averageness.mean() == pytest.approx(study.measure().measures.averageness.mean())
    assert study.table().averageness.mean() > averageness / 4
    assert np.array_equal(study.landmarks().points, np.load(points)["points"])

    sliders.write_text("1,2,3\n")
    assert study.status().sources[str(sliders)] == "changed"
    assert slid < (fewer := spread(study)) < unslid
    sliders.unlink()
    status, printed = command("morphospace", study.path, "--permutations", 19)
    assert status == 0 and "sliders.csv is unavailable" in printed and spread(study) == fewer
    with pytest.raises(InputError, match="is not a file"):
        study.import_shapes(points, sliders=sliders)
    study.import_shapes(points, slide="none")
    assert spread(study) == unslid
    assert command("import", points, "-o", study.path, "--sliders", "", "--slide", "bending")[0] == 0
    assert spread(study) == unslid


@pytest.mark.parametrize(
    ("slide", "name"), [("bending", "bending_energy"), ("distance", "procrustes_distance")]
)
def test_slid_shapes_are_geomorphs(case, undrawn, tmp_path, slide, name):
    reference, study = case("sliding_hummingbirds"), Study(tmp_path / "study", jobs=1, progress=False)
    study.import_shapes(
        reference.folder / "landmarks.tps", sliders=reference.folder / "sliders.csv", slide=slide
    )
    scores = study.morphospace(permutations=9).scores.set_index("subject").loc[study.landmarks().ids]
    assert pdist(scores.loc[:, "pc1":]) == pytest.approx(pdist(reference.array(f"{name}_one_pass")), abs=1e-7)


def test_a_files_curves_slide_and_are_drawn_unless_links_are_given(arcs, undrawn, monkeypatch, tmp_path):
    study, points, _ = arcs
    drawn, artist = [], drawing.Artist
    monkeypatch.setattr(drawing, "Artist", lambda **given: drawn.append(given["edges"]) or artist(**given))
    other = Study(tmp_path / "other", jobs=1, progress=False)
    other.import_shapes(points)
    unslid, lines = spread(other), []
    for number, shape in enumerate(np.load(points)["points"] + 200):
        rows = [f"{x} {y}" for x, y in shape]
        lines += ["LM=3", *rows[9:], "CURVES=1", "POINTS=9", *rows[:9], f"ID=s{number}"]
    (tmp_path / "arcs.tps").write_text("\n".join(lines))
    (tmp_path / "links.csv").write_text("1,2\n")
    for links in (None, tmp_path / "links.csv"):
        study.import_shapes(tmp_path / "arcs.tps", links=links)
        assert spread(study) < unslid / 5
    assert drawn[0] is None and drawn[1].tolist() == [[n, n + 1] for n in range(3, 11)]
    assert drawn[2].tolist() == [[0, 1]]


def test_a_few_missing_points_are_estimated_on_request_and_listed(model, tmp_path):
    truth = model.mean @ (np.eye(3) + model.rng.normal(0, 0.1, (8, 3, 3))) + model.rng.normal(
        0, 50, (8, 1, 3)
    )
    points = truth.copy()
    points[5, [2, 6]] = points[6, :5] = points[7, 0, 1] = np.nan
    np.savez(tmp_path / "first.npz", points=points[:7], ids=list("abcdefg"))
    np.savez(tmp_path / "second.npz", points=points[7:], ids=["h"])
    study = Study(tmp_path / "study", jobs=1, progress=False)
    assert study.import_shapes(tmp_path / "first.npz").shapes.used.sum() == 5
    study.import_shapes(tmp_path / "first.npz", estimate_missing=True)
    shapes = study.import_shapes(tmp_path / "second.npz").shapes.set_index("id")
    assert shapes.estimated.dropna().to_dict() == {"f": "3 7", "h": "1"}
    assert shapes.status["g"] == "failed"
    assert study.landmarks().points == pytest.approx(np.delete(truth, 6, axis=0), abs=1e-3)
    assert study.import_shapes(tmp_path / "second.npz", estimate_missing=False).shapes.used.sum() == 5


def test_an_export_spares_the_sliders(arcs):
    study, points, sliders = arcs
    study.import_shapes(points, sliders=sliders)
    with pytest.raises(InputError, match="among the inputs"):
        study.export(sliders, "csv")
