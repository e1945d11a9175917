"""Read and write Stanford PLY files, as text or binary."""

import re
import struct
from pathlib import Path

import numpy as np

from featurex.formats.meshes.mesh import (
    Mesh,
    Texture,
    as_colours,
    check_count,
    damaged,
    parse_numbers,
    triangulate,
    unstripped,
)
from featurex.formats.meshes.textures import file_beside, read_textures, with_textures

# fmt: off
_TYPES = {
    "char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I",
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I",
    "float": "f", "double": "d", "float32": "f", "float64": "d",
}
# fmt: on
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_RGB = ("red", "green", "blue")
_UV = (("texture_u", "texture_v"), ("s", "t"), ("u", "v"))
_TEXTURE_FILE = re.compile(rb"^comment[ \t]+TextureFile[ \t]+([^\r\n]+)", re.I | re.M)

# Each property's type, after the type of its length if it is a list.
Properties = dict[str, list[str]]


def decode(data: bytes, path: Path, colours: bool) -> Mesh:
    end = re.search(rb"end_header[ \t]*\r?\n", data)
    if not data.startswith(b"ply") or not end:
        raise damaged("it has no PLY header")
    is_text, elements = _header(data[: end.start()].decode("latin-1"))
    # Text is read as if it were a binary file of doubles.
    body = parse_numbers(data[end.end() :], data).tobytes() if is_text else data[end.end() :]
    found: dict[str, dict] = {}
    wanted = {name for name, count, _ in elements if count and name in ("vertex", "face", "tristrips")}
    offset = 0
    for name, count, properties in elements:
        if count and properties and not wanted <= found.keys():
            found[name], offset = _element(body, offset, count, properties)
    vertex = {name: values for name, (values, sizes) in found.get("vertex", {}).items() if sizes is None}
    if not set("xyz") <= vertex.keys():
        raise damaged("it has no vertices with x, y and z")
    corners, sizes = _index_lists(found.get("face", {}))
    if "tristrips" in found:
        indices, lengths = _index_lists(found["tristrips"])
        strips = unstripped(np.insert(indices.astype(float), np.cumsum(lengths), -1))
        corners, sizes = np.append(corners, strips), np.append(sizes, np.full(len(strips), 3))
    triangles = triangulate(corners, sizes, len(vertex["x"]))
    mesh = Mesh(np.column_stack([vertex[axis].astype(float) for axis in "xyz"]), triangles)
    images = [file_beside(path, name) for name in _TEXTURE_FILE.findall(data, 0, end.start()) if colours]
    if images and (textures := _textures(images, vertex, found.get("face", {}), triangles, sizes)):
        return with_textures(mesh, textures)
    channels = [vertex[key] for name in _RGB for key in (name, f"diffuse_{name}") if key in vertex]
    rgb = as_colours(np.column_stack(channels)) if colours and len(channels) == 3 else None
    return Mesh(mesh.vertices, triangles, rgb)


def encode(mesh: Mesh) -> bytes:
    vertices = np.ascontiguousarray(mesh.vertices, "<f8").view(np.uint8)
    faces = np.insert(np.ascontiguousarray(mesh.triangles, "<i4").view(np.uint8), 0, 3, axis=1)
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    header += [f"property double {axis}" for axis in "xyz"]
    if mesh.colours is not None:
        header += [f"property uchar {name}" for name in _RGB]
        vertices = np.hstack([vertices, mesh.colours.astype(np.uint8)])
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"]
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()


def _textures(
    images: list[Path | None], vertex: dict, face: dict, triangles: np.ndarray, sizes: np.ndarray
) -> list[Texture]:
    """Read the textures as MeshLab defines them, with coordinates for each corner of a face or for each vertex."""
    coordinates, lengths = face.get("texcoord", (None, None))
    if lengths is not None and np.array_equal(lengths, 2 * sizes):
        corner_count = int(sizes.sum())
        uv = coordinates.reshape(-1, 2)[triangulate(np.arange(corner_count), sizes, corner_count)]
    elif names := next((each for each in _UV if set(each) <= vertex.keys()), None):
        uv = np.column_stack([vertex[name] for name in names])[triangles]
    else:
        return []
    by_face = face.get("texnumber", [()])[0]
    numbers = np.repeat(by_face, sizes - 2) if len(by_face) == len(sizes) else np.zeros(len(triangles))
    return read_textures(images, numbers, triangles, uv.astype(np.float32))


