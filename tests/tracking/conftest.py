import shutil
from pathlib import Path

import pandas as pd
import pytest


class Lab:
    """A working folder with `photos` and `subjects.csv`, whose study is used through the command line."""

    def __init__(self, command, sample):
        self.command, self.sample = command, sample

    def run(self, name, *arguments, status=0):
        """Gives what it printed. The study's place among the arguments is filled in."""
        adds = name in ("extract", "import", "register", "fingerprints")
        placed = (*arguments, "-o", "study") if adds else ("study", *arguments)
        found, printed = self.command(name, *placed, "--jobs", 1)
        assert found == status, printed
        return printed

    def add(self, face, path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.sample / f"{face}.jpg", path)

    def table(self, name):
        return pd.read_csv(f"study/{name}.csv", dtype={"id": str, "subject": str})

    def used(self):
        photos = self.table("photos")
        return photos.id[photos.used].tolist()

    def earlier(self, pattern):
        return sorted(Path("study/earlier").glob(pattern))


@pytest.fixture
def lab(command, photos, sample, monkeypatch, undrawn):
    monkeypatch.chdir(photos.parent)
    table = pd.read_csv(sample / "subjects.csv")
    table[table.id.str[1:] <= "08"][["id", "gender", "iq"]].to_csv("subjects.csv", index=False)
    return Lab(command, sample)
