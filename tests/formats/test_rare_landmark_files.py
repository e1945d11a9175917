"""Landmark files with the rarer parts of their formats, and those that cannot be read or written."""

import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from featurex import InputError
from featurex.formats.shapes import (
    PhotoLink,
    Shapes,
    Specimen,
    read_photo_landmarks,
    read_shapes,
    write_shapes,
)
from featurex.formats.shapes.images import PhotoFinder
from featurex.formats.shapes.labelled import read_labelled, read_labelled_specimens
from featurex.formats.shapes.matching import in_label_order

POINTS, ROWS = np.array([[1.0, 2], [3, 4], [5, 9]]), "1 2\n3 4\n5 9\n"
TPS, BLANK = f"LM=3\n{ROWS}ID=ann\n", "LM=0\nID=bob\n"
NAMED = "id,point,x,y,z\nann,chin,1,2,3\n"


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def stereomorph(attributes="ncol=2", rows=ROWS, more=""):
    matrix = f"<landmarks.pixel type=matrix {attributes}>\n{rows}</landmarks.pixel>"
    return f"<shapes type=list>\n{matrix}\n{more}</shapes>\n"


def nobody(name):
    return False


@pytest.mark.parametrize(
    ("name", "text", "points"),
    [
        ("a.pts", f"version: 1\nn_points: 3\nimage_size_x: 64\nimage_size_y: 64\n{{\n{ROWS}}}\n", POINTS - 1),
        (
            "a.pts",
            "version: 1\nn_points: 3\n{\n1 2 3\n-1 -1 -1\n5 9 7\n}\n",
            [[1, 2, 3], [-1] * 3, [5, 9, 7]],
        ),
        ("a.tps", f"LM=3\n{ROWS}CURVES=1\nPOINTS=0\nID=a\n", POINTS * [1, -1]),
        ("a.txt", stereomorph("ncol=2 colnames=TRUE", f"x y\n{ROWS}"), POINTS),
    ],
)
def test_optional_parts(saved, name, text, points):
    assert_array_equal(read_shapes(saved(name, text)).points, [points])


def test_the_radii_in_a_tps_file_are_skipped_and_named(saved, caplog):
    shapes = read_shapes(saved("a.tps", f"LM=3\n{ROWS}OUTLINES=1\nRADII=4\n7 7\n8 8\nID=ann\n"))
    assert shapes.ids == ["ann"] and "RADII is not read" in caplog.text
    assert_array_equal(shapes.points, [POINTS * [1, -1]])


def test_a_template_whose_lines_name_an_absent_point_keeps_its_points(saved):
    shapes = read_shapes(saved("a.tem", f"3\n{ROWS}1\n0\n2\n0 7\n0\n"))
    assert_array_equal(shapes.points, [POINTS])
    assert not shapes.lines