def _index_lists(element: dict) -> tuple[np.ndarray, np.ndarray]:
    """Return the vertex numbers of all rows of an element in one array, and the length of each row."""
    for name, (values, sizes) in element.items():
        if name.startswith("vertex_ind") and sizes is not None:
            return values, sizes
    return np.empty(0, int), np.empty(0, int)


def _header(text: str) -> tuple[bool, list[tuple[str, int, Properties]]]:
    encoding = ""
    elements: list[tuple[str, int, Properties]] = []
    for number, line in enumerate(text.split("\n"), 1):
        match line.split():
            case ["format", encoding, _] if encoding in _BYTE_ORDERS:
                pass
            case ["element", name, count] if re.fullmatch("[0-9]{1,18}", count):
                check_count(int(count), {"vertex": "vertices", "face": "faces"}.get(name, name))
                elements.append((name, int(count), {}))
            case ["property", "list", _, _, name] | ["property", _, name] if encoding and elements:
                types = line.split()[1:-1][-2:]
                if not set(types) <= _TYPES.keys() or name in elements[-1][2]:
                    raise damaged(f"line {number} has an unknown type or a repeated name")
                codes = ("d" if encoding == "ascii" else _TYPES[kind] for kind in types)
                elements[-1][2][name] = [_BYTE_ORDERS[encoding] + code for code in codes]
            case ["format" | "element" | "property", *_]:
                raise damaged(f"line {number} is {line[:40]!r}")
    return encoding == "ascii", elements


def _element(body: bytes, offset: int, count: int, properties: Properties) -> tuple[dict, int]:
    """Read an element. Return each property's values (with lengths, for a list), and the offset of the next element."""
    first, end = _row_by_row(body, offset, 1, properties)
    width = end - offset
    if offset + count * width > len(body):
        return _row_by_row(body, offset, count, properties)

    def column(start: int, code: str, length: int = 1) -> np.ndarray:
        return np.ndarray((count, length), code, body, start, (width, struct.calcsize(code))).ravel()

    # Nearly always, every row is laid out as the first is.
    found, start = {}, offset
    for name, codes in properties.items():
        length, sizes = len(first[name][0]), None
        if len(codes) == 2:
            if (column(start, codes[0]) != length).any():
                return _row_by_row(body, offset, count, properties)
            sizes, start = np.full(count, length), start + struct.calcsize(codes[0])
        found[name] = column(start, codes[-1], length), sizes
        start += length * struct.calcsize(codes[-1])
    return found, offset + count * width


def _row_by_row(body: bytes, offset: int, count: int, properties: Properties) -> tuple[dict, int]:
    values = {name: bytearray() for name in properties}
    sizes: dict[str, list[int]] = {name: [] for name, codes in properties.items() if len(codes) == 2}
    try:
        for _ in range(count):
            for name, codes in properties.items():
                length = 1
                if name in sizes:
                    length = int(struct.unpack_from(codes[0], body, offset)[0])
                    sizes[name].append(length)
                    offset += struct.calcsize(codes[0])
                start, offset = offset, offset + length * struct.calcsize(codes[-1])
                if not start <= offset <= len(body):
                    raise ValueError
                values[name] += body[start:offset]
    except (struct.error, ValueError, OverflowError):
        raise damaged("it holds less than its header counts") from None
    found = {
        name: (np.frombuffer(values[name], codes[-1]), np.array(sizes[name]) if name in sizes else None)
        for name, codes in properties.items()
    }
    return found, offset
