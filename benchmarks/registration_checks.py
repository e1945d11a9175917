"""Registration in every orientation, on a huge scan, and as the first step of an analysis.

    python benchmarks/registration_checks.py DATA [orientations memory dimorphism]

DATA holds the folders ict_facekit and rvcg_humface.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from simulated_scans import ScanModel, any_pose, subdivided

from featurex import Study
from featurex.formats.lengths import UNITS
from featurex.formats.meshes import Mesh, read_mesh, write_mesh
from featurex.inputs.scans.atlas import StoredAtlas, load_atlas
from featurex.scans.pose import Pose
from featurex.scans.registration import register
from featurex.scans.scan import Scan
from featurex.shape import gpa
from featurex.store.index import Index


def study_at(path: Path) -> Study:
    return Study(path, jobs=1, progress=False)


def orientations(data: Path, work: Path) -> None:
    mesh, turns = read_mesh(data / "rvcg_humface/humface.obj"), Rotation.create_group("O").as_matrix().round()
    cases = {f"{number:02}": (turn, list(UNITS)[number % 3]) for number, turn in enumerate(turns)}
    for name, (turn, unit) in cases.items():
        write_mesh(work / f"scans/{name}.ply", replace(mesh, vertices=mesh.vertices @ turn / UNITS[unit]))
    table = study_at(work / "study").register(work / "scans").scans
    fits = Index.load(work / "study", "scans").arrays["landmarks"]
    fits = np.array([fit @ cases[id][0].T for id, fit in zip(table.id, fits, strict=True)])
    apart = np.array([np.linalg.norm(fits - fit, axis=2) for fit in fits])
    right = sum(cases[row.id][1] == row.unit and row.status == "ok" for row in table.itertuples())
    print(
        f"{right} of {len(cases)} ok, with the right unit. The two least alike are "
        f"{apart.mean(axis=2).max():.3f} mm apart on average, and no vertex differs by over "
        f"{apart.max():.3f}."
    )


def memory(data: Path, work: Path) -> None:
    mesh, rng = read_mesh(data / "rvcg_humface/humface.obj"), np.random.default_rng(0)
    while len(mesh.triangles) < 1_000_000:
        mesh = subdivided(mesh, rng)
    for suffix in ("obj", "ply", "stl"):
        write_mesh(
            work / f"{suffix}/big.{suffix}",
            replace(mesh, vertices=(mesh.vertices @ any_pose(rng)[0]).round(6)),
        )
        arguments = ["-m", "featurex", "register", work / suffix, "-o", work / f"study_{suffix}"]
        process = psutil.Popen(
            [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        peak = seconds = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak, seconds = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.02)
        status = pd.read_csv(work / f"study_{suffix}/scans.csv").status.item()
        print(
            f"{len(mesh.triangles):,} triangles as {suffix}: {status}, {peak / 1e9:.2f} GB, {seconds:.0f} "
            "s of CPU"
        )


def dimorphism(data: Path, work: Path) -> None:
    """The angle between a planted difference and the one found, from true meshes and from raw scans."""
    model, rng = ScanModel(data / "ict_facekit/ict_face.npz"), np.random.default_rng(2028)
    planted = np.pad(rng.normal(size=10), (0, 30))
    planted *= 3 / np.linalg.norm(planted)
    subjects = pd.DataFrame({"id": [f"s{number:02}" for number in range(60)], "sex": ["female", "male"] * 30})
    faces = [model.face(rng.normal(size=40) + planted * (number % 2 - 0.5)) for number in range(60)]
    for number, (id, face) in enumerate(zip(subjects.id, faces, strict=True)):
        scan, (rotation, shift) = model.scan(face, rng, head=True, spacing=2.5), any_pose(rng)
        vertices = scan.vertices + rng.normal(0, 0.15, scan.vertices.shape)
        write_mesh(
            work / f"scans/{id}.ply",
            Mesh((vertices @ rotation + shift) / (1, 10, 1000)[number % 3], scan.triangles),
        )
    write_mesh(work / "atlas.obj", model.atlas)

    for label, atlas in (("given", work / "atlas.obj"), ("built", None)):
        study, true = study_at(work / label), study_at(work / f"{label}_true")
        print(study.register(work / "scans", atlas=atlas, subjects=subjects).findings[0])
        vertices, triangles = np.arange(len(model.atlas.vertices)), model.atlas.triangles
        if atlas is None:
            # The model's vertices that lie nearest the built atlas's.
            built = load_atlas(study.path, StoredAtlas.load(study.path).origin.id)
            on_mean = register(Scan.of(Mesh(model.mean, model.triangles)), built).original
            vertices, triangles = KDTree(model.mean).query(on_mean)[1], built.triangles
        for id, face in zip(subjects.id, faces, strict=True):
            write_mesh(work / f"{label}_meshes/{id}.ply", Mesh(face[vertices], triangles))
        true.import_shapes(work / f"{label}_meshes", subjects=subjects)
        ends = gpa(np.array([model.face(planted * side)[vertices] for side in (-0.5, 0.5)]))
        for name, each in (("true meshes", true), ("raw scans", study)):
            each.dimorphism(sex="sex", permutations=99)
            with np.load(each.path / "dimorphism/vectors.npz") as vectors:
                found = vectors["all_sex_included"] @ Pose.between(vectors["all_mean"], ends.mean).rotation
            truth = ends.aligned[1] - ends.aligned[0]
            angle = np.degrees(
                np.arccos(np.vdot(found, truth) / np.linalg.norm(found) / np.linalg.norm(truth))
            )
            print(f"  atlas {label}, {name}: {angle:.1f}°", flush=True)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (orientations, memory, dimorphism)}
    for name in sys.argv[2:] or checks:
        with tempfile.TemporaryDirectory() as folder:
            checks[name](Path(sys.argv[1]), Path(folder))
