import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl import Workbook

from featurex.errors import InputError
from featurex.formats.shapes import EXPORT_FORMATS, Shapes, read_photo_landmarks, read_shapes, write_shapes

NAN = np.nan
FLAT = [[[10.5, 20], [30, 40]], [[11, 21], [NAN, NAN]]]
SOLID = [[[1.5, 2, 3], [4, 5, 6]]]
MARKUPS = [{"position": [-1.5, -2, 3]}, {"position": [0, 0, 0], "positionStatus": "undefined"}]
STEREOMORPH = """<shapes type=list>
\t<scaling.units type=vector names=FALSE length=1 as.numeric=FALSE >cm</scaling.units>
\t<scaling type=vector names=FALSE length=1 as.numeric=TRUE >0.05</scaling>
\t<landmarks.pixel type=matrix rownames=TRUE colnames=FALSE nrow=2 ncol=2 as.numeric=TRUE >
\t\tnose tip\t21\t40
\t\tchin\t60\t80
\t</landmarks.pixel>
\t<ruler.points type=matrix rownames=TRUE colnames=FALSE nrow=1 ncol=2 as.numeric=TRUE >
\t\tRuler point 1\t226\t1143
\t</ruler.points>
\t<curves.pixel type=list>
\t\t<jaw type=matrix rownames=FALSE colnames=FALSE nrow=2 ncol=2 as.numeric=TRUE >
\t\t\t10\t10
\t\t\t20\t30
\t\t</jaw>
\t</curves.pixel>
</shapes>
"""
MORPHOJ_ROWS = "a\tf\t10.5\t-20\t30\t-40\nb\tm\t11\t-21\t9999\t9999\n"
OPENFACE = (
    "face, confidence, gaze_0_x, gaze_0_y, gaze_0_z, eye_lmk_x_0, eye_lmk_X_0, x_0, x_1, y_0, y_1, "
    "X_0, X_1, Y_0, Y_1, Z_0, Z_1\n"
)
PY_FEAT = ",FaceRectX,FaceRectY,FaceScore,x_0,x_1,y_0,y_1,X,Y,Z,input,frame\n"
# A file's name and text, with the ids and points that it stands for.
FILES = [
    ("a.tem", "2\r\n10.5\t20\r\n\r\n30,0 40\r\n1\r\n0\r\n2\r\n0 1\r\n", ["a"], FLAT[:1]),
    ("a.PTS", "version: 1\nn_points:  2\n{\n11.5 21\n31 41\n}", ["a"], FLAT[:1]),
    ("a.pts", "Version 1.0\n2\nS000 1.5 2 3\nS001 9999 9999 9999\n", ["a"], [[[1.5, 2, 3], [NAN] * 3]]),
    ("s.tps", "LM=2\n10.5 -20\n30 -40\nID=a\nlm=2\tb\n11 -21\n-1 -1\n", ["a", "b"], FLAT),
    ("s.tps", "LM3=2\n1.5 2 3\n4 5 6\nCOMMENT=x=1\n", ["s"], SOLID),
    ("s.tps", "LM=2\n-1 -1\n-2 1\n", ["s"], [[[-1, 1], [-2, -1]]]),
    (
        "s.tps",
        "LM=1\n2 4\nCURVES=1\nPOINTS=2\n1 1\n2 2\nIMAGE=C:\\my photos\\a.1.JPG\nID=0\nSCALE=0,5\n",
        ["a.1"],
        [[[1, -2], [0.5, -0.5], [1, -1]]],
    ),
    ("s.tps", "LM=0\nOUTLINES=1\nPOINTS=2\n10.5 -20\n30 -40\nIMAGE=a.jpg\nID=0\n", ["a"], FLAT[:1]),
    ("s.tps", "LM=0\nID=a\nLM=1\n1 -2\nID=b\nSCALE=2\n", ["a", "b"], [[[NAN, NAN]], [[2, 4]]]),
    ("a.tem", "# made by hand\n2\n10.5 20\n# chin\n30 40\n0\n", ["a"], FLAT[:1]),
    ("a.txt", STEREOMORPH, ["a"], [[[10.5, 20], [30, 40], [5, 5], [10, 15]]]),
    ("s.txt", "Id\tsex\tRawCoord1\tRawCoord2\tRawCoord3\tRawCoord4\n" + MORPHOJ_ROWS, ["a", "b"], FLAT),
    (
        "a.csv",
        OPENFACE + "0, 0.98, 0.1, 0.1, -1, 3, 4, 10.5, 30, 20, 40, 1, 2, 3, 4, 5, 6\n",
        ["a"],
        FLAT[:1],
    ),
    ("s.csv", PY_FEAT + "0,9,9,.9,10.5,30,20,40,1,2,3,/my/a.jpg,0\n", ["a"], FLAT[:1]),
    ("a.csv", "label,r,a,s,defined\nF-1,-1.5,-2,3,1\nF-2,0,0,0,0\n", ["a"], [[[1.5, 2, 3], [NAN] * 3]]),
    (
        "a.fcsv",
        "# CoordinateSystem = LPS\n1,1.5,2,3,0,0,0,1,1,1,0,a,,,2,0\n2,0,0,0,0,0,0,1,1,1,0,b,,,0,0\n",
        ["a"],
        [[[1.5, 2, 3], [NAN] * 3]],
    ),
    (
        "a.json",
        json.dumps(
            {"markups": [{"coordinateUnits": "um", "controlPoints": [{"position": [1500, 2e3, 3e3]}]}]}
        ),
        ["a"],
        [[[1.5, 2, 3]]],
    ),
    (
        "s.txt",
        "[Individuals]\n1\n[landmarks]\n2\n[dimensions]\n3\n[names]\na\n[rawpoints]\n'a\n1.5 2 3\n4 5 6\n",
        ["a"],
        SOLID,
    ),
    ("s.nts", '"note\n1 2L 4 1 999 DIM=2\na b\n10.5 -20 30\n-40\n11 -21 999 999\n', ["a", "b"], FLAT),
    ("a.nts", "1 2 3 0\n1.5 2 3\n4 5 6\n", ["a"], SOLID),
    ("a.fcsv", "# CoordinateSystem = 0\nF1,-1.5,-2,3,0\nF2,-4,-5,6,0\n", ["a"], SOLID),
    ("a.fcsv", '# CoordinateSystem = LPS\n"F,1",1.5,2,3\nF2,4,5,6\n', ["a"], SOLID),
    (
        "a.mrk.json",
        json.dumps({"markups": [{"coordinateSystem": "RAS", "controlPoints": MARKUPS}]}),
        ["a"],
        [[[1.5, 2, 3], [NAN] * 3]],
    ),
    ("s.csv", "sex,ID,x1,y1,x2,y2\nf,a,10.5,20,30,40\nm,b,11,21,5,NA\n", ["a", "b"], FLAT),
    ("s.csv", "name;X_10;X_9;Y_10;Y_9\na;30;10,5;40;20\nb;;11;;21\n", ["a", "b"], FLAT),
    ("s.tsv", "\tnose.x\tnose.y\tchin.x\tchin.y\na\t10.5\t20\t30\t40\nb\t11\t21\t\t\n", ["a", "b"], FLAT),
    ("s.csv", "id,point,x,y\na,2,30,40\nb,1,11,21\na,1,10.5,20\nb,2,,\n", ["a", "b"], FLAT),
    ("s.csv", "id,x,y\na,10.5,20\na,30,40\nb,11,21\nb,NA,NA\n", ["a", "b"], FLAT),
    ("s.csv", "name,point,x,y\na,1,10.5,20\na,2,30,40\nb,1,11,21\nb,2,NA,NA\n", ["a", "b"], FLAT),
    ("s.csv", "name,x,y\na,10.5,20\na,30,40\nb,11,21\nb,NA,NA\n", ["a", "b"], FLAT),
    ("a.csv", "id,x,y,z\nnose,1.5,2,3\nchin,4,5,6\n", ["a"], SOLID),
    ("s.csv", "id,x1,y1\na,1,2\nb,NA,NA\n", ["a", "b"], [[[1, 2]], [[NAN, NAN]]]),
    ("a.csv", "x,y,z\n1.5,2,3\n4,5,6\n", ["a"], SOLID),
    ("a.csv", "1.5, 2, 3\n4, 5, 6\n", ["a"], SOLID),
    ("a.csv", "Guide points\n1,5;2;3\n;;\n4;5;6\n", ["a"], SOLID),
    ("a.txt", "7 7\n7 7\nNA NA\n", ["a"], [[[7, 7], [7, 7], [NAN, NAN]]]),
]


