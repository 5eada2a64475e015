"""Timing by turns, so that a slow spell on the machine falls on everyone."""

from collections.abc import Callable
from functools import partial

from mini_et import study

ROUNDS = 3
PATIENCE = 1.0  # seconds; a run longer than this is not repeated

seconds = partial(study.seconds, repeats=1)


def race(runs: dict[str, Callable[[], float]]) -> dict[str, float]:
    """Each entry runs once and returns its time. Keep each one's best."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            if min(times[name], default=0) < PATIENCE:
                times[name].append(run())
    return {name: min(found) for name, found in times.items()}
