"""Timing by turns and in both orders, so that no slow spell or warm cache favours anyone."""

from collections.abc import Callable
from timeit import timeit

PATIENCE = 20.0  # seconds; a longer run is not repeated
ENOUGH = 1.0  # seconds; a race that has lasted this long gets no extra rounds
MOST_PAIRS = 4


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    return timeit(action, number=repeats) / repeats


def race(runs: dict[str, Callable[[], float]], pairs: int = 1) -> dict[str, list[float]]:
    """Every time that each run returns, over at least ``pairs`` rounds forwards and back."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for done in range(MOST_PAIRS):
        if done >= pairs and sum(map(sum, times.values())) > ENOUGH:
            break
        for name in [*runs, *reversed(runs)]:
            if min(times[name], default=0) < PATIENCE:
                times[name].append(runs[name]())
    return times


def best(runs: dict[str, Callable[[], float]]) -> dict[str, float]:
    """Each run's least time: other work on the machine only ever adds to it."""
    return {name: min(times) for name, times in race(runs).items()}
