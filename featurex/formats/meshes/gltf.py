"""Read glTF 2.0 (.gltf or .glb) with trimesh, and place every mesh of the scene by its transforms."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_bytes
from featurex.formats.meshes.gltf_colours import coloured, expose_colours
from featurex.formats.meshes.mesh import (
    MAX_MEGABYTES,
    MAX_PARTS,
    MAX_TRIANGLES,
    Mesh,
    damaged,
    merged,
    transformed,
    triangulate,
)
from featurex.formats.meshes.textures import file_beside

_BINARY, _JSON_START = b"glTF", 20
_CHUNK, _CHUNK_HEADER = "<binary chunk>", 8
_COMPRESSED = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_TRIANGLE_FAN = 6


def decode(data: bytes, path: Path, colours: bool) -> Mesh:
    import trimesh

    try:
        header, files = _unpacked(data) if data.startswith(_BINARY) else (json.loads(data), {})
        _check_readable(header)
        files |= _linked_files(header, path, colours)
        if colours:
            expose_colours(header)
        text = io.BytesIO(json.dumps(header).encode())
        scene = trimesh.load_scene(text, "gltf", resolver=files, skip_materials=not colours)
        return merged(_parts(scene, header if colours else None))
    except InputError:
        raise
    except Exception as error:  # trimesh lets through whatever a damaged file makes it raise.
        raise damaged(repr(error)[:100]) from error


def _unpacked(data: bytes) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Split a .glb file into its JSON header and its binary chunk, which the header then names as a file."""
    file_bytes, json_bytes = np.frombuffer(data, "<u4", 2, 8).tolist()
    if len(data) < file_bytes:
        raise damaged("it holds less than its header counts")
    header = json.loads(data[_JSON_START : _JSON_START + json_bytes])
    for buffer in header.get("buffers", ())[:1]:
        buffer.setdefault("uri", _CHUNK)
    return header, {_CHUNK: data[_JSON_START + json_bytes + _CHUNK_HEADER : file_bytes]}


def _check_readable(header: dict[str, Any]) -> None:
    """Refuse a file whose data trimesh would replace with zeros or leave out."""
    primitives = [primitive for mesh in header.get("meshes", ()) for primitive in mesh["primitives"]]
    accessors = header.get("accessors", [])
    if _COMPRESSED & set(header.get("extensionsRequired", ())):
        raise InputError("the mesh is compressed. Export it again without Draco or meshopt compression.")
    if sum(accessor["count"] for accessor in accessors) > 10 * MAX_TRIANGLES:
        raise InputError(f"the mesh is past the limit of {MAX_TRIANGLES:,} triangles. Simplify the mesh.")
    if len(header.get("nodes", ())) + len(primitives) > MAX_PARTS:
        raise InputError(f"the scene has over {MAX_PARTS:,} parts. Export the surface alone.")
    for primitive in primitives:
        positions = accessors[primitive["attributes"]["POSITION"]]
        is_plain = "bufferView" in positions and not ("sparse" in positions or positions.get("normalized"))
        if not is_plain or primitive.get("mode") == _TRIANGLE_FAN:
            raise InputError(
                "the mesh has sparse or quantised vertices, or triangle fans. Export it as OBJ or PLY."
            )


def _linked_files(header: dict[str, Any], path: Path, colours: bool) -> dict[str, bytes]:
    """Read the buffers and images that have files of their own. These must be in the scan's folder or below it."""
    found = {}
    for kind in ("buffers", "images") if colours else ("buffers",):
        for uri in (item.get("uri", "data:") for item in header.get(kind, ())):
            if uri.startswith("data:") or uri == _CHUNK:
                continue
            if file := file_beside(path, unquote(uri).encode()):
                found[uri] = read_bytes(file, MAX_MEGABYTES)
            elif kind == "buffers":
                raise InputError(
                    f"the vertices are in {uri[:80]}, which is not beside it. Copy that file too."
                )
    return found


def _parts(scene: Any, header: dict[str, Any] | None) -> Iterator[Mesh]:
    """Yield each part of the scene in its place. The parts get colours only if the `header` is given."""
    images: dict[int, np.ndarray] = {}
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        part = scene.geometry[name]
        if len(faces := getattr(part, "faces", ())):
            triangles = triangulate(np.ravel(faces), np.full(len(faces), 3), len(part.vertices))
            mesh = Mesh(np.array(part.vertices), triangles)
            yield transformed(coloured(mesh, part, header, images) if header else mesh, matrix)
