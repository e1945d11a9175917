"""Taxonomy files that are foreign, damaged or too large."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from featurex import InputError
from featurex.analyses.taxonomy.portable import Portable
from featurex.analyses.taxonomy.saved import SavedTaxonomy
from featurex.analyses.taxonomy.types import find_types

RELEASED = Path(__file__).parents[2] / "released/taxonomy.npz"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda about: {"format": "another program"}, "is not a featurex taxonomy"),
        (lambda about: {"recipe": "other"}, "recipe, landmark scheme, parts or scale are unknown"),
        (
            lambda about: {"version": 2, "subjects": dict.fromkeys(about["prefixes"].values(), 0)},
            "no subjects",
        ),
    ],
)
def test_an_edited_description(tmp_path, change, message):
    with zipfile.ZipFile(RELEASED) as source, zipfile.ZipFile(tmp_path / "a.npz", "w") as edited:
        about = json.loads(source.read("about.json"))
        for name in source.namelist():
            edited.writestr(
                name, json.dumps(about | change(about)) if name == "about.json" else source.read(name)
            )
    with pytest.raises(InputError, match=message):
        Portable.load(tmp_path / "a.npz")


def test_a_small_file_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("featurex.analyses.taxonomy.portable._MOST_MEGABYTES", 1)
    np.savez_compressed(tmp_path / "a.npz", zeros=np.zeros(200_000))
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        Portable.load(tmp_path / "a.npz")


def test_a_result_with_damaged_scores(tmp_path):
    (tmp_path / "taxonomy.npz").write_bytes(RELEASED.read_bytes())
    (tmp_path / "scores.npz").write_text("cut off")
    with pytest.raises(InputError, match="is damaged or missing"):
        SavedTaxonomy.read(tmp_path)


def test_parts_that_all_look_the_same_have_no_types():
    with pytest.raises(InputError, match="looks the same in every photo"):
        find_types(np.full((20, 1, 8, 8), 128, np.uint8))
