import base64
import gzip
import json
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from featurex.errors import InputError
from featurex.formats.meshes import Mesh, read_mesh, write_mesh
from featurex.formats.suffixes import MESH_SUFFIXES

VERTICES = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.5], [2, 2, 2]]
FACES = [[0, 1, 2, 3], [1, 4, 2]]
TRIANGLES = [[0, 1, 2], [0, 2, 3], [1, 4, 2]]
POINTS = "".join(f"v {x} {y} {z}\n" for x, y, z in VERTICES)


def ply(encoding, faces=FACES):
    header = (
        f"ply\nformat {encoding} 1.0\ncomment a scan\nelement vertex 5\nproperty float x\nproperty float y\n"
        "property float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\n"
        "property short flags\nend_header\n"
    )
    rows = [("3f3B", [*vertex, 10, 20, 30]) for vertex in VERTICES]
    rows += [(f"B{len(face)}ih", [len(face), *face, 7]) for face in faces]
    if encoding == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    order = ">" if "big" in encoding else "<"
    return header.encode() + b"".join(struct.pack(order + layout, *row) for layout, row in rows)


def text_stl():
    loops = ("".join(f"  vertex {' '.join(map(str, VERTICES[i]))}\n" for i in face) for face in TRIANGLES)
    facets = "".join(f"facet normal 0 0 1\n outer loop\n{loop} endloop\nendfacet\n" for loop in loops)
    return f"solid a\n{facets}endsolid a\n".encode()


def binary_stl():
    facets = (struct.pack("<12fH", 0, 0, 1, *np.ravel([VERTICES[i] for i in face]), 0) for face in TRIANGLES)
    return b"solid".ljust(80) + struct.pack("<I", 3) + b"".join(facets)


def gltf(binary=False, node=None, **extra):
    """The vertices are stored 1 too low in x, and their node moves them back."""
    arrays = [np.float32(VERTICES) - np.float32([1, 0, 0]), np.uint32(TRIANGLES)]
    body = b"".join(array.tobytes() for array in arrays)
    buffer = (
        {} if binary else {"uri": "data:application/octet-stream;base64," + base64.b64encode(body).decode()}
    )
    header = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [node or {"mesh": 0, "translation": [1, 0, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 5, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5125, "count": 9, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 60}, {"buffer": 0, "byteOffset": 60, "byteLength": 36}],
        "buffers": [{"byteLength": len(body), **buffer}],
    }
    text = json.dumps(header | extra).encode()
    if not binary:
        return text
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(body), b"BIN") + body
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


VRML = b"""#VRML V2.0 utf8
WorldInfo { title "a { scan # 1" }
DEF Head Transform { translation 1 0 0 scale 2 2 2 children [
  Shape { geometry IndexedFaceSet { solid FALSE
    coord DEF P Coordinate { point [ -.5 0 0, 0 0 0, # the nose
      0 .5 0, -.5 .5 .25, .5 1 1e0 ] }
    coordIndex [ 0, 1, 2, 3, -1, 1, 4, 2 ] } }
  Switch { whichChoice -1 choice Shape { geometry IndexedFaceSet { coord USE P coordIndex [0 1 4 -1] } } }
] }
"""
VRML_1 = b"""#VRML V1.0 ascii
Separator {
  Separator { Scale { scaleFactor 9 9 9 } }
  Translation { translation 0 0 1 }
  Coordinate3 { point [ 0 0 -1, 1 0 -1, 1 1 -1, 0 1 -.5, 2 2 1 ] }
  IndexedFaceSet { coordIndex [ 0, 1, 2, 3, -1, 1, 4, 2, -1 ] }
}
"""
FILES = {
    "wrapped.obj": f"# C:\\scans\\\n{POINTS}f 1 2 \\\r\n3 \\\n4\nf 2 5 3\n".encode(),
    "two.wrl": VRML,
    "one.vrml": VRML_1,
    "zipped.wrz": gzip.compress(VRML, mtime=0),
    "text.gltf": gltf(),
    "binary.glb": gltf(binary=True),
    "plain.obj": f"{POINTS}f 1 2 3 4\nf 2 5 3".encode(),
    "seams.OBJ": f"{POINTS}vt 0 0\nvt 1 1\nf 1/1 2/1 3/1 4/1\ng b\nf 2/2/1 5/2/1 3/2/1 # c\n".encode(),
    "windows.obj": f"\ufeff{POINTS}f 1//1 2//1 3//1 4//1 \n f\t2 5 3\n".replace("\n", "\r\n").encode(),
    "negative.obj": b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 .5\nf -4 -3 -2 -1\nv 2 2 2 1\nf -4 -1 3\n",
    "text.ply": ply("ascii"),
    "little.ply": ply("binary_little_endian"),
    "big.ply": ply("binary_big_endian", TRIANGLES),
    "text.stl": text_stl(),
    "binary.stl": binary_stl(),
}


