"""The named points of scans against known landmarks, and what they do for the dense fit.

    python benchmarks/scan_points.py DATA [simulated real moved joining]

DATA holds the folders ict_facekit, meshmonk, rvcg_humface and menpo3d_james.
"""

import json
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from simulated_scans import ScanModel, any_pose

from featurex import Study
from featurex.formats.meshes import Mesh, read_mesh
from featurex.parallel import opencv_on_one_thread
from featurex.scans.anatomy import anatomy
from featurex.scans.atlas import Atlas
from featurex.scans.cloud import Cloud
from featurex.scans.registration import register
from featurex.scans.scan import Scan, head_of
from featurex.scans.steering import Steering

# Each point's place among the 68 of the ICT model.
_AMONG_68 = {
    "right_eye_outer": 36,
    "right_eye_inner": 39,
    "left_eye_inner": 42,
    "left_eye_outer": 45,
    "nose_tip": 30,
    "right_mouth_corner": 48,
    "left_mouth_corner": 54,
    "upper_lip_top": 51,
    "lower_lip_bottom": 57,
}
_SEVEN = list(_AMONG_68)[:7]
_ENDS = {part: (f"right_{part}", f"left_{part}") for part in ("eye_outer", "eye_inner", "mouth_corner")}
_ENDS["lips"] = ("upper_lip_top", "lower_lip_bottom")
# The first seed gives the faces of registration.py, so that its figures for MeshMonk stand beside these.
_FACES, _SEEDS = 20, (2029, 777)
_CASES = {"clean": {}, "damaged": {"damaged": True}, "with ears and neck": {"head": True}}
Points = dict[str, np.ndarray]


def spans(points: Points) -> pd.Series:
    return pd.Series(
        {
            name: np.linalg.norm(points[a] - points[b])
            for name, (a, b) in _ENDS.items()
            if {a, b} <= points.keys()
        }
    )


def mean_miss(found: Points, known: Points) -> float:
    return np.mean([np.linalg.norm(found[name] - point) for name, point in known.items() if name in found])


def simulated(data: Path) -> None:
    """Print the slopes of measured on true distances, and the fit's error and time with and without the points."""
    model = ScanModel(data / "ict_facekit/ict_face.npz")
    atlas = Atlas.of(model.atlas)
    register(Scan.of(model.atlas), atlas)  # What is done once for an atlas is not timed.
    for seed, (case, options) in product(_SEEDS, _CASES.items()):
        measured, true, rows = [], [], []
        for number in range(_FACES):
            rng = np.random.default_rng([seed, number])
            face = model.face(rng.normal(size=len(model.modes)))
            mesh, (rotation, shift) = model.scan(face, rng, **options), any_pose(rng)
            face, times = face @ rotation + shift, [time.process_time()]
            scan = Scan.of(Mesh(mesh.vertices @ rotation + shift, mesh.triangles))
            cloud = Cloud.of(scan.near(atlas.vertices))
            times.append(time.process_time())
            plain = atlas.fitter.fit(cloud)
            times.append(time.process_time())
            named = anatomy(head_of(scan.mesh))
            steered = atlas.fitter.fit(cloud, Steering.of(atlas.anchors, named.clear, corrected=()))
            shared, alone, with_points = np.diff([*times, time.process_time()])
            points = {
                name: scan.in_millimetres(at)
                for name, at in (atlas.anchors.on(steered) | named.shown).items()
            }
            known = {name: face[model.landmarks[at]] for name, at in _AMONG_68.items()}
            measured.append(spans(points))
            true.append(spans(known))
            errors = (
                np.linalg.norm(scan.in_millimetres(f) - face[: len(f)], axis=1).mean()
                for f in (plain, steered)
            )
            rows.append((*errors, shared + alone, shared + with_points, mean_miss(points, known)))
        x, y = pd.DataFrame(true), pd.DataFrame(measured)
        slopes = {name: np.polyfit(x[name], y[name], 1)[0] for name in x}
        table = pd.DataFrame({"slope": slopes, "bias": (y - x).mean(), "sd": (y - x).std()})
        print(f"{case}, seed {seed}\n{table.round(2)}")
        titles = ["error unsteered", "error steered", "seconds unsteered", "seconds steered", "points' miss"]
        print(pd.DataFrame(rows, columns=titles).mean().round(3).to_dict(), flush=True)


