"""A lab's own measures, and where subjects stand in a group."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from featurex import InputError, Study

HEADER = "name,type,a,b,c,d\n"
# A right triangle with the sides 3, 4 and 5, and a fourth point.
FIGURE = np.array([[0, 0, 0], [3, 0, 0], [0, 4, 0], [0, 0, 12]], float)
ROWS = "base,distance,1,2\nside,distance,2,3\ncorner,angle,2,1,3\nslim,ratio,base,side\ntall,ratio,1,4,1,2\n"


@pytest.fixture
def table(tmp_path):
    def write(rows=ROWS, header=HEADER):
        (path := tmp_path / "own.csv").write_text(header + rows, encoding="utf-8")
        return path

    return write


@pytest.fixture
def study(imported, undrawn):
    """The figure with its first side stretched by 1, 2, ... 12."""
    shapes = np.array([FIGURE * [stretch, 1, 1] for stretch in range(1, 13)])
    return imported(shapes, score=np.arange(12.0) ** 2, kind=["control"] * 8 + ["patient"] * 4)


def test_distances_angles_and_ratios_of_a_known_figure(study, table):
    measures = study.measure(own_measures=table()).measures
    names = ["base", "side", "corner", "slim", "tall"]
    assert measures.loc[0, names].tolist() == pytest.approx([3, 5, 90, 0.6, 4])
    assert measures.base.tolist() == pytest.approx(3 * np.arange(1, 13))
    assert study.table()[names].to_numpy() == pytest.approx(measures[names].to_numpy())
    r = study.correlate("score", "Base").correlations.r.item()
    assert r == pytest.approx(stats.pearsonr(np.arange(12) ** 2, np.arange(12)).statistic)
    assert len(study.measure(where="base > 10").measures) == 9


def test_a_table_as_a_spreadsheet_saves_it(study, table):
    path = table("Long Side;Distance;2.0;3;;my note\n;;;;;\n", "Our measures;;;;;\n\nName;Type;A;B;C;Note\n")
    assert study.measure(own_measures=path).measures.Long_Side[0] == pytest.approx(5)


def test_the_study_follows_the_table(study, table, tmp_path):
    study.measure()
    study.measure(own_measures=(path := table()))
    study.correlate("score", "slim")
    study.correlate("score", "corner,tall", name="other")
    table(ROWS.replace("side,distance,2,3", "side,distance,2,4"))
    assert study.status().sources[str(path)] == "changed"
    assert study.table().side[0] == pytest.approx(np.hypot(3, 12))
    assert set(study.update()) == {"measure", "correlate"}
    with pytest.raises(InputError, match="among the inputs"):
        study.table(path)

    moved = Study(shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-moved")) / "study", jobs=1)
    assert moved.status().sources[str(moved.path.parent / "own.csv")] == "unchanged"

    path.unlink()
    assert "side" in study.table() and set(study.status().results.values()) == {"current"}
    table("broken,volume,1,2\n")
    with pytest.raises(InputError, match="row 2: the type"):
        study.measure()
    study.forget(path, keep=True)
    assert "side" in study.measure().measures
    study.forget(path)
    assert "side" not in study.measure().measures


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("x,distance,0,1", "numbered from 1 to 4"),
        ("x,distance,1,5", "no point 5"),
        ("x,distance,1,chin", "no point named 'chin'"),
        ("x,distance,1,1", "the same point"),
        ("x,angle,1,2,1", "the same point"),
        ("x,angle,1,2", "needs three points"),
        ("x,ratio,x,x", "'x' is not a distance"),
        ("x,distance,1,2\nX,distance,1,3", "twice"),
        ("FWHR,distance,1,2", "already has a variable"),
        ("score,distance,1,2", "also a column"),
        ("print(1),distance,1,2", "cannot be named"),
        ("x,ratio,1/0,2", "'1/0' is not a distance"),
    ],
)
def test_a_table_that_is_refused_is_not_kept(study, table, row, cause):
    with pytest.raises(InputError, match=cause):
        study.measure(own_measures=(path := table(row + "\n")))
    assert str(path) not in study.status().sources


def test_imported_points_keep_their_files_names(tmp_path, table, undrawn):
    rows = [
        (id, name, *point)
        for id, stretch in (("p", 1), ("q", 2))
        for name, point in zip(
            ["Basion", "Nasion", "Bregma", "Lambda"], FIGURE * [stretch, 1, 1], strict=True
        )
    ]
    pd.DataFrame(rows, columns=["id", "point", *"xyz"]).to_csv(tmp_path / "skulls.csv", index=False)
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.import_shapes(tmp_path / "skulls.csv")
    assert study.measure(own_measures=table("base,distance,basion,NASION\n")).measures.base.tolist() == [3, 6]


def test_photos_are_standardised_and_measured_in_pupil_distances(sample_study, table, undrawn):
    study = sample_study()
    path = table("lips,distance,88,ch_l\nshare,ratio,lips,mouth_width\n")
    for as_photographed in (False, True):
        points = study.landmarks(standardised=not as_photographed).points
        lips, pupils = (np.linalg.norm(points[:, a] - points[:, b], axis=1) for a, b in ((87, 93), (0, 1)))
        found = study.measure(own_measures=path, as_photographed=as_photographed).measures
        assert found.lips.to_numpy() == pytest.approx(lips / pupils, rel=1e-4)
        assert found.share.between(1, 1.01).all()
    with pytest.raises(InputError, match="ears, hair or neck"):
        study.measure(own_measures=table("ears,distance,116,121\n"))


def test_the_report_gives_no_value_that_under_three_subjects_have(imported, table, undrawn):
    shapes = np.array([FIGURE * [stretch, 1, 1] for stretch in (1, 0, 0, 0)]) + np.eye(4, 3, -2) * 0.1
    result = imported(shapes).measure(own_measures=table("rare,ratio,1,3,1,2\n"))
    assert result.measures.rare.count() == 1 and "rare" not in " ".join(result.findings)


def test_percentiles_and_z_scores_against_a_group(study, table):
    result = study.measure(own_measures=table(), group="kind", reference="Control")
    base, control = 3 * np.arange(1, 13), 3 * np.arange(1, 9)
    assert result.z_scores.base.tolist() == pytest.approx(stats.zmap(base, control, ddof=1))
    assert result.percentiles.base.tolist() == pytest.approx(stats.percentileofscore(control, base, "mean"))
    assert result.z_scores.corner.isna().all(), "a constant has no z score"
    row = result.summary.set_index(["group", "measure"]).loc["control", "base"]
    assert row[["p5", "p25", "p50", "p75", "p95"]].tolist() == pytest.approx([4.05, 8.25, 13.5, 18.75, 22.95])
    within = study.measure(group="kind").z_scores
    assert within.base[8:].tolist() == pytest.approx(stats.zscore(base[8:], ddof=1))
    with pytest.raises(InputError, match="control, patient"):
        study.measure(group="kind", reference="healthy")
    with pytest.raises(InputError, match="person003 has 1 subject"):
        study.measure(group="id", reference="person003")