@pytest.mark.parametrize("name", FILES)
def test_vertex_order_is_kept(tmp_path, name):
    path = tmp_path / f"Zoë 李 {name}"
    path.write_bytes(FILES[name])
    mesh = read_mesh(path)
    assert_array_equal(mesh.vertices, np.array(VERTICES), strict=True)
    assert_array_equal(mesh.triangles, np.array(TRIANGLES, np.int32), strict=True)
    assert mesh.colours is None
    colours = read_mesh(path, colours=True).colours
    assert_array_equal(colours, [[10, 20, 30]] * 5 if name.endswith("ply") else None)


def test_every_suffix_of_a_scan_is_read():
    assert {"." + name.split(".")[1].lower() for name in FILES} == set(MESH_SUFFIXES)


def test_ply_strips_and_16_bit_colours(tmp_path):
    header = (
        "ply\nformat binary_big_endian 1.0\nelement vertex 5\nproperty float x\nproperty float y\n"
        "property float z\nproperty ushort red\nproperty ushort green\nproperty ushort blue\n"
        "element tristrips 1\nproperty list int int vertex_indices\nend_header\n"
    )
    vertices = b"".join(struct.pack(">3f3H", *vertex, 65535, 128 * 257, 0) for vertex in VERTICES)
    strips = [1, 2, 0, 3, 3, -1, 1, 4, 2]
    (tmp_path / "a.ply").write_bytes(header.encode() + vertices + struct.pack(">10i", 9, *strips))
    mesh = read_mesh(tmp_path / "a.ply", colours=True)
    assert_array_equal(mesh.triangles, [[1, 2, 0], [0, 2, 3], [1, 4, 2]])
    assert_array_equal(mesh.colours, [[255, 128, 0]] * 5)


def test_vrml_parts_are_turned_joined_and_coloured(tmp_path):
    Image.fromarray(np.uint8([[[9, 9, 9]], [[1, 2, 3]]])).save(tmp_path / "skin.png")
    (tmp_path / "a.wrl").write_text("""#VRML V2.0 utf8
    Shape { geometry IndexedFaceSet { coord DEF P Coordinate { point [1 0 0, 0 1 0, 0 0 1] } coordIndex [0 1 2]
            texCoord TextureCoordinate { point [0 0, 0 1] } texCoordIndex [1 0 0] }
            appearance Appearance { texture ImageTexture { url "skin.png" } } }
    Transform { rotation 0 0 2 1.5707963267949 center 1 0 0 children Shape { geometry IndexedFaceSet {
            coord USE P coordIndex [0 1 2] color Color { color [1 0 0, 0 1 0, 0 0 1] } } } }""")
    mesh = read_mesh(tmp_path / "a.wrl", colours=True)
    np.testing.assert_allclose(mesh.vertices[3:], [[1, 0, 0], [0, -1, 0], [1, -1, 1]], atol=1e-12)
    assert_array_equal(mesh.triangles, [[0, 1, 2], [3, 4, 5]])
    assert_array_equal(mesh.colours, [[9, 9, 9], [1, 2, 3], [1, 2, 3], *(255 * np.eye(3))])


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
def test_gltf_textures(tmp_path, suffix):
    import trimesh

    image = Image.fromarray(np.uint8([[[9, 9, 9]], [[1, 2, 3]]]))
    visual = trimesh.visual.TextureVisuals(uv=[[0, 0.9], [0, 0.1], [0, 0.1]], image=image)
    trimesh.Trimesh(np.eye(3), [[0, 1, 2]], visual=visual, process=False).export(tmp_path / f"a{suffix}")
    assert_array_equal(read_mesh(tmp_path / f"a{suffix}", True).colours, [[9, 9, 9], [1, 2, 3], [1, 2, 3]])


@pytest.mark.parametrize("suffix", [".obj", ".ply", ".stl"])
def test_round_trip(tmp_path, suffix):
    random = np.random.default_rng(0)
    mesh = Mesh(random.normal(size=(5, 3)), np.array(TRIANGLES), random.integers(0, 256, (5, 3), np.uint8))
    write_mesh(tmp_path / f"a{suffix}", mesh)
    back = read_mesh(tmp_path / f"a{suffix}", colours=True)
    assert_array_equal(back.vertices, mesh.vertices.astype(np.float32 if suffix == ".stl" else float))
    assert_array_equal(back.triangles, mesh.triangles)
    assert_array_equal(back.colours, None if suffix == ".stl" else mesh.colours)


