import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import InputError, Study
from featurex.analyses.anatomy import Anatomy
from featurex.colour.skin import COLOURS
from featurex.inputs.sample import Sample
from featurex.scans.render import turn
from featurex.schemes import DLIB, FRL
from featurex.schemes.turns import head_turns
from featurex.shape.anchors import Anchors
from featurex.shape.measures import MEASURES, proportions
from featurex.store.index import Entry, Index
from featurex.store.state import Collection

SIDES = {"pupil": (30, 0), "eye_top": (30, 5), "cheek": (70, -10), "jaw": (56, -70)}
MIDLINE = {
    "nose_root": 10,
    "subnasale": -50,
    "upper_lip_top": -65,
    "upper_lip_bottom": -70,
    "lower_lip_top": -74,
    "chin": -110,
}
FACE = {name: (0, y) for name, y in MIDLINE.items()} | {
    f"{side}_{name}": (sign * x, y)
    for name, (x, y) in SIDES.items()
    for side, sign in (("left", 1), ("right", -1))
}


@pytest.mark.parametrize("pose", [np.eye(2), 3 * turn(roll=40)[:2, :2] * [1, -1], turn(30, 20, 70)[:2]])
def test_proportions_of_a_known_face_in_any_pose(pose):
    points = {name: np.array([place]) @ pose + 9 for name, place in FACE.items()}
    found = {name: value.item() for name, value in proportions(points).items()}
    angle = 2 * np.degrees(np.arctan(30 / 72))
    assert found == pytest.approx(
        {"fwhr": 2, "lower_face_ratio": 0.5, "eye_mouth_eye_angle": angle, "cheekbone_prominence": 1.25}
    )
    del points["left_jaw"]
    assert len(proportions(points)) == 3


def test_a_template_gives_every_measure(london, imported, undrawn):
    shapes = np.array(list(london.values()))[:12]
    mirrored = shapes[0, FRL.mirror] * [-1, 1]
    table = imported(np.array([*shapes, mirrored])).measure().measures[list(MEASURES)]
    assert table.fwhr.between(1.8, 2.6).all() and table.eye_mouth_eye_angle.between(42, 58).all()
    own = table.drop(columns=["averageness", "fluctuating_asymmetry"])
    assert own.iloc[0].tolist() == pytest.approx(own.iloc[-1].tolist())


def test_fwhr_follows_webmorphs_formula(london, imported, undrawn):
    x, y = np.transpose(shapes := np.array(list(london.values())), (2, 1, 0))
    theirs = (x[112:115].max(axis=0) - x[109:112].min(axis=0)) / (y[90] - np.minimum(y[20], y[25]))
    ours = imported(shapes).measure().measures.fwhr
    assert np.corrcoef(ours, theirs)[0, 1] > 0.98 and ours.mean() == pytest.approx(theirs.mean(), rel=0.02)


def test_a_turned_head_is_not_an_asymmetric_face(imported, undrawn):
    left, right = head_turns(DLIB)[1]
    shapes = left + np.linspace(-1, 2, 7)[:, None, None] * (right - left)
    shapes[3, 48] += [0, 0.1]
    assert imported(shapes).measure().measures.asymmetry.argmax() == 3


def test_colours_are_measures_and_variables_of_the_photos_that_have_them(photos, tmp_path, undrawn):
    for name in ("f01", "f02"):
        pixels = np.asarray(Image.open(photos / f"{name}.jpg"))
        changed = (pixels * [1, 0.85, 0.85]).astype(np.uint8) if name == "f01" else pixels[..., 1]
        Image.fromarray(changed).save(photos / f"{name}.jpg")
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos)
    result = study.measure()
    table = result.measures.set_index("id")
    assert list(table)[-len(COLOURS) :] == list(COLOURS) and table.skin_a.idxmax() == "f01"
    assert list(table.index[table.skin_a.isna()]) == ["f02"] and table.skin_l.between(40, 85).all()
    assert result.summary.set_index("measure").n[["skin_l", "skin_a"]].tolist() == [12, 11]
    assert "missing for 1 photo" in " ".join(result.section["notes"])
    row = study.correlate("Skin_A", "lip_contrast_l").correlations.iloc[0]
    assert (row.n, row.r) == (11, pytest.approx(table.skin_a.corr(table.lip_contrast_l)))
    patches = re.findall(r'class="skin" d="(.*?)"', (study.path / "quality.html").read_text(encoding="utf-8"))
    assert [path.count("M") for path in patches] == [3] * 12


