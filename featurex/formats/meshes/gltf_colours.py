"""Colour the parts of a glTF scene as the specification says.

trimesh rounds linear colours to 8 bits, reads only the first texture coordinates and ignores their transform.
It passes custom attributes on unchanged, so the colours and the coordinates are renamed as such.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from featurex.formats.meshes.mesh import Mesh, Texture
from featurex.formats.meshes.textures import with_textures

Json = dict[str, Any]
_COLOUR, _UV, _NORMALISED_UV = "_LINEAR_COLOUR", "_UV", "_NORMALISED_UV"
_CLAMP_TO_EDGE, _MIRRORED_REPEAT = 33071, 33648


def expose_colours(header: Json) -> None:
    """Change the header so that trimesh returns each part's raw colours, texture coordinates and material."""
    materials = header.get("materials", [])
    for number, material in enumerate(materials):
        material["name"] = str(number)
    for primitive in (each for mesh in header.get("meshes", ()) for each in mesh["primitives"]):
        attributes = primitive["attributes"]
        if "COLOR_0" in attributes:
            attributes[_COLOUR] = attributes.pop("COLOR_0")
        texture = _base_texture(materials[primitive["material"]]) if "material" in primitive else {}
        chosen = _transform(texture).get("texCoord", texture.get("texCoord", 0))
        if (accessor := attributes.get(f"TEXCOORD_{chosen}")) is not None:
            attributes[_NORMALISED_UV if header["accessors"][accessor].get("normalized") else _UV] = accessor
        attributes.pop("TEXCOORD_0", None)


def coloured(mesh: Mesh, part: Any, header: Json, images: dict[int, np.ndarray]) -> Mesh:
    """Colour a mesh from its texture, or else from its vertices. `images` caches the decoded textures."""
    from featurex.formats.colour_spaces import srgb_levels

    attributes, material = part.vertex_attributes, getattr(part.visual, "material", None)
    image = getattr(material, "baseColorTexture", None)
    uv = _fractions(attributes[_NORMALISED_UV]) if _NORMALISED_UV in attributes else attributes.get(_UV)
    if material is not None and image is not None and uv is not None:
        if id(image) not in images:
            images[id(image)] = np.asarray(image.convert("RGB"))
        uv = _on_image(uv, _base_texture(header["materials"][int(material.name)]), header)
        return with_textures(mesh, [Texture(images[id(image)], mesh.triangles, uv[mesh.triangles])])
    if _COLOUR not in attributes:
        return mesh
    linear = np.nan_to_num(_fractions(attributes[_COLOUR])[:, :3]).clip(0, 1)
    return replace(mesh, colours=srgb_levels(linear.reshape(mesh.vertices.shape)))


def _base_texture(material: Json) -> Json:
    # Older scanners write their texture in an extension, from which trimesh takes the image too.
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    return older.get("diffuseTexture") or material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})


def _transform(texture: Json) -> Json:
    return texture.get("extensions", {}).get("KHR_texture_transform", {})


def _fractions(values: np.ndarray) -> np.ndarray:
    """Scale normalised integers so that the largest value of their type is 1."""
    return values if values.dtype.kind == "f" else values / np.iinfo(values.dtype).max


def _on_image(uv: np.ndarray, texture: Json, header: Json) -> np.ndarray:
    """Scale, rotate, shift and wrap texture coordinates, and move their origin to the bottom left."""
    transform = _transform(texture)
    cos, sin = np.cos(angle := transform.get("rotation", 0)), np.sin(angle)
    # The rotation is anticlockwise on an image whose v points down.
    uv = (uv * transform.get("scale", (1, 1))) @ [[cos, -sin], [sin, cos]] + transform.get("offset", (0, 0))
    number = header["textures"][texture["index"]].get("sampler") if texture else None
    sampler = {} if number is None else header["samplers"][number]
    for axis, name in enumerate(("wrapS", "wrapT")):
        if sampler.get(name) == _CLAMP_TO_EDGE:
            uv[:, axis] = uv[:, axis].clip(0, 1)
        elif sampler.get(name) == _MIRRORED_REPEAT:
            uv[:, axis] = 1 - abs(uv[:, axis] % 2 - 1)
    return np.column_stack([uv[:, 0], 1 - uv[:, 1]]).astype(np.float32)
