"""Whatever a lab does, its study loses nothing, keeps each decision on its face, and ends as a fresh one would."""

import json
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest

from featurex import Study
from featurex.inputs.photos.recipe import Photo, pixel_digest
from featurex.store.records import read_record
from tests.mishaps import add_comment, correct, killed_at, swap

SMALL = {"crop_size": 64, "levels": 1, "pupil_distance": 60}


class Lab:
    """It knows each face by the demo photo that it came from, and notes the decisions on it."""

    def __init__(self, root, sample, seed):
        self.root, self.sample, self.random = root, sample, random.Random(seed)
        self.unseen = [f"{gender}{number:02}" for number in range(1, 50) for gender in "fm"]
        self.names = (f"p{number:03}" for number in range(1000))
        self.folders, self.files = [root / "wave1", root / "wave2"], {}
        self.excluded, self.accepted, self.corrected, self.table = set(), set(), {}, {}
        self.broken, self.deleted = (
            {},
            {},
        )  # by face, the path of a file that is empty or half copied, or was deleted
        self.faces, self.recorded, self.tables = {}, set(), [root / "subjects.csv"]
        for folder in self.folders * 6:
            self.add(folder)
        self.study = self.open("study")
        self.recorded |= self.files.keys()
        self.analyse(self.study)

    def open(self, name):
        study = Study(self.root / name, jobs=1, progress=False)
        for folder in self.folders:
            study.extract(folder, subjects=self.tables[0], **SMALL)
        for table in self.tables[1:]:
            study.table(subjects=table)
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

    def new_face(self):
        face = self.unseen.pop(0)
        self.faces[pixel_digest(Photo.of(self.sample / f"{face}.jpg"))] = face
        return face

    def add(self, folder=None):
        face = self.new_face()
        self.files[face] = Path(shutil.copy(self.sample / f"{face}.jpg", self.free_path(folder)))

    def replace(self):
        face = self.new_face()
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
        for face in self.random.sample(sorted(self.files), self.random.randint(1, len(self.files))):
            self.deleted[face] = self.files.pop(face)
            self.deleted[face].unlink()
        self.check()
        while len(self.files) < 6:
            self.random.choice([self.add, self.restore, self.restore])()

    def damage(self):
        for face in self.random.sample(sorted(self.files), 2 * (len(self.files) > 7)):
            self.broken[face] = path = self.files.pop(face)
            path.write_bytes(path.read_bytes()[: self.random.choice([0, 0, 5000])])

    def restore(self):
        if gone := self.broken or self.deleted:
            face = self.random.choice(sorted(gone))
            self.files[face] = Path(shutil.copy(self.sample / f"{face}.jpg", gone.pop(face)))

    def second_table(self):
        self.check()
        self.tables.append(self.root / f"{next(self.names)}.csv")
        scores = {subject: (self.random.random(), 1) for subject in self.table}
        pd.DataFrame.from_dict(scores, "index", columns=["rating", "wave"]).to_csv(
            self.tables[-1], index_label="id"
        )
        self.study.table(subjects=self.tables[-1])

    def move_folder(self):
        self.check()
        old = self.random.choice(self.folders)
        if any(old in path.parents for path in self.files.values()):
            self.folders[self.folders.index(old)] = new = old.rename(self.root / next(self.names))
            for paths in (self.files, self.broken, self.deleted):
                paths.update({f: new / p.relative_to(old) for f, p in paths.items() if old in p.parents})
            self.study.extract(new)

    def edit_table(self, subject=None):
        subject = subject or self.files[self.face()].stem
        self.table[subject] = self.random.choice("ab"), self.random.random()
        table = pd.DataFrame.from_dict(self.table, "index", columns=["site", "score"])
        table.to_csv(self.root / "subjects.csv", index_label="id")

    def id_of(self, face):
        path = (self.files | self.broken)[face]
        return (
            path.relative_to(next(each for each in self.folders if each in path.parents))
            .with_suffix("")
            .as_posix()
        )

    def exclude(self):
        self.check()
        face = self.random.choice(sorted(self.files.keys() | (self.broken.keys() & self.recorded)))
        if face in self.excluded or len(self.excluded & set(self.files)) < 2:
            self.study.exclude(self.id_of(face), undo=face in self.excluded)
            self.excluded ^= {face}

    def accept(self):
        self.check()
        if (face := self.face()) not in self.excluded:
            self.study.accept(self.id_of(face))
            self.accepted.add(face)

    def erase(self):
        self.check()
        face = self.random.choice(sorted(self.broken.keys() & self.recorded or self.files))
        id, others = self.id_of(face), self.records()
        self.study.exclude(id, erase=True)
        (self.files if face in self.files else self.broken).pop(face).unlink()
        # Photos that were replaced under this name count as the subject's.
        self.recorded -= {face, *(each for each, entry in others.items() if entry.id == id)}
        for each in (self.excluded, self.accepted):
            each &= self.recorded
        self.corrected = {face: points for face, points in self.corrected.items() if face in self.recorded}
        self.add()

    def correct(self):
        self.check()
        if (face := self.face()) not in self.excluded:
            self.accepted.discard(face)
            self.corrected[face] = correct(self.study.path, self.id_of(face))

    def kill(self):
        self.random.choice([self.rename, self.swap, self.replace, self.damage, self.edit_table])()
        with killed_at(self.random.randrange(60)):
            self.study.extract(self.folders[0])
        self.check()

    def records(self):
        entries = (read_record(path)[0] for path in (self.study.path / "arrays/photos").rglob("*.npz"))
        return {self.faces[entry.contents[0]]: entry for entry in entries}

    def check(self):
        """Let the study take in the changes, answer its questions, and assert that all is still there."""
        rows = self.study.extract(self.folders[0]).photos.set_index("id")
        for face in self.files:
            if rows.review[self.id_of(face)] == "undecided":
                assert face not in self.recorded | self.excluded
                self.study.exclude(self.id_of(face), undo=True)
        rows = pd.read_csv(self.study.path / "photos.csv", index_col="id", keep_default_na=False)
        for face in self.files:
            row = rows.loc[self.id_of(face)]
            review = "excluded" if face in self.excluded else "accepted" if face in self.accepted else ""
            assert (row.review, row.landmarks == "corrected") == (review, face in self.corrected), face
        records = self.records()
        self.recorded |= self.files.keys()
        assert records.keys() == self.recorded
        assert all((self.study.path / name).exists() for entry in records.values() for name in entry.outputs)
        assert list(map(Path, self.study.status().sources))[-len(self.tables) :] == self.tables
        saved = json.loads((self.study.path / "review.json").read_text())
        excluded = {
            self.faces.get(d) for each in saved["exclusions"] if not each["erased"] for d in each["digests"]
        }
        assert excluded - {None} == self.excluded
        assert set(map(self.faces.get, saved["accepted"])) >= self.accepted
        assert len(list(self.study.path.glob("corrections/*"))) == len(self.corrected)

    def fresh(self):
        study = self.open("fresh")
        for face in self.files:
            if face in self.corrected:
                correct(study.path, self.id_of(face), self.corrected[face])
            if face in self.accepted:
                study.accept(self.id_of(face))
            if face in self.excluded:
                study.exclude(self.id_of(face))
        self.analyse(study)
        return study


# fmt: off
STEPS = [
    "add", "replace", "comment", "rename", "swap", "delete", "damage", "restore", "move_folder", "edit_table",
    "second_table", "exclude", "exclude", "accept", "erase", "correct", "kill", "kill", "check",
]
# fmt: on


def tables(study):
    paths = [study.path / "photos.csv", *study.path.glob("[ms]*/*.csv")]
    lines = {path.relative_to(study.path): path.read_text().splitlines() for path in paths}
    return {path: [line for line in each if ",missing," not in line] for path, each in lines.items()}


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 8))]
)
def test_any_sequence_loses_nothing_and_ends_as_a_fresh_study(seed, sample, tmp_path, undrawn):
    lab = Lab(tmp_path, sample, seed)
    for step in lab.random.choices(STEPS, k=20):
        getattr(lab, step)()
    while lab.broken:
        lab.restore()
    for folder in lab.folders * 6:
        lab.add(folder)
    lab.check()
    lab.study.update()
    assert tables(lab.study) == tables(lab.fresh())
