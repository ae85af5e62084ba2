"""Runs the parser over many files, on this machine's cores or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any

from sublens.errors import SublensError
from sublens.transcripts.batch import Parsed, parse_batch
from sublens.transcripts.location import Job

# Below this, starting workers takes longer than the work.
PARALLEL_BYTES = 24 * 1024 * 1024
BATCH_BYTES = 32 * 1024 * 1024
# Opening a file costs about as much as parsing this much.
_FILE_BYTES = 64 * 1024
_MAX_WORKERS = 8
# Results wait in memory for the database, so only this many are asked for ahead.
_BATCHES_AHEAD = 16
_CHECK_SECONDS = 1.0


@contextmanager
def parsing(jobs: list[Job], keeps_text: bool, scheduler: str | None) -> Iterator[Iterator[Parsed]]:
    """Starts at once, so that the workers are busy while the caller opens the database."""
    work = sum(map(_work, jobs))
    if scheduler is None and work < PARALLEL_BYTES:
        yield _parse_here(jobs, keeps_text)
        return
    waiting = deque(_batches(jobs, work))
    with _cluster(scheduler) if scheduler else _local_pool(len(waiting)) as executor:
        running: set[Future[Parsed]] = set()

        def submit() -> None:
            while waiting and len(running) < _BATCHES_AHEAD:
                running.add(executor.submit(parse_batch, waiting.popleft(), keeps_text))

        def stop() -> None:
            if scheduler:
                for future in running:
                    future.cancel()
            else:
                _end_workers(executor)

        def results() -> Iterator[Parsed]:
            while running:
                done = wait(running, _CHECK_SECONDS, FIRST_COMPLETED).done
                if not (done or scheduler) and _has_dead_worker(executor):
                    _end_workers(executor)
                for future in done:
                    running.remove(future)
                    parsed = future.result()
                    waiting.extendleft([job] for job in parsed.unfinished)
                    submit()
                    yield parsed
            # The workers' memory is free before the database needs its own.
            stop()

        try:
            submit()
            yield results()
        except BrokenExecutor:
            raise SublensError("A worker process died, so nothing was loaded. Run the load again.") from None
        finally:
            stop()


def _work(job: Job) -> int:
    is_append = job.cursor and job.cursor.offset and job.cursor.offset <= job.size
    return job.size - (job.cursor.offset if is_append else 0) + _FILE_BYTES  # type: ignore[union-attr,operator]


def _batches(jobs: list[Job], work: int) -> Iterator[list[Job]]:
    """Huge files go first and batches shrink towards the end, so that the workers finish together."""
    batch, size = [], 0
    for job in sorted(jobs, key=lambda job: (_work(job) < BATCH_BYTES, job.path)):
        batch.append(job)
        size += _work(job)
        if size >= min(BATCH_BYTES, max(work // 6, BATCH_BYTES // 8)):
            yield batch
            batch, size, work = [], 0, work - size
    if batch:
        yield batch


def _parse_here(jobs: list[Job], keeps_text: bool) -> Iterator[Parsed]:
    while jobs:
        parsed = parse_batch(jobs, keeps_text)
        jobs = parsed.unfinished
        yield parsed


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


def _local_pool(batch_count: int) -> Executor:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = max(1, min(cores, _MAX_WORKERS, batch_count))
    if can_fork():
        return ProcessPoolExecutor(count, get_context("fork"), _follow_parent, (os.getpid(),))
    # Unlike multiprocessing's spawn, loky does not run the caller's script again in each worker.
    import loky

    pool: Executor = loky.ProcessPoolExecutor(count, initializer=_follow_parent, initargs=(os.getpid(),))
    return pool


def _has_dead_worker(pool: Any) -> bool:
    return any(worker.exitcode for worker in list(pool._processes.values()))


def _end_workers(pool: Any) -> None:
    """A killed worker can leave a lock held or half a result in a pipe, and a polite shutdown then waits for ever."""
    for worker in list(pool._processes.values()):
        worker.terminate()
    pool._result_queue._writer.close()
    pool._call_queue._reader.close()


def _follow_parent(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends the worker if the parent is killed."""

    def watch() -> None:
        while os.getppid() == first_parent:
            time.sleep(0.2)
        os._exit(1)

    # On Windows a launcher may stand between the two.
    first_parent = os.getppid() if sys.platform == "win32" else parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise SublensError('--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from None
    try:
        with Client(address, timeout=10, set_as_default=False) as client:  # type: ignore[no-untyped-call]
            client.wait_for_workers(1, timeout=30)
            yield client.get_executor(pure=False)
    except (OSError, ValueError, KilledWorker) as error:
        raise SublensError(f"The Dask cluster at {address} failed, so nothing was loaded: {error}") from None