def real_scans(data: Path) -> dict[str, tuple[Mesh, Points]]:
    """Read the real scans, each with the points that come with it."""
    james = read_mesh(data / "menpo3d_james/james.obj", colours=True)
    marks = json.loads((data / "menpo3d_james/james.ljson").read_text())["groups"]["LJSON"]["landmarks"]
    seven = dict(zip(_SEVEN, np.array(marks["points"])[[17, 20, 23, 26, 37, 48, 54]], strict=True))
    humface = np.loadtxt(data / "rvcg_humface/humface_landmarks.csv", delimiter=",", skiprows=1)
    five = np.loadtxt(data / "meshmonk/DemoFaceLandmarks.csv", delimiter=",")
    return {
        "james": (james, seven),
        "james, no texture": (Mesh(james.vertices, james.triangles), seven),
        "humface": (read_mesh(data / "rvcg_humface/humface.obj"), dict(zip(_SEVEN, humface, strict=True))),
        "demo face": (
            read_mesh(data / "meshmonk/DemoFace_10K.obj"),
            dict(zip([name for name in _SEVEN if "outer" not in name], five, strict=True)),
        ),
    }


def placed(mesh: Mesh) -> Points:
    scan = Scan.of(mesh)
    return {name: scan.in_millimetres(place) for name, place in anatomy(head_of(scan.mesh)).shown.items()}


def real(data: Path) -> None:
    """Print how far the points lie from the known ones, and by how much each width is too long."""
    for name, (mesh, known) in real_scans(data).items():
        found = placed(mesh)
        excess = (spans(found) - spans(known)).dropna().round(1).to_dict()
        print(f"{name}: {mean_miss(found, known):.1f} mm off; widths {excess}", flush=True)


def moved(data: Path) -> None:
    """Move each pair of corners 8 mm apart or together, with the skin around them. Print the shares that are seen."""
    scans, atlas = real_scans(data), Atlas.of(read_mesh(data / "meshmonk/Template.obj"))

    def measure(mesh: Mesh) -> pd.DataFrame:
        found = register(Scan.of(mesh), atlas)
        return pd.DataFrame({"points": spans(found.points), "fit": spans(atlas.anchors.on(found.symmetric))})

    for name in ("james", "humface"):
        (mesh, known), shares = scans[name], {}
        before = measure(mesh)
        for part, (right, left) in list(_ENDS.items())[:3]:
            across = (known[left] - known[right]) / np.linalg.norm(known[left] - known[right])
            near = [
                np.exp(-((mesh.vertices - known[end]) ** 2).sum(axis=1) / (2 * 8**2)) for end in (right, left)
            ]
            for change in (8, -8):
                vertices = mesh.vertices + np.outer(near[1] - near[0], across) * change / 2
                shares[part, change] = (measure(replace(mesh, vertices=vertices)) - before).loc[part] / change
        print(f"{name}\n{pd.DataFrame(shares).round(2)}", flush=True)


def joining(data: Path) -> None:
    """Print how much one scan's distances change as two others join its study and the atlas is built again."""
    with tempfile.TemporaryDirectory() as folder:
        scans = shutil.copytree(data / "menpo3d_james", Path(folder, "scans"))
        study = Study(Path(folder, "study"), jobs=1, progress=False)
        study.register(scans)
        alone = study.measure().measures.set_index("id").loc["james"].filter(regex="width|height|length")
        for path in ("meshmonk/DemoFace_10K.obj", "rvcg_humface/humface.obj"):
            shutil.copy(data / path, scans)
        study.register(scans, rebuild_atlas=True)
        among = study.measure().measures.set_index("id").loc["james"]
    print(f"The largest change is {(among[alone.index] - alone).abs().max():.3f} mm.")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (simulated, real, moved, joining)}
    with opencv_on_one_thread():
        for name in sys.argv[2:] or checks:
            checks[name](Path(sys.argv[1]))
