"""Registration beside MeshMonk's pyramid, on simulated scans whose true fit is known.

Times are CPU seconds. MeshMonk is given each scan upright, with five exact guide points. featurex is given it in
a random pose, with none, and its time for a fit includes cleaning the scan, finding the face and placing its points.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import FEATUREX, ICT, Comparison, allocated, measure, peer_python
from simulated_scans import ScanModel, any_pose

from featurex.formats.meshes import Mesh, write_mesh
from featurex.scans.anatomy import anatomy
from featurex.scans.atlas import Atlas
from featurex.scans.cloud import Cloud
from featurex.scans.pose import Pose
from featurex.scans.scan import Scan, head_of
from featurex.scans.steering import Steering

CASES = {
    "clean": {},
    "damaged": {"damaged": True},
    "with ears and neck": {"head": True},
}
FACES, SEED = 20, 2029


def peer_fit(
    python: Path, model: ScanModel, face: np.ndarray, scan: Mesh, work: Path
) -> tuple[np.ndarray, float]:
    placed = Pose.between(model.mean[model.guides], face[model.guides])(model.atlas.vertices)
    job, result = work / "job.npz", work / "result.npz"
    np.savez(
        job,
        atlas=placed,
        atlas_triangles=model.atlas.triangles,
        scan=scan.vertices,
        scan_triangles=scan.triangles,
    )
    subprocess.run(
        [python, Path(__file__).with_name("meshmonk_peer.py"), job, result], check=True, capture_output=True
    )
    with np.load(result) as found:
        return found["fit"], float(found["seconds"])


def own_fit(atlas: Atlas, mesh: Mesh) -> tuple[np.ndarray, float]:
    start = time.process_time()
    scan = Scan.of(mesh)
    steering = Steering.of(atlas.anchors, anatomy(head_of(scan.mesh)).clear, corrected=())
    fit = scan.in_millimetres(atlas.fitter.fit(Cloud.of(scan.near(atlas.vertices)), steering))
    return fit, time.process_time() - start


def compare() -> Iterator[Comparison]:
    model, python = ScanModel(ICT), peer_python("meshmonk", "meshmonk==0.3.0")
    atlas = Atlas.of(model.atlas)
    own_fit(atlas, model.atlas)  # What is done once for an atlas counts in `register`, not in a fit.
    for name, options in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            rows, work = [], Path(scratch)
            for number in range(FACES):
                rng = np.random.default_rng([SEED, number])
                face = model.face(rng.normal(size=len(model.modes)))
                scan, truth = model.scan(face, rng, **options), face[: len(atlas.vertices)]
                rotation, shift = any_pose(rng)
                posed = replace(scan, vertices=scan.vertices @ rotation + shift)
                ours, our_time = own_fit(atlas, posed)
                theirs, their_time = peer_fit(python, model, face, scan, work)
                fits = (ours - shift) @ rotation.T, theirs
                rows.append(
                    (*(np.linalg.norm(fit - truth, axis=1).mean() for fit in fits), our_time, their_time)
                )
                write_mesh(work / f"scans/{number}.obj", posed)
            our_errors, their_errors, our_times, their_times = np.transpose(rows)
            remark = (
                f"error {our_errors.mean():.2f} mm against {their_errors.mean():.2f}, lower on "
                f"{(our_errors < their_errors).sum()} of {FACES}; at least "
                f"{(their_times / our_times).min():.1f}×"
            )
            job, megabytes = f"One registration fit, {name}", allocated(own_fit, atlas, posed)
            yield Comparison(
                job, our_times.mean(), megabytes, "`meshmonk` pyramid", their_times.mean(), 8, remark
            )
            if not options:
                whole = measure([*FEATUREX, "register", work / "scans", "-o", work / "study", "--jobs", 1])
                job, peer = f"`register`, one core: {FACES} scans, building an atlas", "Two such fits a scan"
                yield Comparison(job, whole.seconds, whole.total_megabytes, peer, 2 * their_times.sum(), 2)