def test_colours_come_from_each_materials_texture(tmp_path):
    red, green, blue, white, grey = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255] * 3, [128] * 3
    Image.fromarray(np.uint8([[red, green], [blue, white]])).save(tmp_path / "a b.png")
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / "c.png")
    (tmp_path / "m.mtl").write_text("newmtl c\nmap_Kd -s 1 1 1 c.png\nnewmtl a\nmap_Kd D:\\scans\\a b.png\n")
    faces = "usemtl a\nf 1/1 2/2 3/3\nusemtl c\nf 4/1 5/1 6/1\n"
    (tmp_path / "a.obj").write_text("mtllib m.mtl\n" + "v 0 0 0\n" * 7 + "vt 0 0\nvt 1 1\nvt .2 .8\n" + faces)
    colours = read_mesh(tmp_path / "a.obj", colours=True).colours
    assert_array_equal(colours, [blue, green, red, *[[1, 2, 3]] * 3, grey])


@pytest.mark.parametrize(
    ("name", "vertices", "triangles"),
    [
        ("meshmonk/Template.obj", 7160, 14050),
        ("rvcg_humface/humface.obj", 10381, 20000),
        ("menpo3d_james/james.obj", 6393, 12228),
    ],
)
def test_real_scans(shared, tmp_path, name, vertices, triangles):
    path = shared(f"data/{name}")
    mesh = read_mesh(path, colours=True)
    assert (len(mesh.vertices), len(mesh.triangles)) == (vertices, triangles)
    assert (mesh.colours is not None) == ("james" in name)
    (tmp_path / "cut.obj").write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(InputError, match="cut off"):
        read_mesh(tmp_path / "cut.obj")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", b"", "is empty"),
        ("a.obj", POINTS.encode(), "point cloud"),
        ("a.ply", ply("ascii", []), "point cloud"),
        ("a.obj", FILES["plain.obj"].replace(b"0.5", b"nan"), "NaN"),
        ("a.obj", FILES["plain.obj"].replace(b"0.5", b"x"), "line 4 has 'x'"),
        ("a.obj", FILES["plain.obj"].replace(b"0.5", b""), "line 4 has fewer"),
        ("a.obj", FILES["plain.obj"] + b"0", "not among its 5"),
        ("a.obj", FILES["plain.obj"][:-2], "cut off"),
        ("a.ply", FILES["text.ply"][:-4], "cut off"),
        ("a.ply", FILES["big.ply"][:-1], "cut off"),
        ("a.ply", FILES["big.ply"].replace(b"vertex 5", b"vertex 1000000000"), "past the limit"),
        ("a.stl", FILES["binary.stl"][:-9], "cut off"),
        ("a.stl", FILES["text.stl"][:-20], "cut off"),
        ("a.wrl", VRML[:-4], "cut off"),
        ("a.wrl", VRML.replace(b"1, 4, 2", b"1, 5, 2"), "not among its 5"),
        ("a.wrl", VRML + b'Inline { url "b.wrl" }', "another file"),
        ("a.wrl", VRML + b"DEF A Group { children USE A }", "a loop"),
        ("a.wrl", VRML + b"Group {" * 200, "over 100 deep"),
        ("a.wrl", FILES["zipped.wrz"][:-9], "cut off"),
        ("a.glb", FILES["binary.glb"][:-4], "cut off"),
        ("a.gltf", gltf(extensionsRequired=["KHR_draco_mesh_compression"]), "compressed"),
        ("a.gltf", gltf(buffers=[{"uri": "../a.bin", "byteLength": 96}]), "not beside it"),
        ("a.gltf", gltf().replace(b'"count": 5', b'"count": 5000000000'), "past the limit"),
        ("a.gltf", gltf(node={"name": "empty"}), "no triangles"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_bad_files_give_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_mesh(tmp_path / name)


NOISE = st.binary(max_size=30) | st.sampled_from(
    [b"", b"\n", b"0", b"-", b"/", b" ", b"9" * 6, b"9" * 30, b"1e308", b"nan", b"\xff" * 4, b"\nf "]
)


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=100)
@given(data=st.data())
def test_any_bytes_give_a_mesh_or_an_input_error(tmp_path_factory, name, data):
    valid = FILES[name]
    start = data.draw(st.integers(0, len(valid)))
    end = start + data.draw(st.sampled_from([0, 1, 4, len(valid)]))
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(valid[:start] + data.draw(NOISE) + valid[end:])
    try:
        mesh = read_mesh(path, colours=True)
    except InputError as error:
        assert name in str(error)
    else:
        assert np.isfinite(mesh.vertices[mesh.triangles]).all()
        assert mesh.triangles.min() >= 0


