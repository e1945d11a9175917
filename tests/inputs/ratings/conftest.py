import shlex
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest


@dataclass
class Truth:
    """Ratings from 1 to 7 by 9 raters of 6 faces, on two traits."""

    trust: np.ndarray
    warm: np.ndarray
    faces = tuple(f"f{number:02}" for number in range(1, 7))

    def trials(self, rater):
        """Each face with its two ratings, in an order of the rater's own."""
        order = np.random.default_rng(rater).permutation(6)
        return [
            (self.faces[face], int(self.trust[rater, face]), int(self.warm[rater, face])) for face in order
        ]

    def check(self, means, ids=None, offset=0, **traits):
        """The table must have these columns alone, each with the means of the trait that it is given."""
        ids = list(ids or self.faces)
        assert sorted(means.index) == sorted(ids) and sorted(means) == sorted(traits)
        for column, trait in traits.items():
            np.testing.assert_allclose(means.loc[ids, column], getattr(self, trait).mean(axis=0) + offset)


@pytest.fixture
def truth():
    rng = np.random.default_rng(0)
    return Truth(*np.rint(rng.normal(4, 1, (2, 1, 6)) + rng.normal(0, 1.3, (2, 9, 6))).clip(1, 7).astype(int))


@pytest.fixture
def read(command, tmp_path):
    """Runs `ratings`, and gives its means. With `hint`, it must stop, and that one of its printed commands is run."""

    def run(*arguments, hint=None):
        output = tmp_path / "my results" / "means.csv"
        status, printed = command("ratings", *arguments, "-o", output)
        if hint is not None:
            assert status == 2, printed
            hints = [line for line in printed.splitlines() if line.startswith("  featurex ratings")]
            assert len(hints) > hint, printed
            status, printed = command(*shlex.split(hints[hint])[1:])
        assert status == 0, printed
        return pd.read_csv(output, dtype={"id": str}, index_col="id")

    return run


@pytest.fixture
def saved(tmp_path):
    """Writes rows, as lists or as dictionaries, to a file under the folder `data`."""

    def save(rows, name="raw.csv"):
        path = tmp_path / "data" / name
        path.parent.mkdir(exist_ok=True)
        table = pd.DataFrame(rows, dtype=object)
        write = table.to_excel if name.endswith(".xlsx") else table.to_csv
        write(path, index=False, header=not isinstance(table.columns, pd.RangeIndex))
        return path

    return save