def folder_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text", "ids", "points"), FILES, ids=[file[0] for file in FILES])
def test_each_format_follows_its_conventions(tmp_path, name, text, ids, points, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    shapes = read_shapes(tmp_path / name)
    assert shapes.ids == ids
    assert_array_equal(shapes.points, np.array(points, float), strict=True)
    assert shapes.files == [str(tmp_path / name)] * len(ids)


@pytest.mark.parametrize("header", [[], [["X", "Y", "Z"]]])
def test_workbook(tmp_path, header):
    book = Workbook()
    for row in header + SOLID[0]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert_array_equal(read_shapes(tmp_path).points, SOLID)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("landmark_formats/facefuns", (102, 132, 2)),
        ("landmark_formats/menpo", (2, 68, 2)),
        ("landmark_formats/morpho/SCP1_Endo.fcsv", (1, 5, 3)),
        ("landmark_formats/morpho/landmarks.pts", (1, 624, 3)),
        ("landmark_formats/modan2/Thylacine2020_NeuroGM.txt", (222, 72, 3)),
        ("landmark_formats/modan2/rsos170685_si_002.nts", (81, 48, 3)),
        ("landmark_formats/modan2/Phacops_flat_20230619.tps", (144, 21, 3)),
        ("meshmonk/DemoFaceLandmarks.csv", (1, 5, 3)),
        ("rvcg_humface/humface_landmarks.csv", (1, 7, 3)),
        ("simpop", (45, 7160, 3)),
    ],
)
def test_real_files(shared, name, size):
    shapes = read_shapes(shared(f"data/{name}"))
    assert shapes.points.shape == size
    assert np.isfinite(shapes.points).all()
    assert (shapes.triangles is not None) == (name == "simpop")