def test_an_array_in_the_second_version_of_the_npy_format(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("points.npy", "w") as file:
        np.lib.format.write_array(file, POINTS, version=(2, 0))
    assert_array_equal(read_shapes(tmp_path / "a.npz").points, [POINTS])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", stereomorph("ncol=4"), "needs 2 or 3 columns"),
        ("a.txt", stereomorph(more="<scaling>-2</scaling>\n"), "scaling must be above 0"),
        (
            "a.txt",
            stereomorph(more="<curves.pixel type=matrix ncol=3>\n1 2 3\n</curves.pixel>\n"),
            "differ in their number of columns",
        ),
        (
            "a.txt",
            f"[individuals]\n1\n[landmarks]\n3\n[dimensions]\n2\n[names]\nann\nbob\n[rawpoints]\n{ROWS}",
            "lists 2 names for 1 individual",
        ),
        (
            "a.txt",
            "[individuals]\n1\n[landmarks]\n1\n[dimensions]\n4\n[rawpoints]\n1 2 3 4\n",
            "Give 2D or 3D",
        ),
        ("a.txt", "Id\t" + "\t".join(f"RawCoord{n}" for n in range(1, 8)) + "\nann" + "\t1" * 7, "2D or 3D"),
    ],
)
def test_damaged_text_files(saved, name, text, message):
    with pytest.raises(InputError, match=message):
        read_shapes(saved(name, text))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"scores": POINTS}, "under the name 'points'"),
        ({"points": np.ones(6)}, r"\(specimens, points, dims\)"),
        ({"points": POINTS, "ids": ["ann", "bob"]}, "one string or integer for each"),
        ({"points": np.eye(3), "triangles": [[1, 2, 3]]}, "Count them from 0"),
    ],
)
def test_arrays_that_are_no_landmarks(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_shapes(tmp_path / "a.npz")


def test_points_that_are_only_spelt_differently_keep_their_order():
    specimens = [Specimen(POINTS, labels=("nose", "lip", last)) for last in ("chin", "chin", "menton")]
    said = []
    assert in_label_order(specimens, said.append) == specimens and not said


def test_a_photos_curves_follow_its_landmarks_and_a_blank_specimen_fails_alone(saved):
    found = read_photo_landmarks(saved("a.tps", f"LM=3\n{ROWS}CURVES=1\nPOINTS=2\n6 6\n7 8\nID=ann\n{BLANK}"))
    assert_array_equal(found["ann"].on_photo((20, 10)), [[1, 8], [3, 6], [5, 1], [6, 4], [7, 2]])
    assert "has no points" in str(found["bob"])


def test_landmarks_that_no_photo_can_use(saved, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_photo_landmarks(tmp_path / "absent")
    with pytest.raises(InputError, match="no landmark"):
        read_photo_landmarks(tmp_path)
    with pytest.raises(InputError, match=r"cut\.tps"):
        read_photo_landmarks(saved("cut.tps", "LM=3\n1 2\n"))
    with pytest.raises(InputError, match="are 3D"):
        Specimen(50 * np.eye(3)).on_photo((100, 100))


@pytest.mark.parametrize(
    ("text", "message"),
    [(BLANK, "has no points"), (TPS + TPS.replace("ann", "bob"), "points of 2 specimens")],
)
def test_a_file_of_named_points_holds_one_specimen(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_labelled(saved("a.tps", text))


def test_a_folder_of_named_points_may_hold_other_tables(saved, tmp_path):
    saved("points.csv", NAMED)
    subjects = saved("subjects.csv", "id,sex\nann,f\n")
    ((name, (labels, points)),) = read_labelled_specimens(tmp_path, nobody).items()
    assert (name, labels, points.tolist()) == ("ann", ["chin"], [[1, 2, 3]])
    with pytest.raises(InputError, match=r"subjects\.csv"):
        read_labelled_specimens(subjects, nobody)
    saved("again.csv", NAMED)
    with pytest.raises(InputError, match="points of ann in two files"):
        read_labelled_specimens(tmp_path, nobody)
    with pytest.raises(InputError, match="has no points"):
        read_labelled_specimens(saved("blank.tps", BLANK), nobody)


def test_the_height_of_a_tiff_whose_header_is_at_its_end(saved, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "a.tif", compression="tiff_lzw")
    assert int.from_bytes((tmp_path / "a.tif").read_bytes()[4:8], "little") > 200_000
    assert PhotoFinder().located(PhotoLink("a.tif"), tmp_path / "a.tps").height == 300
    saved("damaged.jpg", "cut off")
    assert PhotoFinder().located(PhotoLink("damaged.jpg"), tmp_path / "a.tps") == PhotoLink("damaged.jpg")


@pytest.mark.parametrize(
    ("shapes", "format", "place", "message"),
    [
        (Shapes([], np.empty((0, 3, 2))), "tps", "out", "no landmarks to export"),
        (Shapes(["two\nlines"], POINTS[None]), "tps", "out", "cannot hold the id"),
        (
            Shapes(["ann"], np.full((1, 3, 3), np.nan), np.array([[0, 1, 2]])),
            "ply",
            "out",
            "has missing points",
        ),
        (Shapes(["ann"], POINTS[None]), "tps", "file/out", "cannot be written"),
    ],
)
def test_exports_that_are_refused(saved, tmp_path, shapes, format, place, message):
    saved("file", "")
    with pytest.raises(InputError, match=message):
        write_shapes(shapes, format, tmp_path / place)
