import errno
import itertools
import socket
import sys
from pathlib import Path

import pytest

from benchmarks import faults
from featurex import InputError, Study
from tests.systems import cluster, require_dask


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """Photos, and the tables of an undisturbed run in one process."""
    folder = tmp_path_factory.mktemp("faults")
    photos = faults.some_photos(folder / "photos")
    faults.finish(faults.start(photos, folder / "study", "--jobs", 1))
    return photos, faults.tables(folder / "study")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.slow
def test_ctrl_c_then_a_kill_then_damage_end_in_the_clean_tables(clean, tmp_path):
    photos, expected = clean
    study = tmp_path / "study"
    faults.interrupted(photos, study)
    process = faults.start(photos, study, "--jobs", 2)
    faults.wait_for((study / "taxonomy/members.csv").exists)
    process.kill()
    process.communicate(timeout=20)
    for name in ("taxonomy/members.csv", "arrays/photos/f01.npz", "arrays/rosters.json"):
        (study / name).write_bytes(b"damaged")
    faults.finish(faults.start(photos, study))
    assert faults.tables(study) == expected


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_tables(clean, tmp_path):
    photos, expected = clean
    with cluster(tmp_path) as (address, worker):
        faults.worker_killed(photos, tmp_path / "study", worker, "--scheduler", address)
    assert faults.tables(tmp_path / "study") == expected


def test_an_unreachable_scheduler(tmp_path):
    require_dask()
    with socket.socket() as unused, pytest.raises(InputError, match="No Dask scheduler answered"):
        unused.bind(("127.0.0.1", 0))
        Study(tmp_path, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


def test_a_disk_that_fills_at_any_write_loses_nothing(photos, tmp_path, command, monkeypatch):
    def run(study):
        return command("extract", photos, "-o", study, "--jobs", 1)

    def filling_after(allowed, opened=Path.open):
        writes = itertools.count()

        def open(path, mode="r", *arguments, **options):
            if mode != "wb" or next(writes) < allowed:
                return opened(path, mode, *arguments, **options)
            with opened(path, mode) as file:
                file.write(b"a part")
            raise OSError(errno.ENOSPC, "No space left on device")

        return open

    run(tmp_path / "clean")
    # Each try gets a little further, so the fault meets every kind of write.
    for allowed in range(40):
        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", filling_after(allowed))
            status, printed = run(tmp_path / "study")
        if status == 0:
            break
        assert (status, "No space left" in printed) == (2, True)
    assert allowed > 10
    assert faults.tables(tmp_path / "study") == faults.tables(tmp_path / "clean")
    assert not list(tmp_path.rglob("*.partial"))


def test_an_unreadable_photo_fails_and_is_tried_again(photos, tmp_path, monkeypatch):
    def read_bytes(path, read=Path.read_bytes):
        if path.name == "f01.jpg":
            raise PermissionError(errno.EACCES, "Permission denied")
        return read(path)

    study = Study(tmp_path / "study", jobs=1, progress=False)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", read_bytes)
        assert "Permission denied" in study.extract(photos).photos.reason[0]
    assert study.extract(photos).photos.used.all()
