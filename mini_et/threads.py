"""Sharing work on arrays among threads. Only growing goes through joblib, to reach clusters."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from joblib import effective_n_jobs

_WORTH_A_THREAD = 200_000  # steps, each of some nanoseconds: a row through a tree, or a cell copied
_PART = 2**24  # steps between one chance to hear Ctrl-C and the next


def in_parts(function: Callable[[slice], Any], n: int, cost: int, n_jobs: int | None) -> list[Any]:
    """Call ``function`` on slices that cover ``n`` items of ``cost`` steps each, in order."""
    most = min(n, n * cost // _WORTH_A_THREAD)
    if most < 2:
        return [function(slice(0, n))]
    n_threads = min(effective_n_jobs(n_jobs), os.cpu_count() or 1)  # not a cluster's cores
    n_parts = min(most, n_threads * (1 + n * cost // (n_threads * _PART)))
    parts = [slice(n * k // n_parts, n * (k + 1) // n_parts) for k in range(n_parts)]
    if n_threads == 1:
        return list(map(function, parts))
    with ThreadPoolExecutor(n_threads) as pool:  # joblib would look for results every 10 ms
        return list(pool.map(function, parts))
