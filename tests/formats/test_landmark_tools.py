"""What digitising tools and face trackers write, beyond the plain files of test_shapes.py."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from featurex.errors import InputError
from featurex.formats.shapes import Shapes, read_photo_landmarks, read_shapes, write_shapes


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def tps(images, ids):
    return "".join(f"LM=1\n1 2\nIMAGE={image}\nID={id}\n" for image, id in zip(images, ids, strict=True))


@pytest.mark.parametrize(
    ("images", "ids", "known", "expected"),
    [
        (["1.jpg", "2.jpg", "3.jpg"], [0, 1, 3], [], "1 2 3"),
        (["1.jpg", "2.jpg", "3.jpg"], [2, 3, 4], ["1", "2", "3", "4"], "1 2 3"),
        (["141.jpg", "142.jpg"], [140, 141], ["140", "141", "142"], "141 142"),
        (["p.jpg", "q.jpg"], [0, 1], ["0", "1", "2"], "p q"),
        (["p.jpg", "q.jpg"], [1, 2], ["1", "2"], "1 2"),
        (["p.jpg", "q.jpg"], ["s1", "s2"], [], "s1 s2"),
        (["p.jpg", "q.jpg"], ["s1", "s2"], ["p", "q"], "p q"),
        (["p.jpg", "q.jpg"], ["s1", "s1"], [], "p q"),
        ([r"C:\lab\day 1\p.jpg", r"D:\q.JPG"], [0, 1], [], "p q"),
        ([r"C:\lab\s1\p.jpg", r"C:\lab\s2\p.jpg"], [0, 1], [], "s1/p s2/p"),
        ([r"photos\p.jpg", "photos/q.jpg"], [0, 1], [], "p q"),
        (["p.jpg", "p.png"], [0, 1], [], "p.jpg p.png"),
    ],
)
def test_id_is_the_field_that_fits_and_never_a_count(tmp_path, caplog, images, ids, known, expected):
    shapes = read_shapes(saved(tmp_path, "s.tps", tps(images, ids)), is_known=set(known).__contains__)
    assert shapes.ids == expected.split()
    assert f"Ids are from {'ID' if shapes.ids == list(map(str, ids)) else 'IMAGE'}" in caplog.text


def test_photos_are_found_by_the_end_of_a_path_or_by_id(tmp_path):
    path = saved(tmp_path, "s.tps", tps([r"C:\lab\men\p.jpg", r"C:\lab\men\q.jpg"], ["s1", "s2"]))
    for photos in (["men/p", "men/q"], ["p", "q"], ["s1", "s2"]):
        assert list(read_photo_landmarks(path, photos.__contains__)) == photos


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("score,x1,y1,source\n0.9,1,2,p.jpg\n0.8,3,5,q.jpg\n", ["p", "q"]),
        ("id,x1,y1,image_name\n1,1,2,p\n2,3,5,q\n", ["p", "q"]),
        ("age,name,x1,y1\n20,p,1,2\n21,q,3,5\n", ["p", "q"]),
        ("face,confidence,x_0,y_0\n0,0.9,1,2\n1,0.9,3,4\n0,0.8,3,5\n", ["s_1", "s_2"]),
        ("participant,face,confidence,x_0,y_0\n7,0,0.9,1,2\n9,0,0.8,3,5\n", ["7", "9"]),
        ("score,x1,y1\n0.9,1,2\n0.8,3,5\n", ["s_1", "s_2"]),
        ("id,image,point,x,y\n1,p.png,1,1,2\n2,p.png,2,3,5\n3,q.png,1,1,2\n4,q.png,2,3,5\n", ["p", "q"]),
    ],
)
def test_a_tables_id_is_no_count_or_measurement(tmp_path, text, ids):
    assert read_shapes(saved(tmp_path, "s.csv", text)).ids == ids


def test_a_files_name_outranks_a_number_that_fits_by_chance(tmp_path):
    saved(tmp_path, "5.csv", "age,x1,y1\n23,1,2\n")
    assert read_shapes(tmp_path, is_known={"5", "23"}.__contains__).ids == ["5"]


def test_py_feat_gives_each_photos_largest_face(tmp_path, caplog):
    rows = [
        "FaceScore,x_0,x_1,y_0,y_1,input,frame",
        ".9,1,2,3,4,a.jpg,0",
        ".8,1,9,3,4,a.jpg,0",
        ",,,,,b.jpg,1",
    ]
    shapes = read_shapes(saved(tmp_path, "s.csv", "\n".join(rows)))
    assert shapes.ids == ["a", "b"]
    assert_array_equal(shapes.points, [[[1, 3], [9, 4]], np.full((2, 2), np.nan)])
    assert "the largest was used" in caplog.text


def test_openface_frames_that_failed_have_no_points(tmp_path):
    rows = ["frame, face_id, confidence, success, x_0, y_0", "1, 0, 0.9, 1, 5, 6", "2, 0, 0.1, 0, 7, 8"]
    shapes = read_shapes(saved(tmp_path, "s.csv", "\n".join(rows)))
    assert shapes.ids == ["s_1", "s_2"]
    assert_array_equal(shapes.points[:, 0], [[5, 6], [np.nan, np.nan]])


@settings(max_examples=20)
@given(seed=st.integers(0, 999), dims=st.sampled_from([2, 3]), kind=st.sampled_from(["Raw", "Proc"]))
def test_morphoj_columns_that_could_be_2d_or_3d(tmp_path_factory, seed, dims, kind):
    random = np.random.default_rng(seed)
    points = (
        random.normal(0, 50, (6, dims))
        + random.normal(0, 1, (8, 6, dims))
        + random.normal(0, 30, (8, 1, dims))
    )
    header, values = [f"{kind}Coord{number + 1}" for number in range(6 * dims)], points.reshape(8, -1)
    if kind == "Proc":
        points -= points.mean(axis=1, keepdims=True)
        sizes = np.linalg.norm(points, axis=(1, 2))[:, None]
        header, values = ["Centroid Size", *header], np.hstack([sizes, points.reshape(8, -1) / sizes])
    rows = [["Id", *header], *([f"s{n}", *map(str, row)] for n, row in enumerate(values))]
    path = saved(tmp_path_factory.getbasetemp(), "morphoj.txt", "\n".join(map("\t".join, rows)))
    assert_allclose(read_shapes(path).points, points * ([1, -1] if dims == 2 else 1))


def test_morphoj_columns_that_do_not_tell_are_refused(tmp_path):
    text = "Id," + ",".join(f"RawCoord{n}" for n in range(1, 7)) + "\na,1,2,3,4,5,7\n"
    with pytest.raises(InputError, match="2D or 3D"):
        read_shapes(saved(tmp_path, "s.csv", text))


def test_a_code_far_from_the_other_points_is_missing(tmp_path):
    points = read_shapes(saved(tmp_path, "a.csv", "x,y\n80,90\n99,99\n-999,-999\n120,95\n100,130\n")).points
    assert np.isnan(points[0, :, 0]).tolist() == [False, False, True, False, False]


def markups(labels, places):
    points = [{"label": label, "position": [x, 0, 0]} for label, x in zip(labels, places, strict=True)]
    return json.dumps({"markups": [{"controlPoints": points}]})


def test_named_points_are_matched_by_name(tmp_path):
    for name, labels, places in [("a", "npg", [1, 2, 3]), ("b", "gnp", [3, 1, 2]), ("c", "ng", [1, 3])]:
        saved(tmp_path, f"{name}.mrk.json", markups(labels, places))
    saved(tmp_path, "d.mrk.json", markups(["F-3", "F-1", "F-2"], [1, 2, 3]))
    assert_array_equal(
        read_shapes(tmp_path).points[..., 0], [[1, 2, 3], [1, 2, 3], [1, np.nan, 3], [1, 2, 3]]
    )
    saved(tmp_path, "e.mrk.json", markups("gnq", [3, 1, 2]))
    with pytest.raises(InputError, match="none named q"):
        read_shapes(tmp_path)


def test_curves_of_unequal_length_are_resampled(tmp_path, caplog):
    curves = ["POINTS=3\n0 0\n1 0\n8 0\n", "POINTS=4\n0 0\n2 0\n4 0\n4 -2\n", "POINTS=3\n0 0\n0 -1\n0 -4\n"]
    text = "".join(f"LM=1\n9 -9\nCURVES=1\n{curve}" for curve in curves) + "LM=1\n9 -9\n"
    shapes = read_shapes(saved(tmp_path, "s.tps", text))
    assert shapes.curves == [[1, 2, 3]]
    assert_array_equal(shapes.points[:3, 2], [[4, 0], [3, 0], [0, 2]])
    assert np.isnan(shapes.points[3, 1:]).all()
    assert "resampled to 3" in caplog.text
    assert "s_4: the number of curves" in caplog.text


@given(
    landmarks=st.integers(0, 3), open_sizes=st.lists(st.integers(2, 4), max_size=2), outline=st.integers(1, 4)
)
def test_curves_and_outlines_come_back_from_tps(tmp_path_factory, landmarks, open_sizes, outline):
    ends = np.cumsum([landmarks, *open_sizes, outline]).tolist()
    curves = [list(range(start, end)) for start, end in itertools.pairwise(ends)]
    curves[-1].append(curves[-1][0])
    points = np.random.default_rng(0).normal(0, 99, (2, ends[-1], 2))
    path = tmp_path_factory.getbasetemp() / "curves.tps"
    write_shapes(Shapes(["a", "b"], points, curves=curves), "tps", path)
    back = read_shapes(path)
    assert back.curves == curves
    assert_array_equal(back.points, points)


@pytest.mark.parametrize("dims", [2, 3])
def test_fractions_of_a_photo_need_its_size(tmp_path, dims):
    points = np.random.default_rng(0).uniform(0.2, 0.8, (1, 478, dims))
    (path,) = write_shapes(Shapes(["a"], points), "csv", tmp_path / "s.csv")
    with pytest.raises(InputError, match="proportions"):
        read_shapes(path)
    assert_allclose(read_shapes(path, photo_size=(30, 40)).points, points * [30, 40, 30][:dims])
    assert_allclose(read_photo_landmarks(path)["a"].on_photo((30, 40)), points[0, :, :2] * [30, 40])


FACE = np.array([[30.5, 40], [70, 41], [50, 60.25], [35, 80], [66, 81]])


def rows_of(points, separator=" "):
    return "".join(separator.join(map(str, point)) + "\n" for point in np.asarray(points).tolist())


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_a_pts_file_needs_no_header(tmp_path, separator):
    assert_array_equal(read_shapes(saved(tmp_path, "a.pts", rows_of(FACE, separator))).points, [FACE])


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("ids", [["a", "b", "c"], ["007", "12", "3"]])
def test_morphoj_needs_no_header(tmp_path, separator, ids):
    rows = [[id, *(FACE + shift).ravel()] for shift, id in enumerate(ids)]
    shapes = read_shapes(saved(tmp_path, "a.txt", rows_of(rows, separator)))
    assert shapes.ids == ids
    assert_array_equal(shapes.points, [(FACE + shift) * [1, -1] for shift in range(3)])


@pytest.mark.parametrize("points", [FACE, FACE.astype(int)])
def test_a_first_column_of_coordinates_is_not_taken_for_ids(tmp_path, points):
    with pytest.raises(InputError, match="could hold ids or coordinates"):
        read_shapes(saved(tmp_path, "a.csv", rows_of([points.ravel(), points.ravel() + 7], ",")))


def wide(tmp_path, sample):
    header = "id," + ",".join(f"x{n},y{n}" for n in range(5))
    rows = [[f"s{row}", *points.ravel()] for row, points in enumerate(sample)]
    return saved(tmp_path, "a.csv", f"{header}\n{rows_of(rows, ',')}")


@pytest.mark.parametrize("shift", [-25, 500], ids=["tight crop", "wide photo"])
def test_a_point_in_the_corner_is_hidden(tmp_path, shift):
    sample = np.array([FACE, FACE + 1, FACE + 2]) + shift
    sample[1, 3] = 0
    path = wide(tmp_path, sample)
    sample[1, 3] = np.nan
    assert_array_equal(read_shapes(path).points, sample)
    assert_array_equal(read_photo_landmarks(path)["s1"].points, sample[1])


@pytest.mark.parametrize(
    "sample",
    [[FACE - FACE[0], 2 * (FACE - FACE[0])], [FACE - FACE[2], FACE - FACE[2] + 1]],
    ids=["aligned on a point", "in the middle by chance"],
)
def test_a_real_point_at_the_origin_is_kept(tmp_path, sample):
    assert_array_equal(read_shapes(wide(tmp_path, sample)).points, sample)


def test_imglab(tmp_path):
    def box(width, names, more=""):
        parts = "".join(f"<part name='{name}' x='{name + width}' y='5'/>" for name in names)
        return f"<box top='0' left='0' width='{width}' height='9' {more}>{parts}</box>"

    ignored = box(90, [1, 2, 10], "ignore='1'")
    text = (
        "<?xml version='1.0' encoding='ISO-8859-1'?><dataset><name>lab</name><images>"
        f"<image file='train/Zoë.jpg'>{box(10, [1, 10, 2])}{box(20, [1, 10, 2])}{ignored}</image>"
        f"<image file='train/b.jpg'>{box(30, [10, 1])}</image><image file='train/c.jpg'/></images></dataset>"
    )
    (tmp_path / "a.xml").write_bytes(text.encode())
    saved(tmp_path, "camera.xml", "<settings/>")
    shapes = read_shapes(tmp_path)
    assert shapes.ids == ["Zoë", "b", "c"]
    assert_array_equal(shapes.points[..., 0], [[21, 22, 30], [31, np.nan, 40], [np.nan] * 3])
    for damaged in (text[:-20], text.replace("x='21'", "x='left'"), text.replace("name='2'", "name='1'")):
        with pytest.raises(InputError, match=r"damaged|same name"):
            read_shapes(saved(tmp_path, "a.xml", damaged.replace("ë", "e")))


def test_older_stereomorph_files_state_no_types_or_sizes(tmp_path):
    text = """<shapes>
\t<image.name>a.jpg</image.name>
\t<image.id>a</image.id>
\t<scaling asnumeric=TRUE >0.5</scaling>
\t<scaling.units>mm</scaling.units>

\t<landmarks.pixel type=matrix rownames=TRUE as.numeric=TRUE>
\t\tpoint 1\t20\t40
\t\tpoint 2\t60\t80
\t</landmarks.pixel>
\t<curves.pixel type=matrix rownames=TRUE as.numeric=TRUE>
\t\t<jaw type=matrix rownames=FALSE as.numeric=TRUE>
\t\t\t10\t10
\t\t\t20\t30
\t\t</jaw>
\t</curves.pixel>
</shapes>
"""
    shapes = read_shapes(saved(tmp_path, "a.txt", text))
    assert (shapes.ids, shapes.curves) == (["a"], [[2, 3]])
    assert_array_equal(shapes.points, [[[10, 20], [30, 40], [5, 5], [10, 15]]])
