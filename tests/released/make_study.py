"""Makes a small study with its sources, as a release of featurex saved it.

Run it in the clone with the Python of an environment that holds that release. Give 1 for version 0.1.0 (commit
47e6b48), which makes lab.zip, or 2 for version 0.2.0 (commit 330ab4d), which makes lab2.zip:

    PYTHON -P tests/released/make_study.py /lab 2
"""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import featurex
from featurex.formats.meshes import write_mesh
from featurex.formats.shapes import Shapes, write_shapes
from featurex.parallel import Workers

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))

from benchmarks.minutiae import spiral_print  # noqa: E402
from tests.generated import face_mesh  # noqa: E402


def write_sources(lab):
    for name in ("photos", "prints", "guides"):
        (lab / name).mkdir(parents=True)
    for path in (ROOT / "sample_images").glob("?0[1-6].jpg"):
        shutil.copy(path, lab / "photos")
    table = pd.read_csv(ROOT / "sample_images/subjects.csv")
    table[table.id.str[1:] <= "06"][["id", "gender", "dominance"]].to_csv(lab / "subjects.csv", index=False)
    Image.fromarray(spiral_print(0)[0]).save(lab / "prints/f01.png")
    mesh, guides = face_mesh(spacing=2.5)
    write_mesh(lab / "scans/m01.ply", mesh)
    np.savetxt(lab / "guides/m01.csv", guides, delimiter=",")
    points = np.random.default_rng(0).normal(size=(8, 2)) + np.random.default_rng(1).normal(
        0, 0.05, (4, 8, 2)
    )
    write_shapes(Shapes(["f01", "f03", "m01", "m02"], points), "tps", lab / "shapes.tps")


def write_answers(study, path):
    with np.load(study.path / "taxonomy/taxonomy.npz") as arrays:
        about = {"format": "featurex survey answers", "version": 1, "sitting": "one", "rater": "r1"}
        about["taxonomy"] = json.loads(arrays["about.json"])["id"]
    page = (study.path / "survey/survey.html").read_text(encoding="utf-8")
    (questions,) = json.JSONDecoder().raw_decode(page[page.index('{"about"') :])[0]["sets"]
    answers = [
        {"prefix": "A", "part": "nose", "target": each["target"], "choice": 0}
        for each in questions["targets"]
    ]
    path.write_text(json.dumps(about | {"answers": answers}))


def decide_in_first_release(study, lab):
    from featurex.study.folder import Folder
    from featurex.study.review.desk import Desk

    desk = Desk(Folder(study.path), Workers())
    numbers = {face["id"]: number for number, face in enumerate(desk.overview()["faces"])}
    points = np.array(desk.face(numbers["f04"])["points"])
    points[129] += 2, 3
    desk.correct(numbers["f04"], points)
    desk.decide(numbers["m03"], "accepted")


def decide_in_second_release(study, lab):
    from tests.mishaps import correct

    for name in ("f07", "m07"):
        shutil.copy(ROOT / f"sample_images/{name}.jpg", lab / "photos")
    (lab / "photos/empty.jpg").touch()
    correct(study.path, "f04")
    study.accept("m03")
    study.exclude("f07", subject=True)
    study.exclude("m07", erase=True)
    table = pd.read_csv(lab / "subjects.csv")
    table[["id", "gender"]].assign(warmth=table.dominance[::-1].to_numpy()).to_csv(
        lab / "ratings.csv", index=False
    )
    study.update(subjects=lab / "ratings.csv")
    study.signature("warmth", source="photos", permutations=9, name="pilot")


def main(lab, release):
    write_sources(lab)
    study = featurex.Study(lab / "study", jobs=1, progress=False)
    study.extract(lab / "photos", subjects=lab / "subjects.csv", crop_size=64, levels=1, pupil_distance=60)
    study.fingerprints(lab / "prints")
    study.register(lab / "scans", guides=lab / "guides")
    study.import_shapes(lab / "shapes.tps")
    (decide_in_first_release if release == 1 else decide_in_second_release)(study, lab)
    study.exclude("f02")
    study.taxonomy(k=2, parts="nose")
    study.survey(targets=4)
    write_answers(study, lab / "answers.json")
    study.survey(lab / "answers.json")
    study.traits(
        "dominance",
        features="structural",
        repeats=1,
        permutations=99,
        **({} if release == 1 else {"source": "photos"}),
    )
    study.measure(group="gender", source="photos")
    with zipfile.ZipFile(
        Path(__file__).with_name("lab.zip" if release == 1 else "lab2.zip"), "w", zipfile.ZIP_LZMA
    ) as archive:
        for path in sorted(lab.rglob("*")):
            if path.is_file():
                archive.write(path, path.relative_to(lab))
    if release == 1:
        shutil.copy(study.path / "taxonomy/taxonomy.npz", Path(__file__).parent)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
