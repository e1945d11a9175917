"""Whatever a lab did on the way, its study ends as a fresh one of its final files and decisions would."""

import random
import shutil
from pathlib import Path

import pandas as pd
import pytest

from featurex import Study
from tests.mishaps import add_comment, correct, killed_at, swap

SMALL = {"crop_size": 64, "levels": 1, "pupil_distance": 60}


class Lab:
    """It knows each face by the demo photo that it came from, and notes the decisions on it."""

    def __init__(self, root, sample, seed):
        self.root, self.sample, self.random = root, sample, random.Random(seed)
        self.unseen = [f"{gender}{number:02}" for number in range(1, 30) for gender in "fm"]
        self.names = (f"p{number:02}" for number in range(100))
        self.folders, self.files = [root / "wave1", root / "wave2"], {}
        self.excluded, self.corrected, self.table = set(), {}, {}
        for folder in self.folders * 6:
            self.add(folder)
        self.study = self.open("study")
        self.analyse(self.study)

    def open(self, name):
        study = Study(self.root / name, jobs=1, progress=False)
        for folder in self.folders:
            study.extract(folder, subjects=self.root / "subjects.csv", **SMALL)
        return study

    def analyse(self, study):
        study.measure(group="site")
        study.signature("score", permutations=9, name="a")

    def face(self):
        return self.random.choice(sorted(self.files))

    def free_path(self, folder=None):
        path = (
            (folder or self.random.choice(self.folders))
            / self.random.choice(["", "more"])
            / f"{next(self.names)}.jpg"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        self.edit_table(path.stem)
        return path

    def add(self, folder=None):
        face = self.unseen.pop(0)
        self.files[face] = Path(shutil.copy(self.sample / f"{face}.jpg", self.free_path(folder)))

    def replace(self):
        face = self.unseen.pop(0)
        self.files[face] = Path(shutil.copy(self.sample / f"{face}.jpg", self.files.pop(self.face())))

    def comment(self):
        add_comment(self.files[self.face()])

    def rename(self):
        face = self.face()
        self.files[face] = self.files[face].rename(self.free_path())

    def swap(self):
        one, other = self.random.sample(sorted(self.files), 2)
        swap(self.files[one], self.files[other])
        self.files[one], self.files[other] = self.files[other], self.files[one]

    def delete(self):
        self.files.pop(self.face()).unlink()
        self.add()

    def move_folder(self):
        self.study.update()
        old = self.random.choice(self.folders)
        if any(old in path.parents for path in self.files.values()):
            self.folders[self.folders.index(old)] = new = old.rename(self.root / next(self.names))
            self.files = {
                f: new / p.relative_to(old) if old in p.parents else p for f, p in self.files.items()
            }
            self.study.extract(new)

    def edit_table(self, subject=None):
        subject = subject or self.files[self.face()].stem
        self.table[subject] = self.random.choice("ab"), self.random.random()
        table = pd.DataFrame.from_dict(self.table, "index", columns=["site", "score"])
        table.to_csv(self.root / "subjects.csv", index_label="id")

    def id_of(self, face):
        path = self.files[face]
        return (
            path.relative_to(next(each for each in self.folders if each in path.parents))
            .with_suffix("")
            .as_posix()
        )

    def exclude(self):
        face = self.face()
        if face in self.excluded or len(self.excluded & set(self.files)) < 2:
            self.study.exclude(self.id_of(face), undo=face in self.excluded)
            self.excluded ^= {face}

    def correct(self):
        if (face := self.face()) not in self.excluded:
            self.corrected[face] = correct(self.study.path, self.id_of(face))

    def kill(self):
        self.random.choice([self.rename, self.swap, self.replace, self.edit_table])()
        with killed_at(self.random.randrange(40)):
            self.study.update()

    def update(self):
        self.study.update()

    def fresh(self):
        self.folders = [
            each for each in self.folders if any(each in path.parents for path in self.files.values())
        ]
        study = self.open("fresh")
        for face in self.files:
            if face in self.corrected:
                correct(study.path, self.id_of(face), self.corrected[face])
            if face in self.excluded:
                study.exclude(self.id_of(face))
        self.analyse(study)
        return study


STEPS = [
    "add",
    "replace",
    "comment",
    "rename",
    "swap",
    "delete",
    "move_folder",
    "edit_table",
    "exclude",
    "correct",
]


def tables(study):
    paths = [study.path / "photos.csv", study.path / "unmatched.csv", *study.path.glob("[ms]*/*.csv")]
    return {path.relative_to(study.path): path.read_text() for path in paths}


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 8))]
)
def test_any_sequence_ends_as_a_fresh_study(seed, sample, tmp_path, undrawn):
    lab = Lab(tmp_path, sample, seed)
    for step in lab.random.choices([*STEPS, "exclude", "kill", "kill", "update"], k=20):
        getattr(lab, step)()
    lab.study.update()
    assert tables(lab.study) == tables(lab.fresh())
    assert {path.stem for path in lab.study.path.glob("faces/**/*.jpg")} == {
        p.stem for p in lab.files.values()
    }
