import os
import weakref
from functools import partial

import numpy as np
import pytest

from featurex.parallel import Workers


def square_or_die(marker, number):
    if number == 5 and not marker.exists():
        marker.touch()
        os._exit(1)
    if number < 0:
        os._exit(1)
    return number**2


def test_the_tasks_of_a_dead_worker_run_again(tmp_path):
    results = Workers(2).map(partial(square_or_die, tmp_path / "died"), range(30), "")
    assert list(results) == [number**2 for number in range(30)]
    assert (tmp_path / "died").exists()


def test_a_task_that_kills_every_worker_is_singled_out(tmp_path):
    task = partial(square_or_die, tmp_path)
    assert list(Workers(2).map(task, [1, 2, -1, 3], "", crashed=str)) == [1, 4, "-1", 9]
    with pytest.raises(ChildProcessError, match="`jobs`"):
        list(Workers(2).map(task, [1, -1], ""))


def test_a_preparation_that_kills_its_worker_costs_no_result(tmp_path):
    Workers(2).prepare(partial(square_or_die, tmp_path, -1))
    assert Workers(2).call_each([partial(pow, 2, 3), partial(str, 4)], "") == [8, "4"]


def test_a_log_gets_whole_lines_and_a_terminal_a_bar(capsys, monkeypatch):
    monkeypatch.setattr("featurex.progress.LOG_SECONDS", 0)
    list(Workers(progress=True).map(abs, range(3), "Counting"))
    log = capsys.readouterr().err
    assert "\r" not in log
    assert [line.split()[:2] for line in log.splitlines()] == [["Counting", f"{n}/3"] for n in (1, 2, 3)]
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    list(Workers(progress=True).map(abs, range(3), "Counting"))
    assert "\rCounting" in capsys.readouterr().err


HELD = weakref.WeakValueDictionary()


def catch_an_error_beside_a_photo(number):
    earlier = len(HELD)
    photo = HELD[number] = np.zeros(1000)  # noqa: F841
    try:
        raise ValueError
    except ValueError as error:
        kept = error  # noqa: F841
    return earlier


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_caught_error_does_not_keep_a_finished_tasks_photo_in_memory(jobs):
    assert max(Workers(jobs).map(catch_an_error_beside_a_photo, range(40), "")) <= 1
