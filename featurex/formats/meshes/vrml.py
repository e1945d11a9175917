"""Read VRML 1.0 and 2.0, and place every IndexedFaceSet of the scene by its transforms."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.meshes.mesh import (
    MAX_MEGABYTES,
    MAX_PARTS,
    Mesh,
    Texture,
    as_colours,
    damaged,
    merged,
    parse_numbers,
    transformed,
    triangulate,
)
from featurex.formats.meshes.textures import file_beside, read_image, with_textures

MAX_DEPTH = 100
_STRING = rb'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rb"(" + _STRING + rb")|#[^\r\n]*")
# A whole list of numbers is one token, which NumPy then parses.
_TOKEN = re.compile(_STRING + rb'|\[[-+.\deE,\s]*\]|[{}]|[^\s,{}\[\]"]+')
_VALUE = re.compile(rb'[-+.\d\["]|[A-Z_]+$')
_GZIP = b"\x1f\x8b"
# The nodes that describe a face set. VRML 2.0 nests them in it, and 1.0 puts them before it.
_PROPERTIES = {
    "Coordinate": "points",
    "Coordinate3": "points",
    "Color": "colours",
    "Material": "material",
    "MaterialBinding": "binding",
    "ImageTexture": "texture",
    "Texture2": "texture",
    "TextureCoordinate": "uv",
    "TextureCoordinate2": "uv",
}
_TRANSFORMS = ("Transform", "MatrixTransform", "Translation", "Rotation", "Scale")
_SCOPES = ("Separator", "TransformSeparator", "Shape", "IndexedFaceSet")


@dataclass
class _Node:
    kind: str = ""
    fields: dict[str, list[bytes]] = field(default_factory=dict)
    children: list["_Node"] = field(default_factory=list)

    def text(self, *names: str) -> bytes:
        """Return the values of the fields with these names. Each version of VRML uses one of the names."""
        return b" ".join(value for name in names for value in self.fields.get(name, ()))

    def numbers(self, *names: str, dtype: type = float) -> np.ndarray:
        text = self.text(*names).translate(bytes.maketrans(b"[],", b"   "))
        return parse_numbers(text, None, dtype)

    def rows(self, width: int, *names: str) -> np.ndarray:
        numbers = self.numbers(*names)
        if len(numbers) % width:
            raise damaged(f"the {names[0]} of a {self.kind} is not rows of {width} numbers")
        return numbers.reshape(-1, width)


def decode(data: bytes, path: Path, colours: bool) -> Mesh:
    data = _unzipped(data).removeprefix(b"\xef\xbb\xbf")
    if not data.startswith(b"#VRML"):
        raise damaged("it has no VRML header")
    scene = _parse(_TOKEN.findall(_COMMENT.sub(rb"\1", data)))
    return merged(
        transformed(_face_set(node, properties, path, colours), matrix)
        for node, properties, matrix in _face_sets(scene, is_version_1=data.startswith(b"#VRML V1"))
    )


def _unzipped(data: bytes) -> bytes:
    """Decompress the data if it is gzipped, which VRML allows under the same suffix."""
    if not data.startswith(_GZIP):
        return data
    stream = zlib.decompressobj(wbits=31)
    try:
        text = stream.decompress(data, MAX_MEGABYTES * 10**6)
    except zlib.error as error:
        raise damaged(str(error)) from error
    if not stream.eof:
        raise damaged(f"its compressed text ends early, or is over {MAX_MEGABYTES} MB")
    return text


def _parse(tokens: list[bytes]) -> _Node:
    """Build the tree of nodes. A node is a child of the node around it, whichever field holds it."""
    open_nodes, named = [_Node("Separator")], dict[bytes, _Node]()
    values: list[bytes] = []
    padded = [b"", b"", *tokens, b""]
    for before_last, last, token, following in zip(padded, padded[1:], padded[2:], padded[3:], strict=False):
        if following == b"{":
            if not token.replace(b"_", b"").isalnum():
                raise damaged(f"{token[:20].decode('latin-1')!r} is no kind of node")
            node = _Node(token.decode("latin-1"))
            open_nodes[-1].children.append(node)
            open_nodes.append(node)
            if before_last == b"DEF":
                named[last] = node
            if len(open_nodes) > MAX_DEPTH:
                raise InputError(f"the nodes are nested over {MAX_DEPTH} deep. Export the surface alone.")
        elif token == b"}":
            open_nodes.pop()
            if not open_nodes:
                raise damaged("it closes a node that was never opened")
        elif last == b"USE":
            if token not in named:
                raise damaged(f"it uses {token[:20].decode('latin-1')!r}, which it does not define")
            open_nodes[-1].children.append(named[token])
        elif token == b"PROTO":
            raise InputError("the file defines its own kinds of node (PROTO). Export it as OBJ or PLY.")
        elif token in (b"{", b"DEF", b"USE") or last == b"DEF":
            values = []
        elif _VALUE.match(token):
            values.append(token)
        else:
            values = open_nodes[-1].fields[token.decode("latin-1")] = []
    if len(open_nodes) > 1:
        raise damaged(f"it ends within a {open_nodes[-1].kind[:40]}")
    return open_nodes[0]


def _face_sets(scene: _Node, is_version_1: bool) -> list[tuple[_Node, dict[str, _Node], np.ndarray]]:
    """List each face set with the properties and the transform that apply to it."""
    found, visits = [], 0

    def visit(node: _Node, properties: dict[str, _Node], matrix: np.ndarray, depth: int) -> np.ndarray:
        """Collect the face sets under a node, and return the transform of the nodes that follow it."""
        nonlocal visits
        visits += 1
        if visits > 10 * MAX_PARTS or depth > MAX_DEPTH:
            raise InputError(
                f"the scene has over {10 * MAX_PARTS:,} nodes, or a loop of them. Export the surface alone."
            )
        if node.kind in ("Inline", "WWWInline"):
            raise InputError("part of the scene is in another file (Inline). Export it as one file.")
        if node.kind in _PROPERTIES:
            properties[_PROPERTIES[node.kind]] = node
        inner = matrix @ _matrix(node) if node.kind in _TRANSFORMS else matrix
        within = dict(properties) if node.kind in _SCOPES else properties
        for child in _shown(node):
            inner = visit(child, within, inner, depth + 1)
        if node.kind == "IndexedFaceSet" and node.text("coordIndex").strip(b"[] \t\r\n"):
            found.append((node, within, inner))
        # In VRML 2.0 a transform moves its children; in 1.0, all that follow it up to a separator's end.
        return inner if is_version_1 and node.kind not in _SCOPES else matrix

    visit(scene, {}, np.eye(4), 0)
    return found


def _shown(node: _Node) -> Iterator[_Node]:
    every = -3  # VRML 1.0's code
    if node.kind == "LOD":
        yield from node.children[:1]
    elif node.kind == "Shape":
        # Its texture may be written after its faces.
        yield from sorted(node.children, key=lambda child: child.kind != "Appearance")
    elif node.kind == "Switch":
        chosen = node.numbers("whichChoice", "whichChild", dtype=int).tolist()
        yield from (child for place, child in enumerate(node.children) if {place, every} & set(chosen))
    else:
        yield from node.children


def _matrix(node: _Node) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    def vector(*names: str, default: tuple[float, ...]) -> np.ndarray:
        values = node.numbers(*names)
        if len(values) not in (0, len(default)) or not (abs(values) < 1e30).all():
            raise damaged(f"the {names[0]} of a {node.kind} is not {len(default)} numbers")
        return values if len(values) else np.array(default, float)

    def turn(name: str) -> np.ndarray:
        *axis, angle = vector(name, default=(0, 0, 1, 0))
        return Rotation.from_rotvec(np.multiply(axis, angle / max(np.linalg.norm(axis), 1e-30))).as_matrix()

    if node.kind == "MatrixTransform":
        return vector("matrix", default=tuple(np.eye(4).ravel())).reshape(4, 4).T
    stretch, centre = turn("scaleOrientation"), vector("center", default=(0, 0, 0))
    matrix = np.eye(4)
    matrix[:3, :3] = (
        turn("rotation") @ (stretch * vector("scale", "scaleFactor", default=(1, 1, 1))) @ stretch.T
    )
    matrix[:3, 3] = vector("translation", default=(0, 0, 0)) + centre - matrix[:3, :3] @ centre
    return matrix


def _face_set(node: _Node, properties: dict[str, _Node], path: Path, colours: bool) -> Mesh:
    vertices = properties.get("points", _Node()).rows(3, "point")
    indices = node.numbers("coordIndex", dtype=int)
    # -1 ends each polygon, but the last needs none.
    sizes = np.diff(np.flatnonzero(np.r_[True, indices == -1, True])) - 1
    triangles = triangulate(indices[indices != -1], sizes[sizes > 0], len(vertices))
    mesh = Mesh(vertices, triangles)
    return _coloured(mesh, node, properties, path, sizes[sizes > 0]) if colours else mesh


def _coloured(mesh: Mesh, node: _Node, properties: dict[str, _Node], path: Path, sizes: np.ndarray) -> Mesh:
    """Colour a mesh from its texture, or else from its vertices. `sizes` counts each polygon's corners."""
    corners = node.numbers("coordIndex", dtype=int)
    corners = corners[corners != -1]

    def by_corner(rows: np.ndarray, *index_names: str) -> np.ndarray | None:
        own = node.numbers(*index_names, dtype=int)
        chosen = own[own != -1] if len(own) else corners
        if len(chosen) != len(corners) or chosen.min() < 0 or chosen.max() >= len(rows):
            return None
        return rows[chosen]

    texture, uv, palette, material, binding = (
        properties.get(name, _Node()) for name in ("texture", "uv", "colours", "material", "binding")
    )
    images = (file_beside(path, name) for name in re.findall(_STRING, texture.text("url", "filename")))
    if image := next(filter(None, images), None):
        places = by_corner(uv.rows(2, "point"), "texCoordIndex", "textureCoordIndex")
        if places is not None and (pixels := read_image(image)) is not None:
            places = places[triangulate(np.arange(len(corners)), sizes, len(corners))]
            return with_textures(mesh, [Texture(pixels, mesh.triangles, places)])
    if node.text("colorPerVertex") == b"FALSE":
        return mesh
    if binding.text("value").startswith(b"PER_VERTEX"):
        palette = material
    values = by_corner(palette.rows(3, "color", "diffuseColor"), "colorIndex", "materialIndex")
    if values is None:
        return mesh
    corner_of_vertex = np.zeros(len(mesh.vertices), int)
    corner_of_vertex[corners] = np.arange(len(corners))
    return Mesh(mesh.vertices, mesh.triangles, as_colours(values[corner_of_vertex]))
