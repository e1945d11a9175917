"""The picture by which a scan and its fit are checked: the scan from the front and in profile, and then the fit."""

from collections.abc import Mapping

import numpy as np

from featurex.formats.meshes import Mesh
from featurex.scans.painting import has_texture, painted
from featurex.scans.render import Camera, render, turn

# At 3 pixels a millimetre, an eyelid can be judged.
_PANEL = (480, 630)
_FRONT = Camera(np.eye(3), np.array([0.0, -30.0, 0.0]), 3.0, _PANEL)
_PROFILE = Camera(turn(-90), np.array([0.0, -30.0, -28.0]), 3.0, _PANEL)
_TURNED = Camera(turn(30), np.array([0.0, -30.0, -10.0]), 3.0, _PANEL)


def view_of(scan: Mesh, camera: Camera) -> np.ndarray:
    """Draw a scan. A texture has shadows of its own, so it gets less shading."""
    return painted(scan, camera, 0.4 if has_texture(scan) else 1.0)


def portrait(scan: Mesh, fit: Mesh) -> np.ndarray:
    """Draw a scan and its tinted fit, which are both in the standard frame."""
    fitted = render(fit.vertices, fit.triangles, _TURNED, fit.colours, oversample=1)
    return np.hstack([view_of(scan, _FRONT), view_of(scan, _PROFILE), fitted])


def marks(places: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the (n, 2) pixels of a portrait at which named points are seen."""
    front = [place for name, place in places.items() if "tragion" not in name]
    side = [place for name, place in places.items() if not name.startswith("right_")]
    pixels = _FRONT.project(np.array(front)), _PROFILE.project(np.array(side)) + np.array([_PANEL[0], 0, 0])
    return np.vstack(pixels)[:, :2] + 0.5
