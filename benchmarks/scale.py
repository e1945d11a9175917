"""Every command at its paper's size and at ten times that, from process start to the finished report.

python benchmarks/scale.py [JOB ...]

At the paper's size, each is also run again with nothing changed, and afresh as its Python call.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import FEATUREX, ICT, WORK, measure, varied_photos
from minutiae import spiral_print
from PIL import Image
from simulated_faces import FaceModel, planted_trait, saved, sexed_sample
from simulated_scans import ScanModel, write_scans
from sten_table import sten_table

FOLDER = WORK / "scale"
ADDING = ("extract", "register", "fingerprints", "import_shapes")
NO_STUDY = ("score", "ratings")


def run(method: str, size: str, small: bool, study: Path, *inputs: object, **flags: object) -> None:
    """One row. `inputs` and `flags` are the method's arguments."""
    spelt = {name: "-o" if name == "path" else f"--{name.rstrip('_')}" for name in flags}
    options = [word for name, value in flags.items() for word in (spelt[name], value)]
    places = (
        [*inputs, "-o", study] if method in ADDING else inputs if method in NO_STUDY else [study, *inputs]
    )
    command = [*FEATUREX, name := method.removesuffix("_shapes"), *places, *options]
    first, again, call = measure(command), "", ""
    if small or size == "10,000":
        again = f"{measure(command).seconds:.1f}"
    if small:
        shutil.rmtree(study if method in ADDING else study / method, ignore_errors=True)
        if isinstance(output := flags.get("output"), Path) and output.is_dir():
            shutil.rmtree(output)
        arguments = [*map(str, inputs)], {k: str(v) if isinstance(v, Path) else v for k, v in flags.items()}
        code = "import featurex; featurex.Study({!r}).{}(*{}, **{})".format(str(study), method, *arguments)
        call = f"{measure([sys.executable, '-c', code]).seconds:.1f}"
    print(
        f"| `{name}` | {size} | {first.seconds:.1f} | {first.total_megabytes / 1000:.2f} | {again} | "
        f"{call} |",
        flush=True,
    )


def photos(size: int) -> Path:
    """The first of a folder of photos of 540 px."""
    whole, folder = varied_photos(2900 if size <= 2900 else size, 540, 90), FOLDER / f"photos-{size}"
    if not folder.exists():
        folder.mkdir(parents=True)
        for path in sorted(whole.iterdir())[:size]:
            (folder / path.name).hardlink_to(path)
    return folder


def study_of(size: int, small: bool) -> Path:
    study, table = FOLDER / f"study-{size}", FOLDER / f"subjects-{size}.csv"
    sten_table(size).to_csv(table, index=False)
    run("extract", f"{size:,}", small, study, photos(size), subjects=table)
    return study


def extract(times: int) -> None:
    if times > 1:
        study_of(10_000, small=False)