def painted(tmp_path, attributes, texture=None, **extra):
    """Reads one glTF triangle's colours. In its 4 × 4 texture, red is the column and green is the row."""
    arrays = {"POSITION": np.eye(3, dtype="f4"), **attributes}
    codes = {"float32": 5126, "uint8": 5121, "uint16": 5123}
    accessors = [
        {"bufferView": number, "componentType": codes[each.dtype.name], "count": 3}
        | {"type": f"VEC{each.shape[1]}", "normalized": each.dtype.kind == "u"}
        for number, each in enumerate(arrays.values())
    ]
    for name, each in arrays.items():
        each.tofile(tmp_path / name)
    primitive = {"attributes": {name: number for number, name in enumerate(arrays)}}
    if texture is not None:
        Image.fromarray(np.uint8([[[x, y, 0] for x in range(4)] for y in range(4)])).save(tmp_path / "a.png")
        primitive["material"] = 0
        extra = {
            "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, **texture}}}],
            "images": [{"uri": "a.png"}],
            "textures": [{"source": 0}],
        } | extra
    (tmp_path / "a.gltf").write_bytes(
        gltf(
            meshes=[{"primitives": [primitive]}],
            accessors=accessors,
            bufferViews=[{"buffer": n, "byteLength": each.nbytes} for n, each in enumerate(arrays.values())],
            buffers=[{"uri": name, "byteLength": each.nbytes} for name, each in arrays.items()],
            **extra,
        )
    )
    return read_mesh(tmp_path / "a.gltf", colours=True).colours.tolist()


LINEAR = np.array([[0.57758, 0.30499, 0.18782, 1], [0.00304, 0, 1, 1], [0.21586] * 4])


@pytest.mark.parametrize("values", [LINEAR[:, :3].astype("f4"), np.rint(LINEAR * 65535).astype("u2")])
def test_gltf_vertex_colours_are_linear(tmp_path, values):
    assert painted(tmp_path, {"COLOR_0": values}) == [[200, 150, 120], [10, 0, 255], [128] * 3]


UV = np.float32([[0.1, 0.1], [0.9, 0.1], [0.1, 0.9]])


@pytest.mark.parametrize(
    ("transform", "wrap", "pixels"),
    [
        ({}, 10497, [[0, 0], [3, 0], [0, 3]]),
        ({"offset": [0.5, 0]}, 10497, [[2, 0], [1, 0], [2, 3]]),
        ({"offset": [0.5, 0]}, 33071, [[2, 0], [3, 0], [2, 3]]),
        ({"offset": [0.5, 0]}, 33648, [[2, 0], [2, 0], [2, 3]]),
        # The specification's example, which shows the lower left quarter of the image.
        ({"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5]}, 10497, [[0, 3], [0, 2], [1, 3]]),
        ({"texCoord": 1}, 10497, [[3, 3], [0, 3], [3, 0]]),
    ],
)
def test_gltf_texture_transforms(tmp_path, transform, wrap, pixels):
    colours = painted(
        tmp_path,
        {"TEXCOORD_0": UV, "TEXCOORD_1": ((1 - UV) * 65535).astype("u2")},
        {"extensions": {"KHR_texture_transform": transform}},
        textures=[{"source": 0, "sampler": 0}],
        samplers=[{"wrapS": wrap}],
    )
    assert [colour[:2] for colour in colours] == pixels


def test_an_empty_vrml_2_transform_moves_nothing(tmp_path):
    (tmp_path / "a.wrl").write_bytes(VRML.replace(b"DEF Head", b"Transform { scale 9 9 9 } DEF Head"))
    assert_array_equal(read_mesh(tmp_path / "a.wrl").vertices, VERTICES)


def test_an_objs_texture_comes_before_the_colours_of_its_vertices(tmp_path):
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / "skin.png")
    (tmp_path / "m.mtl").write_text("newmtl skin\nmap_Kd skin.png\n")
    (tmp_path / "a.obj").write_text("mtllib m.mtl\n" + "v 0 0 0 .8 .8 .8\n" * 3 + "vt 0 0\nf 1/1 2/1 3/1\n")
    assert_array_equal(read_mesh(tmp_path / "a.obj", colours=True).colours, [[1, 2, 3]] * 3)
    (tmp_path / "skin.png").unlink()
    assert_array_equal(read_mesh(tmp_path / "a.obj", colours=True).colours, [[204] * 3] * 3)
