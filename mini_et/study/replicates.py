"""Run an experiment many times, in parallel, with the same result for any number of workers."""

import functools
import sys
import timeit
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from joblib import delayed, wrap_non_picklable_objects
from sklearn.base import BaseEstimator, clone
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from mini_et.engine.machine.threads import joblib_pool
from mini_et.study.results import Results

_thread_pools = functools.cache(ThreadpoolController)


def draw_seeds(seed: int, replicates: int) -> list[int]:
    """Derive one seed a replicate. Asking for more leaves the first ones as they were."""
    if not isinstance(replicates, int | np.integer) or replicates < 2:
        raise ValueError(f"replicates must be a whole number, 2 or more; got {replicates!r}.")
    return (np.random.SeedSequence(seed).generate_state(replicates) >> 1).tolist()


def seeded(model: BaseEstimator, seed: int) -> BaseEstimator:
    """Copy a model and set every ``random_state`` in it, however deeply nested."""
    model = clone(model)
    names = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    # Not `seed` itself, which made the data: the model's draws must not echo the data's.
    return model.set_params(**dict.fromkeys(names, seed + 1))


def _in_worker(task: Callable, argument: Any, settings: dict) -> Any:
    with _thread_pools().limit(limits=1), sklearn.config_context(**settings):
        return task(argument)


def run_all(task: Callable, arguments: Sequence, n_jobs: int | None) -> list:
    """Call ``task`` on each argument. On a terminal, a progress bar appears if the wait is long."""
    task = wrap_non_picklable_objects(task, keep_wrapper=False)  # multiprocessing has plain pickle
    settings = sklearn.get_config()  # each thread has its own
    # BLAS adds in another order on more threads. Its limit is global and OpenMP's is per thread,
    # so it is set both here and in each worker. Warning filters are global too, and threads that
    # each set and restore them can leave them changed.
    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        done = joblib_pool(n_jobs)(delayed(_in_worker)(task, a, settings) for a in arguments)
        if getattr(sys.stderr, "isatty", bool)():
            done = tqdm(done, total=len(arguments), unit="replicate", delay=2, leave=False)
        return list(done)


def tabulate(rows: list) -> pd.DataFrame:
    if not isinstance(rows[0], Mapping):
        raise TypeError(f"The experiment must return a dict of numbers; got {rows[0]!r}.")
    return pd.DataFrame([pd.Series(row) for row in rows]).rename_axis("replicate")


def replicate(
    experiment: Callable[[int], Mapping[Hashable, float]],
    replicates: int = 20,
    *,
    seed: int = 0,
    n_jobs: int | None = -1,
) -> Results:
    """Repeat any experiment with fresh seeds.

    Parameters
    ----------
    experiment : callable
        Takes a seed and returns a dict of named measurements. Name them ``(name, x)`` to get a
        `Results.curve`.
    replicates : int, default=20
    seed : int, default=0
        The source of the replicates' seeds.
    n_jobs : int, default=-1
        How many replicates run at once; -1 is one a core. They run on threads, unless
        ``joblib.parallel_config`` names another backend, such as Dask. Use 1 for timings.

    Returns
    -------
    Results

    Examples
    --------
    >>> def bootstrap_share(seed):
    ...     rows = np.random.RandomState(seed).randint(1000, size=1000)
    ...     return {"distinct": len(set(rows)) / 1000}
    >>> f"{replicate(bootstrap_share, 200).mean('distinct'):.2f}"
    '0.63 [0.63, 0.63]'
    """
    return Results(tabulate(run_all(experiment, draw_seeds(seed, replicates), n_jobs)))


def seconds(action: Callable[[], object], repeats: int = 3) -> float:
    """Time an action by the wall clock.

    Parameters
    ----------
    action : callable
        Called without arguments.
    repeats : int, default=3
        The fastest run counts, since other work on the machine only ever adds time.

    Returns
    -------
    float

    Examples
    --------
    >>> seconds(lambda: sorted(range(1000))) > 0
    True
    """
    return min(timeit.repeat(action, number=1, repeat=repeats))
