"""The Extra-Trees cut: drawn uniformly between a column's smallest and largest value."""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import (
    Lanes,
    Mask,
    full,
    greater,
    integers,
    load,
    pick,
    to_bits,
    to_mask,
    where,
)

from .chance import CUT, GAP_SIDE, toss, uniform
from .reading import send_gaps_left
from .records import Data, Scratch


@step
def propose_drawn(
    key: np.uint64,
    data: Data,
    n: int,
    lanes: int,
    categorical: int,
    low: Lanes,
    high: Lanes,
    gaps: Mask,
    scratch: Scratch,
) -> tuple[Lanes, int]:
    """Return a cut for each lane, and the bits of those whose gaps have been sent left."""
    cuts = where(to_mask(categorical), 0.5, draw_cuts(key, scratch.batch, low, high))
    if not data.has_gaps:
        return cuts, 0
    gaps_left = lanes & to_bits(gaps & (low < high) & toss(key, GAP_SIDE, scratch.batch))
    if gaps_left:
        send_gaps_left(scratch.values, n, gaps_left, np.inf, -np.inf)
    return where(low == high, np.inf, cuts), gaps_left  # one value: part it from the gaps


@step
def draw_cuts(key: np.uint64, batch: NDArray, low: Lanes, high: Lanes) -> Lanes:
    return between(low, high, uniform(key, CUT, integers(batch, 0)))


@step
def between(low: Lanes, high: Lanes, share: Lanes) -> Lanes:
    """A share of the way up, with ``low <= cut < high`` so that neither child is empty."""
    cuts = (1.0 - share) * low + share * high  # high - low could overflow
    return where((low <= cuts) & (cuts < high), cuts, low)


@step
def midpoint(under: float, above: float) -> float:
    return pick(between(full(under), full(above), full(0.5)), 0)


@step
def neighbours(values: NDArray, n: int, cuts: Lanes) -> tuple[Lanes, Lanes]:
    """The last value that each cut sends left, and the first that it sends right."""
    under, above = full(-np.inf), full(np.inf)
    for i in range(n):
        x = load(values, i)
        left, right = where(x <= cuts, x, -np.inf), where(x > cuts, x, np.inf)
        under, above = greater(left, under), where(right < above, right, above)
    return under, above
