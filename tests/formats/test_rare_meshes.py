"""Mesh files with the rarer parts of their formats, with damaged textures, or past a limit."""

import base64
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from featurex import InputError
from featurex.formats.meshes import read_mesh

CORNERS = np.eye(3)
POINTS = "Coordinate3 { point [ 1 0 0, 0 1 0, 0 0 1 ] }"
FACE = "IndexedFaceSet { coordIndex [ 0 1 2 -1 ] }"
OBJ = "mtllib a.mtl\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nusemtl skin\nf 1/1 2/1 3/1\n"


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text)
        return read_mesh(tmp_path / name, colours=True)

    return read


def vrml_1(*nodes):
    return f"#VRML V1.0 ascii\nSeparator {{ {' '.join(nodes)} }}"


def vrml_2(fields, appearance=""):
    face = f"coord {POINTS.replace('3', '')} coordIndex [ 0 1 2 -1 ] {fields}"
    return f"#VRML V2.0 utf8\nShape {{ {appearance} geometry IndexedFaceSet {{ {face} }} }}"


def gltf(modes=(4,), accessor=None, **more):
    data = base64.b64encode(np.float32(CORNERS).tobytes()).decode()
    header = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": mode} for mode in modes]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"} | (accessor or {})
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": f"data:application/octet-stream;base64,{data}"}],
    }
    return json.dumps(header | more)


def test_a_vrml_matrix_has_its_translation_in_the_last_row(read):
    matrix = "MatrixTransform { matrix 0 2 0 0  -2 0 0 0  0 0 2 0  10 20 30 1 }"
    assert_allclose(
        read("a.wrl", vrml_1(matrix, POINTS, FACE)).vertices, [[10, 22, 30], [8, 20, 30], [10, 20, 32]]
    )


def test_only_the_finest_level_of_detail_is_read(read):
    coarse = f"Separator {{ Translation {{ translation 5 0 0 }} {FACE} }}"
    assert_array_equal(
        read("a.wrl", vrml_1(POINTS, f"LOD {{ range [ 9 ] {FACE} {coarse} }}")).vertices, CORNERS
    )


def test_vrml_1_colours_vertices_by_their_materials(read):
    colours = "Material { diffuseColor [ 1 0 0, 0 1 0, 0 0 1 ] } MaterialBinding { value PER_VERTEX_INDEXED }"
    assert_array_equal(read("a.wrl", vrml_1(colours, POINTS, FACE)).colours, 255 * CORNERS)


def test_vrml_colours_of_faces_are_not_given_to_vertices(read):
    colours = "color Color { color [ 1 0 0, 0 1 0, 0 0 1 ] }"
    assert read("a.wrl", vrml_2(f"{colours} colorPerVertex FALSE")).colours is None


def test_a_damaged_vrml_texture_gives_way_to_the_vertex_colours(read, tmp_path):
    (tmp_path / "skin.png").write_text("cut off")
    fields = (
        "color Color { color [ 1 0 0, 0 1 0, 0 0 1 ] } texCoord TextureCoordinate { point [ 0 0, 1 0, 0 1 ] }"
    )
    mesh = read("a.wrl", vrml_2(fields, 'appearance Appearance { texture ImageTexture { url "skin.png" } }'))
    assert_array_equal(mesh.colours, 255 * CORNERS)


@pytest.mark.parametrize("image", ["damaged.png", "absent.png"])
def test_an_obj_without_its_texture_keeps_its_shape(read, tmp_path, image):
    (tmp_path / "damaged.png").write_text("cut off")
    Image.new("RGB", (1, 1)).save(tmp_path / "unused.png")
    (tmp_path / "a.mtl").write_text(f"newmtl hair\nmap_Kd unused.png\nnewmtl skin\nmap_Kd {image}\n")
    mesh = read("a.obj", OBJ)
    assert_array_equal(mesh.vertices, CORNERS)
    assert mesh.colours is None


@pytest.mark.parametrize(
    "text", [gltf(images=[{"uri": "absent.png"}]), gltf(modes=(0, 4))], ids=["image", "points"]
)
def test_a_gltf_with_a_lost_image_or_loose_points_keeps_its_surface(read, text):
    mesh = read("a.gltf", text)
    assert_array_equal(mesh.vertices[mesh.triangles], [CORNERS])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "v 0 0 0", "is not named as a mesh"),
        ("a.obj", "v 1_0 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n", "text in place of numbers"),
        ("a.wrl", "#VRML V2.0 utf8\nPROTO Head [ ] { }", "its own kinds of node"),
        ("a.wrl", vrml_1("Translation { translation 1 2 }"), "translation of a Translation is not 3 numbers"),
        ("a.gltf", gltf(nodes=[{}] * 10_001), "over 10,000 parts"),
        ("a.gltf", gltf(modes=(6,)), "triangle fans"),
        ("a.gltf", gltf(accessor={"normalized": True}), "quantised vertices"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_a_mesh_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("featurex.formats.meshes.MAX_MEGABYTES", 1)
    with pytest.raises(InputError, match=r"is over 1 MB. Save it with fewer triangles"):
        read("a.obj", " " * 1_000_001)


def test_a_ply_with_texture_coordinates_at_its_vertices(tmp_path):
    import trimesh

    image = Image.fromarray(np.uint8([[[9, 9, 9]], [[1, 2, 3]]]))
    image.save(tmp_path / "my skin.png")
    visual = trimesh.visual.TextureVisuals(uv=[[0, 0.9], [0, 0.1], [0, 0.1]], image=image)
    data = trimesh.Trimesh(np.eye(3), [[0, 1, 2]], visual=visual, process=False).export(file_type="ply")
    (tmp_path / "a.ply").write_bytes(data.replace(b"element", b"comment TextureFile my skin.png\nelement", 1))
    assert_array_equal(read_mesh(tmp_path / "a.ply", True).colours, [[9, 9, 9], [1, 2, 3], [1, 2, 3]])
    (tmp_path / "my skin.png").unlink()
    assert read_mesh(tmp_path / "a.ply", True).colours is None


def test_a_ply_with_texture_coordinates_at_its_corners_and_two_images(tmp_path):
    red, green, blue, white = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255] * 3
    Image.fromarray(np.uint8([[red, green], [blue, white]])).save(tmp_path / "a.png")
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / "b.png")
    header = ["ply", "format ascii 1.0", "comment TextureFile b.png", "comment TextureFile C:\\scans\\a.png"]
    header += ["element vertex 7", *(f"property float {axis}" for axis in "xyz"), "element face 2"]
    header += ["property list uchar int vertex_indices", "property list uchar float texcoord"]
    faces = ["4 0 1 2 3 8 .2 .2 .8 .2 .8 .8 .2 .8 1", "3 4 5 6 6 0 0 0 0 0 0 0"]
    lines = [*header, "property int texnumber", "end_header", *["0 0 0"] * 7, *faces, ""]
    (tmp_path / "a.ply").write_text("\r\n".join(lines), newline="")
    assert_array_equal(
        read_mesh(tmp_path / "a.ply", True).colours, [blue, white, green, red, *[[1, 2, 3]] * 3]
    )