def taxonomy(times: int) -> None:
    size, small = 290 * times, times == 1
    run("taxonomy", f"{size:,}", small, study := study_of(size, small))
    run("survey", f"{size:,}", small, study)
    run("composite", f"{size:,}", small, study, "A-M01N01E01", output=FOLDER / "face.png")
    run("export", f"{size:,}", small, study, format="tps", path=FOLDER / "faces.tps")
    run("assign", f"{size // 5:,}", small, study, photos(size // 5), output=FOLDER / "codes.csv")


def perception(times: int) -> None:
    """The commands of a study of ratings, on as many faces as the London Set has."""
    size, small, file = 102 * times, times == 1, FOLDER / "ratings.csv"
    study, faces = study_of(size, small=False), f"{size:,}"
    rated = pd.MultiIndex.from_product([range(size), range(500)], names=["face", "rater"]).to_frame(
        index=False
    )
    rated.assign(rating=np.random.default_rng(0).integers(1, 8, len(rated))).to_csv(file, index=False)
    run("ratings", f"{len(rated):,} ratings", small, FOLDER, file, output=FOLDER / "means.csv")
    run("measure", faces, small, study, group="half")
    run(
        "correlate", faces, small, study, traits="iq", with_="fwhr,averageness", group="half", family="person"
    )
    run("morphospace", faces, small, study, group="half", family="person")
    run("average", faces, small, study, group="half")
    run("stimuli", faces, small, study, output=FOLDER / "stimuli")
    run("morph", faces, small, study, "00000", "00001", output=FOLDER / "morph")
    run("table", faces, small, study, output=FOLDER / "faces.csv")
    run("status", faces, small, study)


def upkeep(times: int) -> None:
    """The commands that change a study. None can be repeated on one study, so Python gets its own."""
    size, rows = 102 * times, {}
    ids = [f"{number:05}" for number in range(20)]
    for by_python in (False, True):
        shutil.rmtree(FOLDER / f"study-{size}", ignore_errors=True)
        study, model = str(study_of(size, small=False)), str(FOLDER / "model.npz")
        measure([*FEATUREX, "measure", study])
        steps = {
            "`accept`, 20 faces": (["accept", study, *ids], f"accept({ids})"),
            "`learn` from them": (["learn", study, "-o", model], f"learn({study!r}, output={model!r})"),
            "`exclude`": (["exclude", study, "00020"], "exclude('00020')"),
            "`exclude --erase`": (["exclude", study, "00021", "--erase"], "exclude('00021', erase=True)"),
            "`update` of `measure`": (["update", study], "update()"),
            "`forget` the photos": (["forget", study, photos(size)], f"forget({str(photos(size))!r})"),
        }
        for name, (words, call) in steps.items():
            in_python = [sys.executable, "-c", f"import featurex; featurex.Study({study!r}).{call}"]
            rows.setdefault(name, []).append(measure(in_python if by_python else [*FEATUREX, *words]))
    for name, (command, called) in rows.items():
        gigabytes = command.total_megabytes / 1000
        print(f"| {name} | {size:,} | {command.seconds:.1f} | {gigabytes:.2f} | | {called.seconds:.1f} |")


def traits(times: int) -> None:
    study = study_of(size := 186 * times, small=False)
    run("traits", f"{size:,}", times == 1, study, traits="16pf,iq:75", group="half", family="person")


def fingerprints(times: int) -> None:
    prints, size = [Image.fromarray(spiral_print(seed)[0]) for seed in range(20)], 186 * times
    (folder := FOLDER / f"prints-{size}").mkdir(parents=True)
    for number in range(size):
        prints[number % 20].rotate(number / 400, fillcolor=255).save(folder / f"{number}.bmp")
    run("fingerprints", f"{size:,}", times == 1, FOLDER / f"print-study-{size}", folder)


def score(times: int) -> None:
    answers, file = np.random.default_rng(0).integers(1, 6, (834 * times, 44)), FOLDER / "answers.csv"
    pd.DataFrame(answers, columns=[f"bfi{n}" for n in range(1, 45)]).to_csv(file, index_label="id")
    run("score", f"{len(answers):,}", times == 1, FOLDER, file, key="bfi44", output=FOLDER / "scores.csv")


def register(times: int) -> None:
    write_scans(ScanModel(ICT), scans := FOLDER / "scans", size := 405 * times, different=81)
    run("register", f"{size:,}", times == 1, study := FOLDER / f"scan-study-{size}", scans)
    print(
        f"Their statuses: {pd.read_csv(study / 'scans.csv').status.value_counts().to_dict()}", file=sys.stderr
    )


def meshes(count: int, vertices: int, small: bool, analysis: str, **flags: object) -> None:
    rng, model, study = np.random.default_rng(0), FaceModel.load(vertices), FOLDER / "mesh-study"
    weights, table, _ = sexed_sample(count, rng)
    faces = np.empty((count, vertices, 3), np.float32)
    for start in range(0, count, 100):
        faces[start : start + 100] = model.faces(weights[start : start + 100], rng)
    shapes, subjects = saved("meshes", faces, model, table.assign(trait=planted_trait(weights, 0.5, rng)[0]))
    size = f"{count:,} × {vertices:,}"
    del faces
    run("import_shapes", size, small, study, shapes, subjects=subjects)
    run(analysis, size, small, study, **flags)
    if analysis == "signature":
        run("measure", size, small, study, group="sex")
        run("average", size, small, study, group="sex", along="trait")
        run("export", size, small, study, format="npz", path=FOLDER / "exported.npz")
    shapes.unlink()


def signature(times: int) -> None:
    meshes(405 * times, 32_251, times == 1, "signature", traits="trait")


def dimorphism(times: int) -> None:
    meshes(780 * times, 5_629, times == 1, "dimorphism", sex="sex", height="height", age="age")


if __name__ == "__main__":
    print(f"| Command | Inputs | Seconds | Peak GB | Again | From Python |\n{'| --- ' * 6}|")
    on_photos = (extract, taxonomy, perception, upkeep, traits)
    for job in (*on_photos, fingerprints, score, register, signature, dimorphism):
        for times in (1, 10) if job.__name__ in (sys.argv[1:] or [job.__name__]) else ():
            shutil.rmtree(FOLDER, ignore_errors=True)
            FOLDER.mkdir(parents=True)
            job(times)
    shutil.rmtree(FOLDER)
