"""Computers that lack something: file locks, a writable install, or a home."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import featurex
from featurex import InputError, Study
from featurex.store.folder import Folder

KILLED_ON_ANOTHER_COMPUTER = """
import errno, fcntl, os, pathlib, socket, sys
def flock(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock, socket.gethostname = flock, lambda: "another-computer"
from featurex.store import folder
folder._LEASE_SECONDS = 0.6
with folder.Folder(pathlib.Path(sys.argv[1]), create=True).locked():
    os._exit(9)
"""
WITHOUT_CACHES = """
import importlib, io, sys
import numpy as np
from matplotlib.figure import Figure
for name in sys.argv[1:]:
    print(importlib.import_module(name).__file__)
Figure().savefig(io.BytesIO())
from featurex.stats.pls_kernel import _dot
assert _dot(np.ones(3), np.ones(3)) == 3
"""


@pytest.fixture
def no_file_locks(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    monkeypatch.setattr("featurex.store.folder._LEASE_SECONDS", 0.6, raising=False)


def test_a_drive_without_file_locks_takes_one_command_at_a_time(no_file_locks, sample, tmp_path):
    study = Study(tmp_path / "study", jobs=1, progress=False)
    assert len(study.extract(sample / "f01.jpg").photos) == 1
    with Folder(study.path).locked(), pytest.raises(InputError, match="Another command"):
        study.update()
    assert len(study.extract(sample / "f02.jpg").photos) == 2


def test_a_killed_command_frees_a_study_on_a_drive_without_file_locks(no_file_locks, sample, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_ON_ANOTHER_COMPUTER, tmp_path]).returncode == 9
    assert "another-computer" in (tmp_path / ".lease").read_text()
    assert len(Study(tmp_path, jobs=1, progress=False).extract(sample / "f01.jpg").photos) == 1


def test_compiled_loops_and_figures_need_no_writable_install_or_home(tmp_path):
    # Permissions do not stop the superuser. A file in a folder's place stops everyone.
    source, skipped = Path(featurex.__file__).parent, shutil.ignore_patterns("__pycache__", "_models")
    install = shutil.copytree(source, tmp_path / "featurex", ignore=skipped)
    for package in install.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    caches = "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR", "NUMBA_CACHE_DIR"
    environment = os.environ | dict.fromkeys(["HOME", *caches], str(home))
    modules = [
        ".".join(path.relative_to(tmp_path).with_suffix("").parts)
        for path in install.rglob("*.py")
        if any(word in path.read_text(encoding="utf-8") for word in ("numba", "@compiled"))
    ]
    command = [sys.executable, "-c", WITHOUT_CACHES, *modules]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(str(install)) == len(modules) >= 5


@pytest.mark.parametrize("has_home", [True, False])
def test_an_output_is_written_without_the_users_cache(tmp_path, monkeypatch, has_home):
    def cache(*_, **__):
        if not has_home:
            raise RuntimeError("could not determine the home directory")
        return tmp_path / "a file"

    (tmp_path / "a file").touch()
    monkeypatch.setattr("featurex.store.outputs.user_cache_path", cache)
    raw = pd.DataFrame({"rater": [1, 1, 2, 2], "face": ["a", "b", "a", "b"], "warmth": [5, 2, 4, 1]})
    Study.ratings(raw, output=tmp_path / "means.csv")
    assert pd.read_csv(tmp_path / "means.csv").warmth.tolist() == [4.5, 1.5]
