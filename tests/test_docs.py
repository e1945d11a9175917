import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from benchmarks.minutiae import spiral_print
from benchmarks.simulated_scans import ScanModel, write_scans
from featurex.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_in(text):
    return re.findall(r"```(sh|python|r)\n(.*?)```", text, re.DOTALL)


EXAMPLES = {page.stem: examples_in(page.read_text(encoding="utf-8")) for page in PAGES}
# The first release's examples run too, where a page has changed them since.
for section in (ROOT / "tests/released/examples.md").read_text(encoding="utf-8").split("\n## ")[1:]:
    if (released := examples_in(section)) not in EXAMPLES.values():
        EXAMPLES[f"{section.split()[0]} of 0.1.0"] = released


@pytest.fixture
def user_files(sample, shared, tmp_path, monkeypatch):
    """Makes those of a user's files that some code names, in a working folder of its own."""
    monkeypatch.chdir(tmp_path)
    rng, table = np.random.default_rng(0), pd.read_csv(sample / "subjects.csv")
    table = table.assign(age=rng.integers(18, 60, len(table)), height=rng.normal(170, 8, len(table)))

    def make(code):
        is_new = table.id.str[1:].astype(int) > 47
        for folder, ids in (
            ("photos", table.id[table.id.str[1:].astype(int) <= 20]),
            ("new_photos", table.id[is_new]),
        ):
            Path(folder).mkdir()
            for id in ids:
                shutil.copy(sample / f"{id}.jpg", folder)
        shutil.copytree(sample, "sample_images")
        table[~is_new].to_excel("subjects.xlsx", index=False)
        table[is_new].to_csv("new_subjects.csv", index=False)
        answers = pd.DataFrame(rng.integers(1, 6, (12, 44)), columns=[f"BFI{n}" for n in range(1, 45)])
        answers.assign(age=table.age, sex=["f", "m"] * 6).to_csv("answers.csv", index_label="id")
        if "raw_ratings.csv" in code:
            faces = table[table.id.str[1:].astype(int) <= 20]
            given = np.rint(0.5 * faces.dominance.to_numpy() + rng.normal(1, 1, (9, len(faces)))).clip(1, 7)
            wide = pd.DataFrame(given, columns=faces.id).rename_axis(index="rater", columns="face")
            wide.stack().rename("rating").to_csv("raw_ratings.csv")
        if "register scans" in code:
            count = len(answers) if "answers.csv" in code else 2
            write_scans(
                ScanModel(shared("data/ict_facekit/ict_face.npz")), Path("scans"), count, 3, spacing=3
            )
        if "fingerprints prints" in code:
            Path("prints").mkdir()
            for seed, id in enumerate(table.id[:12]):
                Image.fromarray(spiral_print(seed)[0]).save(f"prints/{id}.png")

    return make


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, examples in EXAMPLES.items() if examples])
def test_a_pages_examples_run(name, user_files, command, undrawn):
    user_files("".join(code for _, code in EXAMPLES[name]))
    names = {}
    for language, code in EXAMPLES[name]:
        if language == "python":
            exec(code, names)
        elif language == "r":
            if not shutil.which("Rscript"):
                pytest.skip("needs Rscript on the PATH")
            Path("example.R").write_text(code, encoding="utf-8")
            ran = subprocess.run(["Rscript", "example.R"], capture_output=True, text=True)
            assert (ran.returncode, ran.stderr, "smallest_effect" in ran.stdout) == (0, "", True)
        else:
            for line in code.splitlines():
                status, printed = command(*shlex.split(line)[1:])
                assert status == 0, printed


@pytest.mark.parametrize("page", PAGES, ids=os.path.basename)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_page_of_commands_groups_them_all_as_help_does(command):
    _, printed = command("--help")
    in_help = {
        job: set(re.findall(r"^  (\w+)  ", rows, re.MULTILINE))
        for job, rows in re.findall(r"^(\S.*):\n((?:  .*\n)+)", printed, re.MULTILINE)
        if job != "Options"
    }
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    on_page = {
        job: set(re.findall(r"^\| `(\w+)", rows, re.MULTILINE))
        for job, rows in re.findall(r"## (.*)\n\n\| Command.*\n((?:\|.*\n)+)", page)
    }
    assert on_page == in_help
    assert set().union(*in_help.values()) == set(app.commands)


def test_the_map_of_the_code_lists_every_package():
    packages = {path.parent.name for path in ROOT.glob("featurex/*/__init__.py")}
    packages |= {path.stem for path in ROOT.glob("featurex/[!_]*.py")}
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/code-map.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert packages <= set(re.findall(r"\w+", " ".join(rows)))