def test_london_tps_is_upright_and_lies_on_the_photos(shared, london):
    path = shared("data/landmark_formats/facefuns/LondonSet.tps")
    template = next(iter(london.values()))
    assert_allclose(read_shapes(path).points[0, :18], template[:18], atol=1)
    assert_allclose(read_photo_landmarks(path)["001"].on_photo((1350, 1350))[:18], template[:18], atol=1)


def test_exported_template_equals_the_labs_own(london, tmp_path):
    original = next(iter(london)).with_suffix(".tem")
    (written,) = write_shapes(read_shapes(original), "tem", tmp_path)
    assert written.read_text().splitlines() == original.read_text().splitlines()


def test_photo_landmarks_undo_tpsdig_and_keep_errors_apart(tmp_path):
    dig = "LM=1\n30 10\nIMAGE=s1\\a.jpg\nID=7\nSCALE=0.25\n"
    files = {
        "all.tps": dig,
        "b.JPG.tem": "1\n3 4\n",
        "c.tem": "2\n3 4\n",
        "d.tem": "1\n3 4\n",
        "d.csv": "3,4",
    }
    found = pickle.loads(pickle.dumps(read_photo_landmarks(folder_of(tmp_path, files))))
    assert_array_equal(found["s1/a"].on_photo((80, 100)), [[30, 90]])
    assert_array_equal(found["b"].on_photo((80, 100)), [[3, 4]])
    assert "c.tem, line 2" in str(found["c"])
    assert "again in" in str(found["d"])


def test_other_files_in_a_folder_are_passed_over_and_named(tmp_path, caplog):
    others = {"README.txt": "Made in 2020, 3 raters.\nAsk us.", "subjects.csv": "id,age_y\n1,20\n2,30\n"}
    others |= {"a.jpg": "", "notes.json": "{", "._a.tem": "", "~$subjects.xlsx": ""}
    files = {"s1/a.tem": "1\n1 2", "a%20b.tem": "1\n1 2", "c.tps": "LM=1\n1 2\nID=0"}
    assert read_shapes(folder_of(tmp_path, files | others)).ids == ["a%20b", "c", "s1/a"]
    assert "subjects.csv: Skipped" in caplog.text
    assert "README" not in caplog.text


