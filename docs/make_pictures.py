"""Makes docs/pictures by running the commands of the tutorial and the guide on the demo faces.

    python -m docs.make_pictures FOLDER [photos scans]

FOLDER keeps the study, so a second run is quick. The screenshots need chromium on the PATH. The scans are simulated
from the ICT face model (MIT licence). CONTRIBUTING.md says where to put that model.
"""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from playwright.sync_api import sync_playwright

from featurex import Study
from featurex.formats.meshes import write_mesh
from featurex.scans.surface import vertex_normals

DOCS = Path(__file__).resolve().parent
FEATUREX = [sys.executable, "-m", "featurex"]
WIDTH = 1080
FIGURES = {
    "atlas.jpg": "taxonomy/figures/atlas_F.png",
    "accuracy.png": "traits/figures/accuracy.png",
    "correlations.png": "correlate/figures/correlations_all.png",
    "signature.jpg": "signature/figures/signature_all_dominance.jpg",
    "morphospace.png": "morphospace/figures/scores.png",
    "dimorphism.jpg": "dimorphism/figures/sex_all.jpg",
    "sex-scores.png": "dimorphism/figures/scores_all.png",
}


def run_examples(page: str, folder: Path) -> None:
    for block in re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL):
        for line in block.splitlines():
            subprocess.run([*FEATUREX, *shlex.split(line)[1:]], cwd=folder, check=True)


def save(picture: Image.Image, name: str) -> None:
    picture = picture.convert("RGB")
    picture.thumbnail((WIDTH, 2 * WIDTH), Image.Resampling.LANCZOS)
    if name.endswith(".png"):
        picture = picture.quantize(128, Image.Quantize.MAXCOVERAGE)
    picture.save(DOCS / "pictures" / name, optimize=True, quality=82)


def sheet(pictures: Iterable[Image.Image], columns: int, cell: tuple[int, int]) -> Image.Image:
    cells = [ImageOps.pad(each.convert("RGB"), cell, color="white") for each in pictures]
    width, height = cell[0] + 6, cell[1] + 6
    whole = Image.new("RGB", (columns * width, len(cells) // columns * height), "white")
    for index, each in enumerate(cells):
        whole.paste(each, (index % columns * width, index // columns * height))
    return whole


def with_landmarks(folder: Path, id: str) -> Image.Image:
    shapes, photo = Study(folder / "study").landmarks(), Image.open(folder / f"sample_images/{id}.jpg")
    # Drawn large, so that the dots are round.
    photo = ImageOps.scale(photo, 3)
    for x, y in 3 * shapes.points[list(shapes.ids).index(id)]:
        ImageDraw.Draw(photo).circle((x, y), 6, "#00e5ff")
    return photo


def take_screenshots(study: Path) -> None:
    command = [*FEATUREX, "review", str(study), "--no-browser"]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as review,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": WIDTH, "height": 700})
            served = next(found[0] for line in review.stdout if (found := re.search(r"http://\S+", line)))
            for name, address in {
                "review.jpg": served,
                "report.png": (study / "report.html").as_uri(),
            }.items():
                page.goto(address, wait_until="networkidle")
                page.screenshot(path=study.parent / name)
                save(Image.open(study.parent / name), name)
        finally:
            review.terminate()


def scans(folder: Path) -> None:
    """Draw a simulated scan as quality.html shows it, and the maps of a swelling on its left cheek."""
    from benchmarks.common import ICT
    from benchmarks.simulated_scans import ScanModel

    model, rng = ScanModel(ICT), np.random.default_rng(5)
    face = model.face(rng.normal(size=len(model.modes)))
    cheek = np.linalg.norm(face - face[model.landmarks[[13, 54, 45]]].mean(axis=0), axis=1).argmin()
    swelling = 5 * np.exp(-((face - face[cheek]) ** 2).sum(axis=1) / (2 * 13**2))
    swollen = face + np.outer(swelling, vertex_normals(face, model.triangles)[cheek])
    for name, vertices in (("before", face), ("after", swollen)):
        write_mesh(folder / f"scans/s01_{name}.ply", model.scan(vertices, rng, head=True))
    write_mesh(folder / "atlas.ply", model.atlas)
    study = Study(folder / "scanned", jobs=1)
    study.register(folder / "scans", atlas=folder / "atlas.ply")
    result = study.measure(asymmetry_of="s01_after", between="s01_before,s01_after")
    maps = [Image.open(result.folder / file) for file in result.maps.file]
    save(
        sheet([each.crop((360, 0, each.width - 360, each.height)) for each in maps], 2, (534, 654)),
        "scan-maps.jpg",
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 700}, device_scale_factor=2)
        page.goto((study.path / "quality.html").as_uri(), wait_until="networkidle")
        page.locator(".card", has_text="s01_before").locator(".picture").screenshot(path=folder / "scan.png")
    save(Image.open(folder / "scan.png"), "scan.jpg")


def photos(folder: Path) -> None:
    study, demo = folder / "study", folder / "sample_images"
    shutil.copytree(DOCS.parent / "sample_images", demo, dirs_exist_ok=True)
    run_examples("tutorial.md", folder)
    take_screenshots(study)
    run_examples("guide.md", folder)

    for name, figure in FIGURES.items():
        save(Image.open(study / figure), name)
    save(ImageOps.contain(Image.open(folder / "model_errors.png"), (720, 720)), "template.jpg")
    save(sheet(map(Image.open, sorted(demo.glob("?0[1-3].jpg"))), 6, (174, 174)), "photos.jpg")
    steps = [next(study.glob(pattern)) for pattern in ("faces/f01.*", "crops/segmented/f01.*")]
    save(sheet([with_landmarks(folder, "f01"), *map(Image.open, steps)], 3, (354, 354)), "extract.jpg")
    stimuli = [*sorted(folder.glob("ovals/*.png")), *sorted(folder.glob("continuum/*.png"))]
    save(sheet(map(Image.open, stimuli), 6, (174, 232)), "stimuli.jpg")


if __name__ == "__main__":
    for name in sys.argv[2:] or ["photos", "scans"]:
        {"photos": photos, "scans": scans}[name](Path(sys.argv[1]).resolve())
