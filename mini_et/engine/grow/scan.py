"""Finding a column's best cut among the buckets that could hold it: sort them, and try each."""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import (
    LANES,
    first_lane,
    full,
    largest,
    load,
    pick,
    to_bits,
    to_mask,
    where,
)
from mini_et.engine.machine.sort import POSITION, settle, sort_keys

from .buckets import COUNT, MEAN, MIXED, SINGLE, SUMS, WEIGHT, Buckets, Node, allowed, gain
from .codes import GAP, decode, is_exact, true_value
from .drawn import midpoint
from .records import Data, Rules, Scratch, Search
from .score import TIE, deviation, weight_of

PLACE, N_LEFT, W_LEFT, MOVED = range(4)  # rows of `Search.stops`


@step
def scan_lane(
    data: Data,
    search: Search,
    rows: NDArray,
    node: Node,
    buckets: Buckets,
    lane: int,
    floor: float,
    takes_last: bool,
    rules: Rules,
    scratch: Scratch,
) -> tuple[float, float, float]:
    """Return a lane's best score, if above ``floor``; its cut; and the last code to go left.

    Rows move to the left side in rising order, and each bucket starts from its running totals.
    Wherever the value changes the sums are noted, and every eight such stops are scored together.
    The code has a half added if only some of its rows go left.
    """
    tallies, stops, moved, size = search.tallies, search.stops, search.moved, buckets.size
    half, count = _sort_survivors(data, search, rows, buckets, lane, floor, scratch)
    order = search.keys[half, :count]
    best, best_place, n_stops, bucket, n_left, w_left = -1.0, 0, 0, 0, 0.0, 0.0
    for place in range(len(order)):
        i = order[place] & POSITION
        here = i - node.n if i >= node.n else int(np.int64(search.slots[i, lane]))
        if here != bucket:
            bucket = here
            n_left = tallies[COUNT * size + here - 1, lane]
            w_left = tallies[WEIGHT * size + here - 1, lane]
            for k in range(node.n_channels):
                total = tallies[(SUMS + k) * size + here - 1, lane]
                moved[scratch.channels[k]] = total + search.means[k, MEAN] * w_left
        before = max(0, place - 1)
        if order[place] >> 32 > order[before] >> 32 or search.tied[place] > search.tied[before]:
            stops[PLACE, n_stops], stops[N_LEFT, n_stops] = place, n_left
            stops[W_LEFT, n_stops] = w_left
            for k in range(node.n_channels):
                stops[MOVED + k, n_stops] = moved[scratch.channels[k]]
            n_stops += 1
        if i < node.n:
            own = weight_of(data, rows[i])
            n_left, w_left = n_left + 1.0, w_left + own
            if data.y.shape[1] == 0:
                moved[data.label[rows[i]]] += own
            for k in range(data.y.shape[1]):
                moved[k] += own * deviation(data, rows, rows[i], k)
        if n_stops < LANES and place < len(order) - 1:
            continue

        score, weight = full(node.score), load(stops, W_LEFT)
        for k in range(node.n_channels):
            total = load(stops, MOVED + k) - search.means[k, MEAN] * weight
            score += gain(total, weight, node.weight - weight, search.means[k, MEAN], node, rules)
        valid = to_mask((1 << n_stops) - 1) & allowed(load(stops, N_LEFT), weight, node, rules)
        top, n_stops = pick(largest(where(valid, score, -2.0)), 0), 0
        if takes_over(top, best, takes_last):
            best = max(best, top)
            tied = to_bits(valid & (score >= best * (1.0 - TIE)))
            while tied & (tied - 1) and takes_last:
                tied &= tied - 1
            best_place = int(stops[PLACE, first_lane(tied)])
    if best < 0.0:
        return best, 0.0, 0.0

    def value(key: int) -> float:
        if is_exact(data, scratch.batch[lane], key >> 32):
            return decode(data, scratch.batch[lane], key >> 32)
        return true_value(data, rows[key & POSITION], scratch.batch[lane])

    under, above = order[best_place - 1], order[best_place]
    cut = np.inf if above >> 32 == GAP else midpoint(value(under), value(above))
    return best, cut, (under >> 32) + 0.5 * (under >> 32 == above >> 32)


@step
def takes_over(score: float, best: float, takes_last: bool) -> bool:
    return score >= best * (1.0 - TIE) if takes_last else score > best * (1.0 + TIE)


@step
def _sort_survivors(
    data: Data,
    search: Search,
    rows: NDArray,
    buckets: Buckets,
    lane: int,
    floor: float,
    scratch: Scratch,
) -> tuple[int, int]:
    """List what is to be scanned in rising order. Return where in ``keys``, and how many.

    An entry holds a code above a position: that of a row, or n + b for all of bucket b.
    """
    tallies, keys, size, n = search.tallies, search.keys, buckets.size, len(rows)
    low, spacing = int(pick(buckets.low, lane)), int(pick(buckets.spacing, lane))
    count, mixed, last = 0, False, int(pick(buckets.last, lane))
    for b in range(1, size):
        keys[0, count] = (GAP if b > last else low + (b - 1) * spacing) << 32 | n + b
        count += tallies[SINGLE * size + b, lane] >= floor
        mixed |= tallies[MIXED * size + b, lane] >= floor
    n_single = count
    for i in range(n if mixed else 0):
        keys[0, count] = i
        count += tallies[MIXED * size + search.slots[i, lane], lane] >= floor
    for place in range(n_single, count):
        keys[0, place] |= np.int64(search.codes[keys[0, place], lane]) << 32
    half = sort_keys(keys, count, GAP, search.digits) if mixed else 0
    order, tied, start = keys[half], search.tied, 0
    for stop in range(1, count + 1):  # rows that share an inexact code are sorted by true value
        code, tied[stop - 1] = order[stop - 1] >> 32, 0.0
        if stop == count or order[stop] >> 32 != code:
            if stop > start + 1 and not is_exact(data, scratch.batch[lane], code):
                for k in range(start, stop):
                    tied[k] = true_value(data, rows[order[k] & POSITION], scratch.batch[lane])
                settle(tied[start:stop], order[start:stop])
            start = stop
    return half, count
