"""Sharing out work: among threads, or wherever the user has told joblib to send it."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from tqdm import tqdm

_WORTH_A_THREAD = 200_000  # steps, each of some nanoseconds: a row through a tree, or a cell copied
_PART = 2**24  # steps between one chance to hear Ctrl-C and the next


def n_workers(n_jobs: int | None) -> int:
    backend, default = get_active_backend(prefer="threads")
    # Dask answers with all of its cores, however few are asked for.
    return 1 if n_jobs == 1 else backend.effective_n_jobs(n_jobs or default or 1)


def worth_sharing(steps: int, n_jobs: int | None) -> bool:
    return steps >= 2 * _WORTH_A_THREAD and n_workers(n_jobs) > 1


def on_workers(
    method: Callable[[Any, Any], Any], owner: Any, tasks: Iterable[Any], n_jobs: int | None
) -> Generator[Any, None, None]:
    """``method(owner, task)`` for each task, in order: here, on threads or on a cluster."""
    if n_jobs == 1 or getattr(get_active_backend(prefer="threads")[0], "uses_threads", False):
        yield from _on_threads(lambda task: method(owner, task), tasks, n_workers(n_jobs))
    else:
        yield from joblib_pool(n_jobs)(delayed(method)(owner, task) for task in tasks)


def joblib_pool(n_jobs: int | None) -> Parallel:
    """One that hands over each result as it comes, if the user's backend can."""
    streams = get_active_backend(prefer="threads")[0].supports_return_generator
    return Parallel(n_jobs, prefer="threads", return_as="generator" if streams else "list")


def with_progress(parts: Iterable[Any], total: int, unit: str) -> Iterator[Any]:
    """Count the parts' items on stderr: with a bar on a terminal, or else a line for each tenth."""
    with tqdm(total=total, unit=unit, disable=None) as bar:
        done = 0
        for part in parts:
            before, done = done, done + len(part)
            bar.update(len(part))
            if bar.disable and 10 * done // total > 10 * before // total:
                print(f"mini_et: {done}/{total} {unit}s", file=sys.stderr)
            yield part


def in_parts(function: Callable[[slice], None], n: int, cost: int, n_jobs: int | None) -> None:
    """Call ``function`` on slices that cover ``n`` items of ``cost`` steps each. Threads only."""
    most = min(n, n * cost // _WORTH_A_THREAD)
    if most < 2:
        return function(slice(0, n))
    n_threads = min(n_workers(n_jobs), os.cpu_count() or 1)  # not a cluster's cores
    n_parts = min(most, n_threads * (1 + n * cost // (n_threads * _PART)))
    parts = [slice(n * k // n_parts, n * (k + 1) // n_parts) for k in range(n_parts)]
    list(_on_threads(function, parts, n_threads))


def _on_threads(function: Callable[[Any], Any], tasks: Iterable[Any], n: int) -> Iterator[Any]:
    if n == 1:
        yield from map(function, tasks)
        return
    with ThreadPoolExecutor(n) as pool:  # joblib's own would look for results only every 10 ms
        yield from pool.map(function, tasks)
