import shutil
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulated_scans import write_scans
from featurex import Study
from featurex.formats.meshes import Mesh, read_mesh, write_mesh
from featurex.inputs.scans import naming
from featurex.inputs.scans.kind import _report_earlier_fits
from featurex.store.index import Entry, Index, read_arrays
from tests.systems import cluster


@pytest.fixture(scope="module")
def registered(shared, head, ball, tmp_path_factory):
    """A study of two real scans and seven that must fail, on an atlas of its own."""
    root = tmp_path_factory.mktemp("scans")
    folder, guides, (mesh, points) = root / "scans", root / "guides", head
    shutil.copytree(shared("data/menpo3d_james"), folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    write_mesh(folder / "metres.stl", replace(mesh, vertices=mesh.vertices[:, [1, 2, 0]] / 1000))
    write_mesh(folder / "misguided.ply", mesh)
    write_mesh(folder / "sphere.ply", Mesh(ball.vertices * 90 + [15, 25, 5], ball.triangles))
    (folder / "empty.obj").touch()
    (folder / "cut.ply").write_bytes((folder / "misguided.ply").read_bytes()[:300_000])
    (folder / "cloud.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\n")
    (folder / "nan.obj").write_text("v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (folder / "few.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    guides.mkdir()
    for name, given in (
        ("misguided", points + np.array([0, 30, 0])),
        ("sphere", points),
        ("few", points[:4]),
    ):
        np.savetxt(guides / f"{name}.csv", given, delimiter=",")
    study = Study(root / "study", jobs=1, progress=False)
    return study, folder, study.register(folder, guides=guides).scans.set_index("id")


@pytest.fixture
def copied(registered, tmp_path):
    return Study(shutil.copytree(registered[0].path, tmp_path / "study"), jobs=1, progress=False)


@pytest.mark.parametrize(
    ("id", "cause"),
    [
        ("empty", "is empty"),
        ("cut", "cut off"),
        ("cloud", "point cloud"),
        ("nan", "NaN"),
        ("few", "five different 3D points"),
        ("sphere", "stretches the atlas"),
        ("misguided", "from its guide points"),
    ],
)
def test_failures_give_their_cause(registered, id, cause):
    row = registered[2].loc[id]
    assert row.status == "failed"
    assert cause in row.reason


def test_good_fits_alone_are_used(registered, head):
    study, _, table = registered
    assert table.loc[["james", "metres"], ["status", "unit"]].to_numpy().tolist() == [
        ["ok", "mm"],
        ["ok", "m"],
    ]
    assert table.procrustes_distance.dropna().index.tolist() == study.landmarks().ids == ["james", "metres"]
    index = Index.load(study.path, "scans")
    named = dict(zip(index.common["point_names"], index.common["point_vertices"], strict=True))
    fit = index.arrays["landmarks"][[entry.id for entry in index.made].index("metres")]
    assert np.linalg.norm(fit[named["nose_tip"]] - head[1][2, [1, 2, 0]]) < 6
    assert 'src="fits/misguided.jpg"' in (study.path / "quality.html").read_text(encoding="utf-8")


def test_the_built_atlas_is_symmetric_and_keeps_the_colours(registered):
    path = registered[0].path
    common, vertices = Index.load(path, "scans").common, read_mesh(path / "atlas.ply").vertices
    assert vertices[common["mirror"]] * [-1, 1, 1] == pytest.approx(vertices)
    assert (common["colours"] == read_arrays(path / "arrays/scans/james.npz")["colours"]).all()
    named = dict(zip(common["point_names"], common["colours"][common["point_vertices"]], strict=True))
    assert named["right_brow_inner"].sum() < named["nose_tip"].sum()


def test_a_new_scan_leaves_the_others_alone(registered, copied, shared, tmp_path, command):
    (tmp_path / "more").mkdir()
    shutil.copyfile(shared("data/rvcg_humface/humface.obj"), tmp_path / "more/humface.obj")
    status, printed = command("register", tmp_path / "more", "-o", copied.path, "--jobs", 1)
    assert status == 0
    assert "1 scan processed, 9 unchanged" in printed
    assert copied.landmarks().ids == ["humface", "james", "metres"]


def test_an_interruption_is_noticed_and_resumed(registered, copied, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    Index.path(copied.path, "scans").unlink()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(naming, "_mean_colours", interrupt)
        copied.register(registered[1])
    # Files that cannot be decoded have no record, so they are tried again.
    assert "4 scans processed, 5 unchanged." in copied.register(registered[1]).findings
    assert copied.landmarks().triangles is not None


def test_a_lab_atlas_keeps_its_topology(shared, tmp_path):
    atlas, study = shared("data/meshmonk/Template.obj"), Study(tmp_path / "study", jobs=1, progress=False)
    assert study.register(shared("data/rvcg_humface"), atlas=atlas).scans.status.tolist() == ["ok"]
    assert (study.landmarks().triangles == read_mesh(atlas).triangles).all()


def test_unusable_options_make_no_study(registered, tmp_path, command):
    folder = registered[1]
    (tmp_path / "nobody.csv").write_text("1,2,3\n4,5,6\n7,8,0\n")
    for flags, cause in (
        (["--atlas", folder / "few.obj"], "cannot be the atlas"),
        (["--atlas", folder / "cloud.obj"], "point cloud"),
        (["--guides", tmp_path], "named like a scan"),
    ):
        status, printed = command("register", folder, "-o", tmp_path / "study", *flags)
        assert (status, cause in printed, (tmp_path / "study").exists()) == (2, True, False)


def test_a_folder_with_no_face_gives_failed_rows(tmp_path, command):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/cut.stl").write_text("solid")
    status, printed = command("register", tmp_path / "scans", "-o", tmp_path / "study")
    assert (status, "0 ok, 0 flagged, 1 failed" in printed) == (0, True)


@pytest.mark.slow
def test_a_cluster_gives_the_same_fits(model, tmp_path):
    write_scans(model, tmp_path / "scans", 3, different=3, spacing=3)
    with cluster(tmp_path) as (address, _):
        studies = Study(tmp_path / "here", jobs=1), Study(tmp_path / "there", scheduler=address)
        assert all(study.register(tmp_path / "scans").scans.used.all() for study in studies)
        assert np.array_equal(*(study.landmarks().points for study in studies))


@pytest.mark.parametrize(("current", "is_named"), [(0, False), (1, True)])
def test_fits_of_an_earlier_version_are_named_when_they_stand_beside_new_ones(caplog, current, is_named):
    entries = [Entry("old", "old.ply"), *[Entry("new", "new.ply", facts={"points": {}})] * current]
    _report_earlier_fits(Index(entries, {}))
    assert ("earlier version of featurex: old." in caplog.text) == is_named
