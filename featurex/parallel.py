"""Parallel execution of independent tasks, on this computer or on a Dask cluster."""

import gc
import logging
import operator
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from featurex.errors import InputError
from featurex.progress import with_progress

Task = TypeVar("Task")
Result = TypeVar("Result")

log = logging.getLogger("featurex")
# One BLAS thread everywhere keeps results the same for any number of jobs.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}
# loky treats growth of 300 MB as a memory leak, and restarts the worker with a warning. The networks and a large
# photo need more than that.
_MEMORY_ALLOWANCE = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
# Linux would give each freed picture or matrix back to the system, and then clear new pages for the next one.
_REUSED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20)}
# The number of tasks that are queued for each process. This limits the memory of waiting tasks and results.
_AHEAD = 4
_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Workers:
    """A runner of tasks.

    Tasks run on `jobs` processes (None for all cores) or on the cluster of a Dask `scheduler`. `progress` shows a
    progress bar.
    """

    jobs: int | None = 1
    progress: bool = False
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.scheduler:
            _cluster(self.scheduler)

    def map(
        self,
        function: Callable[[Task], Result],
        tasks: Sequence[Task],
        label: str,
        least: int = 2,
        crashed: Callable[[Task], Result] | None = None,
        worth_it: bool = True,
    ) -> Iterator[Result]:
        """Apply a function to each task, and yield the results in the order of the tasks.

        No processes are started for fewer than `least` tasks, or if `worth_it` is false. The tasks of a worker that
        dies are run again. `crashed` gives the result for a task that also kills its worker when it runs alone.
        """
        if not tasks:
            return
        jobs, function = self._processes, partial(_leaving_no_garbage, function)
        if self.scheduler:
            results = _on_cluster(self.scheduler, function, tasks, crashed or _raise_worker_crash)
        elif jobs > 1 and len(tasks) >= least and worth_it:
            results = _on_processes(jobs, function, tasks, crashed or _raise_worker_crash)
        else:
            results = _in_this_process(function, tasks)
        yield from with_progress(results, len(tasks), label) if self.progress and sys.stderr else results

    def call_each(self, calls: Sequence[Callable[[], Any]], label: str, worth_it: bool = True) -> list[Any]:
        """Call several different functions, and return their results in order."""
        call: Any = operator.call
        return list(self.map(call, calls, label, worth_it=worth_it))

    def prepare(self, *preparations: Callable[[], object]) -> None:
        """Give idle processes work that later tasks would need, such as compiling.

        This only saves time. Nothing waits for the work or notices its failure, so it must write nothing to a study.
        """
        if not self.scheduler and self._processes > 1:
            with suppress(BrokenExecutor):
                pool = _pool(self._processes)
                for preparation in preparations:
                    pool.submit(preparation)

    @property
    def _processes(self) -> int:
        from loky import cpu_count

        return self.jobs or cpu_count()


def collect_garbage_rarely() -> None:
    """Make garbage collection rare, in a process that featurex owns.

    Imports, compiling and figures make many objects and little garbage.
    """
    gc.set_threshold(50_000)


def _leaving_no_garbage(function: Callable[[Task], Result], task: Task) -> Result:
    """Run a task, and then free its reference cycles. A caught error can hold a whole photo in such a cycle."""
    result = function(task)
    gc.collect(0)
    return result


@contextmanager
def opencv_on_one_thread() -> Iterator[None]:
    """Run OpenCV on one thread, so that results are the same in any process, then restore the caller's settings."""
    import cv2

    threads, intel = cv2.getNumThreads(), cv2.ipp.useIPP()
    cv2.setNumThreads(1)
    # The rounding of Intel's routines depends on where the arrays lie in memory. This setting applies only to the
    # calling thread.
    cv2.ipp.setUseIPP(False)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
        cv2.ipp.setUseIPP(intel)


def _in_this_process(function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    from threadpoolctl import threadpool_limits

    with ExitStack() as limits:
        modules = 0
        for task in tasks:
            # A task may import a library that brings its own BLAS.
            if modules != (modules := len(sys.modules)):
                limits.enter_context(threadpool_limits(1))
            yield function(task)


def _submitted(submit: Callable[[Task], Future], tasks: Sequence[Task], ahead: int) -> Iterator[Future]:
    waiting: deque[Future] = deque()
    for task in tasks:
        waiting.append(submit(task))
        if len(waiting) >= ahead:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _on_processes(
    jobs: int, function: Callable[[Task], Result], tasks: Sequence[Task], crashed: Callable[[Task], Result]
) -> Iterator[Result]:
    done = suspects = 0
    while done < len(tasks):
        pool = _pool(jobs)
        # After a worker has died, the unfinished tasks run one at a time, to find the task that killed it.
        alone = done < suspects
        try:
            for future in _submitted(
                partial(pool.submit, function), tasks[done : done + 1 if alone else None], _AHEAD * jobs
            ):
                yield future.result()
                done += 1
        except BrokenExecutor:
            if alone:
                yield crashed(tasks[done])
                done += 1
            else:
                suspects = done + _AHEAD * jobs
        except BaseException:
            # No worker may write to the study after the command has released its lock.
            pool.shutdown(kill_workers=True)
            raise


def _pool(jobs: int) -> Any:
    from loky import get_reusable_executor

    return get_reusable_executor(
        jobs,
        timeout=30,
        initializer=_set_up_worker,
        initargs=(os.getpid(),),
        env=_ONE_THREAD | _MEMORY_ALLOWANCE | _REUSED_MEMORY,
    )


def _set_up_worker(parent: int) -> None:
    """Set up a worker process so that it ignores Ctrl-C and exits when its parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher may stand between the parent and the worker. There, the pool's idle timeout ends a worker
    # that has lost its parent.
    if sys.platform != "win32":
        threading.Thread(target=watch, daemon=True).start()


def _on_cluster(
    address: str, function: Callable[[Task], Result], tasks: Sequence[Task], crashed: Callable[[Task], Result]
) -> Iterator[Result]:
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError

    client = _cluster(address)
    threads = sum(client.nthreads().values())
    if not threads:
        log.warning(
            "The scheduler at %s has no workers yet. featurex is waiting for workers to connect.", address
        )

    def submit(task: Task) -> Future:
        # The task is wrapped in one callable, so that Dask does not search its arguments for Dask collections.
        return client.submit(partial(_on_one_thread, function, task), pure=False)

    for task, future in zip(tasks, _submitted(submit, tasks, _AHEAD * max(threads, 8)), strict=True):
        try:
            yield future.result()
        except KilledWorker:
            yield crashed(task)
        except FutureCancelledError as error:
            raise ConnectionError(f"The scheduler at {address} was lost") from error


@cache
def _cluster(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. In the featurex folder, run: pip install ".[dask]"'
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address} ({error}). Check the address that `dask scheduler` "
            "printed."
        ) from error


def _on_one_thread(function: Callable[[Task], Result], task: Task) -> Result:
    _limit_threads(len(sys.modules))
    return function(task)


@cache
def _limit_threads(modules: int) -> None:
    """Limit BLAS to one thread.

    The cache makes this run again whenever the number of modules changes, since a new module may bring its own BLAS.
    """
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)


def _raise_worker_crash(task: object) -> Any:
    raise ChildProcessError("A worker process keeps dying, most likely for lack of memory; try fewer `jobs`")
