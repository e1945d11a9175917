"""glTF 2.0, as .gltf or .glb, read by trimesh: every mesh in the scene, where its transforms put it."""

import io
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_bytes
from featurex.formats.meshes.mesh import (
    MAX_MEGABYTES,
    MAX_PARTS,
    MAX_TRIANGLES,
    Mesh,
    Texture,
    as_colours,
    damaged,
    merged,
    transformed,
    triangulate,
)
from featurex.formats.meshes.textures import file_beside, with_textures

_BINARY, _JSON_START = b"glTF", 20
_COMPRESSED = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_TRIANGLE_FAN = 6


def decode(data: bytes, path: Path, colours: bool) -> Mesh:
    import trimesh

    is_binary = data.startswith(_BINARY)
    try:
        header = _header(data) if is_binary else json.loads(data)
        _check_readable(header)
        scene = trimesh.load_scene(
            io.BytesIO(data),
            "glb" if is_binary else "gltf",
            resolver=_linked_files(header, path, colours),
            skip_materials=not colours,
        )
        return merged(_parts(scene, colours))
    except InputError:
        raise
    except Exception as error:  # trimesh lets through whatever a damaged file makes it raise.
        raise damaged(repr(error)[:100]) from error


def _header(data: bytes) -> dict[str, Any]:
    file_bytes, json_bytes = np.frombuffer(data, "<u4", 2, 8).tolist()
    if len(data) < file_bytes:
        raise damaged("it holds less than its header counts")
    return json.loads(data[_JSON_START : _JSON_START + json_bytes])


def _check_readable(header: dict[str, Any]) -> None:
    """Refuses what trimesh would fill with zeros or leave out."""
    primitives = [primitive for mesh in header.get("meshes", ()) for primitive in mesh["primitives"]]
    accessors = header.get("accessors", [])
    if _COMPRESSED & set(header.get("extensionsRequired", ())):
        raise InputError("its mesh is compressed. Export it again without Draco or meshopt compression.")
    if sum(accessor["count"] for accessor in accessors) > 10 * MAX_TRIANGLES:
        raise InputError(f"it is past the limit of {MAX_TRIANGLES:,} triangles. Save it with fewer.")
    if len(header.get("nodes", ())) + len(primitives) > MAX_PARTS:
        raise InputError(f"it has over {MAX_PARTS:,} parts. Export the surface alone.")
    for primitive in primitives:
        positions = accessors[primitive["attributes"]["POSITION"]]
        is_plain = "bufferView" in positions and not ("sparse" in positions or positions.get("normalized"))
        if not is_plain or primitive.get("mode") == _TRIANGLE_FAN:
            raise InputError(
                "it has sparse or quantised vertices, or triangle fans. Export it as OBJ or PLY."
            )


def _linked_files(header: dict[str, Any], path: Path, colours: bool) -> dict[str, bytes]:
    """The buffers and images in files of their own, which must lie in the scan's folder or below."""
    found = {}
    for kind in ("buffers", "images") if colours else ("buffers",):
        for uri in (item.get("uri", "data:") for item in header.get(kind, ())):
            if uri.startswith("data:"):
                continue
            if file := file_beside(path, unquote(uri).encode()):
                found[uri] = read_bytes(file, MAX_MEGABYTES)
            elif kind == "buffers":
                raise InputError(f"its vertices are in {uri[:80]}, which is not beside it. Copy that too.")
    return found


def _parts(scene: Any, colours: bool) -> Iterator[Mesh]:
    images: dict[int, np.ndarray] = {}
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        part = scene.geometry[name]
        if len(faces := getattr(part, "faces", ())):
            triangles = triangulate(np.ravel(faces), np.full(len(faces), 3), len(part.vertices))
            mesh = Mesh(np.array(part.vertices), triangles)
            yield transformed(_coloured(mesh, part.visual, images) if colours else mesh, matrix)


def _coloured(mesh: Mesh, visual: Any, images: dict[int, np.ndarray]) -> Mesh:
    """Colour a part from its texture, or else from its vertices. `images` holds those that are decoded already."""
    if visual.kind == "vertex":
        return replace(mesh, colours=np.array(visual.vertex_colors[:, :3]))
    if visual.kind != "texture":
        return mesh
    image = getattr(visual.material, "baseColorTexture", None)
    if image is not None and visual.uv is not None:
        if id(image) not in images:
            images[id(image)] = np.asarray(image.convert("RGB"))
        uv = np.asarray(visual.uv, np.float32)[mesh.triangles]
        return with_textures(mesh, [Texture(images[id(image)], mesh.triangles, uv)])
    values = visual.vertex_attributes.get("color")
    return mesh if values is None else replace(mesh, colours=as_colours(values[:, :3]))