def test_points_that_only_have_a_templates_count_get_no_names(imported, undrawn):
    rng = np.random.default_rng(0)
    study = imported(rng.normal(size=(189, 2)) + rng.normal(0, 0.01, (5, 189, 2)))
    assert list(study.measure().summary.measure) == ["averageness", "centroid_size"]


def test_unnamed_points_give_the_last_four(model, imported, undrawn):
    shapes = model.shapes(model.weights(20))
    shapes[0], shapes[1] = 2 * model.mean, model.shapes(4 * model.weights(1))[0]
    study = imported(shapes)
    table = study.measure().measures
    assert list(table)[3:] == ["asymmetry", "fluctuating_asymmetry", "averageness", "centroid_size"]
    assert table.asymmetry[0] < 1e-9 and table.asymmetry.argmax() == 1
    assert (table.averageness.argmax(), table.averageness.argmin()) == (0, 1)
    assert table.centroid_size[0] == pytest.approx(2 * np.linalg.norm(model.mean - model.mean.mean(axis=0)))
    with pytest.raises(InputError, match="lacks what fwhr needs"):
        study.signature("fWHR")


def test_measures_serve_by_name_and_follow_the_inputs(model, imported, undrawn, monkeypatch):
    weights = model.weights(30)
    shapes = model.shapes(weights) * (1 + 0.1 * weights[:, :1, None])
    study = imported(shapes)
    first = study.signature("Centroid Size", covariates="asymmetry", permutations=39)
    assert first.summary.evidence[0]
    assert study.traits("centroid_size", repeats=1, permutations=99).verdicts.evidence[0]

    study = imported(model.shapes(weights) * model.rng.uniform(1, 2, (30, 1, 1)))
    assert not (first.folder / "summary.csv").exists()
    assert not study.signature("centroid_size", permutations=39).summary.evidence[0]

    # A column of the table comes first, and nothing is measured for it.
    monkeypatch.setattr(Anatomy, "measures", None)
    table = pd.DataFrame({"id": study.landmarks().ids, "Centroid_size": weights[:, 0]})
    assert study.signature("centroid_size", permutations=39, subjects=table).summary.evidence[0]


def test_scans_bring_their_own_names_pairs_and_symmetric_fits(tmp_path):
    names = list(FACE)
    swapped = [name.replace("left", "RIGHT").replace("right", "left").lower() for name in names]
    rng = np.random.default_rng(0)
    fits = np.array(list(FACE.values())) @ np.eye(2, 3) + rng.normal(0, 0.2, (12, len(names), 3))
    common = {
        **Anchors(
            names, np.arange(len(names)).repeat(3).reshape(-1, 3), np.full((len(names), 3), 1 / 3)
        ).arrays("found"),
        "mirror": np.array([names.index(name) for name in swapped]),
        "colours": np.zeros((len(names), 3)),
    }

    def scans(textured):
        ids = list("abcdefghijkl")
        entries = [Entry(id, id, facts={"textured": row < textured}) for row, id in enumerate(ids)]
        index = Index(entries, {"landmarks": fits, "symmetric": fits + 1}, common)
        return Anatomy(Sample(tmp_path, "scans", Collection(), index, np.arange(12), ids, ids))

    measures = scans(0).measures()
    assert measures["fwhr"] == pytest.approx(2, abs=0.05)
    assert 0 < measures["asymmetry"].max() < 0.02
    assert np.array_equal(scans(0).of_subjects(["c", "a"], None), fits[[2, 0]] + 1)
    assert np.array_equal(scans(0).of_subjects(["c", "a"], False), fits[[2, 0]])
    assert scans(9).texture is None and scans(10).texture is not None


def test_the_report_names_no_group_of_under_three(model, imported, undrawn):
    study = imported(model.shapes(model.weights(6)), site=["trio"] * 3 + ["duet"] * 2 + ["solo"])
    result = study.measure(group="site")
    assert set(result.summary.group) == {"trio", "duet", "solo"}
    assert [name in str(result.section) for name in ("trio", "duet", "solo")] == [True, False, False]
    result = study.measure(group="id")
    assert not result.figures and "leaves out 6 groups" in result.section["notes"][-1]
    assert "person0" not in (study.path / "report.html").read_text(encoding="utf-8")
