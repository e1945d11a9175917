import hashlib
import shutil

import numpy as np
import pytest
from hypothesis import settings

from benchmarks.common import EXTERNAL, ROOT
from featurex import Study
from featurex.cli import main
from tests.browsers import browser, running_browser  # noqa: F401
from tests.shapes import case, imported, model, undrawn  # noqa: F401

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Keeps the record of what the tests wrote out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        cache = tmp_path_factory.mktemp("cache")
        patch.setattr("featurex.store.outputs.user_cache_path", lambda *_, **__: cache)
        yield


@pytest.fixture(scope="session")
def shared():
    """Gives the path of real data or reference results, which are kept outside the clone, or skips."""

    def path(relative):
        if not (EXTERNAL / relative).exists():
            pytest.skip(f"needs {relative} under FEATUREX_DATA, which is not distributed with featurex")
        return EXTERNAL / relative

    return path


@pytest.fixture(scope="session")
def london(shared):
    """The neutral London photos, each with the lab's template."""
    photos = sorted(shared("data/london/neutral").glob("*.jpg"))
    return {photo: np.loadtxt(photo.with_suffix(".tem"), skiprows=1, max_rows=189) for photo in photos}


@pytest.fixture(scope="session")
def sample():
    """The folder of the demo cohort."""
    return ROOT / "sample_images"


@pytest.fixture
def photos(sample, tmp_path):
    """A folder of its own with six demo faces of each gender."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for path in sample.glob("?0[1-6].jpg"):
        shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="session")
def sample_study(sample, tmp_path_factory):
    """Gives a fresh copy of the extracted demo cohort."""
    original = tmp_path_factory.mktemp("sample") / "study"
    Study(original, progress=False).extract(sample, subjects=sample / "subjects.csv")

    def copy():
        folder = shutil.copytree(original, tmp_path_factory.mktemp("copy") / "study")
        return Study(folder, jobs=1, progress=False)

    return copy


@pytest.fixture
def deep_model(tmp_path_factory, monkeypatch):
    """A folder with a small DINOv2 of random weights, which passes for the real one."""
    from safetensors.numpy import save

    from featurex.descriptors.dinov2 import weights
    from tests.reference.dinov2 import random_weights

    folder, data = tmp_path_factory.mktemp("dinov2"), save(random_weights())
    (folder / weights.FILE).write_bytes(data)
    monkeypatch.setattr(weights, "SHA256", hashlib.sha256(data).hexdigest())
    return folder


@pytest.fixture
def command(capsys):
    """Runs the featurex command in this process, and gives its exit status and all that it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def page():
    """A page in headless Chromium. The test fails on any error in a script."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        page, errors = playwright.chromium.launch(executable_path=program).new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors
