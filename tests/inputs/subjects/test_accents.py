"""A name with an accent is one name, whether it is stored composed (NFC) or, as macOS may do, decomposed (NFD)."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import Study
from featurex.formats.meshes import read_mesh
from featurex.formats.shapes.images import PhotoFinder
from featurex.inputs.points import points_by_id
from featurex.inputs.recipe import InputFile
from featurex.inputs.subjects.matching import match
from featurex.inputs.subjects.naming import subjects_of

NFC, NFD = (unicodedata.normalize(form, "Zoë") for form in ("NFC", "NFD"))
pytestmark = pytest.mark.parametrize(("stored", "typed"), [(NFD, NFC), (NFC, NFD)], ids=["NFD", "NFC"])


def test_a_photo_meets_its_row_of_points(tmp_path, stored, typed):
    (tmp_path / "points.csv").write_bytes(f"id,x1,y1\n{typed}.jpg,1,2\nother.jpg,3,4\n".encode())
    files = [InputFile(id, f"{id}.jpg", "", Path(f"{id}.jpg")) for id in (stored, "other")]
    assert points_by_id(str(tmp_path / "points.csv"), files, "photo")[stored].points.tolist() == [[1, 2]]


def test_a_file_finds_the_photo_or_texture_that_it_names(tmp_path, stored, typed):
    (tmp_path / "a/b").mkdir(parents=True)
    Image.new("RGB", (2, 2), (1, 2, 3)).save(tmp_path / f"a/b/{stored}.png")
    assert PhotoFinder().find(f"a\\b\\{typed}.png", tmp_path / "points.tps").is_file()
    assert PhotoFinder().find(f"C:\\old\\{typed}.png", tmp_path / "a/points.tps").is_file()
    (tmp_path / f"{stored}.mtl").write_bytes(f"newmtl skin\nmap_Kd a/b/{typed}.png\n".encode())
    mesh = f"mtllib {typed}.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
    (tmp_path / "scan.obj").write_bytes(mesh.encode())
    assert read_mesh(tmp_path / "scan.obj", colours=True).colours.tolist() == [[1, 2, 3]] * 3


def test_a_pattern_and_a_table_find_the_subject(stored, typed):
    assert subjects_of([f"{stored}_1", f"{typed}_2"], r"^([^\W_]+)_", [stored, typed]) == [stored] * 2
    assert match([stored, stored.upper()], [typed.upper(), typed]) == {stored: [1], stored.upper(): [0]}


def test_commands_find_a_file_and_keep_its_subject_out(tmp_path, stored, typed):
    random, folder = np.random.default_rng(0), tmp_path / "points"
    face = random.uniform(50, 200, (8, 2))
    folder.mkdir()

    def used_after_adding(*names):
        for name in names:
            np.savetxt(folder / f"{name}.pts", face + random.normal(size=face.shape))
        study.import_shapes(folder, id_pattern=r"^(.+)_")
        return pd.read_csv(study.path / "shapes.csv").query("used").id.tolist()

    study = Study(tmp_path / "study", jobs=1, progress=False)
    assert len(used_after_adding("a_1", "b_1", f"{stored}_2", f"{stored}_3")) == 4
    study.exclude(f"{typed}_2")
    assert len(used_after_adding()) == 3
    study.exclude(typed, subject=True)
    assert used_after_adding(f"{typed}_0") == ["a_1", "b_1"]


def test_ratings_of_one_face_are_joined(stored, typed):
    faces = [f"{stored}_1.jpg", f"{typed}_1.jpg", "b_1.jpg", "b_1.jpg"]
    table = pd.DataFrame({"rater": list("xyxy"), "face": faces, "rating": [1, 3, 4, 6]})
    means = Study.ratings(table, id_pattern=r"^(\w+)_").means
    assert dict(zip(means.id, means.rating, strict=True)) == {NFC: 2, "b": 5}