@pytest.mark.parametrize("format", EXPORT_FORMATS)
@pytest.mark.parametrize("dims", [2, 3])
def test_round_trip(tmp_path, format, dims):
    ids = ["../x", "CON", "s01/front.v2", "=1+1", "a_b%", "<b>x</b>", "007", "/Zoë 李", 'a,"b"']
    points = np.random.default_rng(0).normal(0, 300, (len(ids), 4, dims))
    triangles = np.array([[0, 1, 2], [2, 1, 3]]) if dims == 3 else None
    if format not in ("obj", "ply"):
        points[1, 2] = NAN
    target = tmp_path / "out" / f"sample.{format}"
    if (format, dims) in (("tem", 3), ("obj", 2), ("ply", 2), ("fcsv", 2), ("mrk.json", 2)):
        with pytest.raises(InputError, match="Export"):
            write_shapes(Shapes(ids, points, triangles), format, target)
        assert not list(tmp_path.iterdir())
        return
    files = write_shapes(Shapes(ids, points, triangles), format, target)
    assert all(file.resolve().is_relative_to(target.resolve()) for file in files)
    back = read_shapes(target)
    assert sorted(back.ids) == sorted(ids)
    assert_allclose(back.points[[back.ids.index(name) for name in ids]], points, 0, 1e-12 * (format == "pts"))
    assert_array_equal(back.triangles, triangles if format in ("obj", "ply", "npz") else None)


def test_tps_is_written_with_y_up(tmp_path):
    write_shapes(Shapes(["b"], np.array(FLAT[1:])), "tps", tmp_path / "s.tps")
    assert (tmp_path / "s.tps").read_text() == "LM=2\n11.0 -21.0\nNA NA\nID=b\n"


def test_ids_that_differ_in_case_never_overwrite_each_other(tmp_path):
    with pytest.raises(InputError, match="share files"):
        write_shapes(Shapes(["a", "A"], np.array(FLAT)), "tem", tmp_path)


CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.tem": "2\n1 2\n\n3 x\n"}, r"a.tem, line 4: 'x' is not a number"),
        ({"a.tem": "1\n1 2\n3 4\n"}, r"a.tem, line 3"),
        ({"a.tem": "1000000000\n1 2\n"}, r"line 1: 1,000,000,000 points"),
        ({"a.tem": "1\n1 2", "b.tem": "2\n1 2\n3 4", "c.tem": "1\n1 2"}, r"^'b' \(.*b.tem\) has 2 points"),
        ({"s.tps": "LM=2\n1 2\nID=a\n"}, r"line 3: point 2 of 2"),
        ({"s.tps": "LM=1\n1 2\n3 4\n"}, r"line 3: expected"),
        ({"s.tps": "LM=1\n1 2\nID=a\nLM=1\n1 2\nID=a\n"}, r"'a' is in .*line 1 and again in .*line 4"),
        ({"s.tps": "LM=1\n1 2\nSCALE=2\nLM=1\n1 2\n"}, r"line 4\) has no SCALE"),
        ({"a.pts": "version: 1\nn_points: 1\n{\n1 2\n"}, r"line 4: the file ends"),
        ({"s.nts": "1 100000 600000 0 dim=3\n"}, r"line 1: .* coordinates"),
        ({"s.nts": "1 1 6 0\n1 2 3 4 5 6"}, r"DIM=2 or DIM=3"),
        ({"s.csv": "id,x1,y1,x2\na,1,2,3\n"}, r"x2 with no y"),
        ({"s.csv": "id,x1,y1\na,1,2\nb,1,two\n"}, r"row 3 holds 'two'"),
        ({"s.csv": "id,point,x,y\na,1,1,2\na,2,1,2\nb,2,1,2\n"}, r"'b' has no row for point 1"),
        ({"s.csv": "id,point,x,y\na,1,1,2\na,1,1,2\n"}, r"rows 2 and 3"),
        ({"a.csv": "1,5,5\n2,6,6\n3,7,9\n"}, r"may count the points"),
        ({"s.csv": "id,point,x,y\na,1,1,2\na,2,1,2\nb,_,1,2\n"}, r"no row for point _"),
        ({"a.csv": "0,1\n2.5,6\n"}, r"may number the columns"),
        ({"a.csv": "#DIV/0!,1,2\n2,6,3\n", "b.csv": "2,6,3"}, r"a.csv, line 1: '#DIV/0!'"),
        ({"s.csv": "id,x1,y1\na,1,2\nb,3,4\nTotal,4,6\n"}, r"row 4 is the total"),
        ({"s.csv": "id,x1,y1\na,1,2\nb,3,4\nA note\n"}, r"row 4 has no coordinates"),
        ({"a.csv": "1,5,5\n2,6\n"}, r"a.csv, line 2"),
        ({"a.obj": CORNERS + "f 1 2 3\n", "b.obj": CORNERS + "f 1 3 2\n"}, r"b.obj\) has other triangles"),
        ({"s.tps": "LM=0\nCURVES=1\nPOINTS=3\n1 2\n3 4\nID=a\n"}, r"line 6: point 3 of 3"),
        ({"s.tps": "LM=0\nCURVES=1\nPOINTS=2000000\n1 2\n"}, r"2,000,000 points"),
        ({"a.txt": STEREOMORPH.replace("\t\tchin\t60\t80\n", "")}, r"line 6: 1 points .* nrow=2"),
        ({"a.txt": STEREOMORPH.removesuffix("</shapes>\n")}, r"the file ends"),
        ({"a.json": '{"markups": [{"coordinateUnits": "px"}]}'}, r"is in 'px'"),
        ({"s.csv": "id,x1,y1,X1\na,1,2,3\n"}, r"both 'x1' and 'X1'"),
        ({"s.csv": "Id,RawCoord1,RawCoord3\na,1,2\n"}, r"no RawCoord2"),
        ({"s.csv": "name,x1,y1\n,-,-\na,1,2\nb,3,5\n"}, r"row 2 has no coordinates"),
        ({"s.csv": "name,age,x1,y1\na,20,1,2\n,21,3,5\nc,22,7,1\n"}, r"row 3 has no 'name'"),
        ({"a.jpg": ""}, r"holds no landmarks"),
    ],
)
def test_bad_input_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_shapes(folder_of(tmp_path, files))


def test_archive_is_measured_before_it_is_loaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "s.npz", "w") as archive, archive.open("points.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 3)}
        )
    with pytest.raises(InputError, match="past the limit"):
        read_shapes(tmp_path)


def archive_bytes():
    buffer = io.BytesIO()
    np.savez(buffer, points=np.eye(3)[None], ids=["a"], triangles=[[0, 1, 2]])
    return buffer.getvalue()


SEEDS = [(name, text.encode()) for name, text, _, _ in FILES] + [
    ("s.npz", archive_bytes()),
    ("s.xlsx", b"PK"),
]
NOISE = st.binary(max_size=30) | st.sampled_from(
    [b"", b"\n", b"0", b"-", b",", b'"', b"9" * 12, b"1e308", b"inf", b"nan", "²".encode(), b" 1 "]
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("name", "valid"), SEEDS, ids=[name for name, _ in SEEDS])
@given(data=st.data())
def test_any_bytes_give_shapes_or_an_input_error(tmp_path_factory, name, valid, data):
    start = data.draw(st.integers(0, len(valid)))
    end = start + data.draw(st.sampled_from([0, 1, 3, len(valid)]))
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(valid[:start] + data.draw(NOISE) + valid[end:])
    try:
        shapes = read_shapes(path)
    except InputError as error:
        assert name in str(error)
    else:
        assert len(set(shapes.ids)) == len(shapes.points)
        assert shapes.points.shape[2] in (2, 3)
        assert not np.isinf(shapes.points).any()


def test_import_is_light():
    code = "import sys, featurex.formats.shapes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "scipy", "cv2", "PIL", "openpyxl"} & set(loaded.split())
