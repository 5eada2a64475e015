"""Tallying a node's rows in buckets of codes, to bound the score of any cut in each bucket.

Count each channel from the node's mean. A cut's gain then depends only on the left side's weight W
and its sums S, and is convex in them. Inside a bucket, S can climb no higher than if the rows that
raise it came first, and fall no lower than if they came last. So the best gain at those two
corners and at the bucket's two ends bounds the gain of every cut between.
"""

from typing import NamedTuple

from numpy.typing import NDArray

from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import (
    LANES,
    Lanes,
    Mask,
    first_lane,
    full,
    greater,
    largest,
    load,
    pick,
    store,
    to_bits,
    to_mask,
    where,
)

from .codes import GAP, is_exact
from .records import Data, Rules, Scratch, Search
from .score import TIE, add_up, deviation, node_score, too_small, weight_of, x_log_x

# `Search.tallies` is a run of tables, each with a row for each bucket. COUNT, WEIGHT and SUMS end
# as running totals. A bucket's bound goes in SINGLE if it holds one known value, or else in MIXED.
COUNT, WEIGHT, OWN_WEIGHT, SINGLE, MIXED, SUMS = range(6)
MEAN, ABOVE, BELOW = range(3)  # in `Search.means`

_ROWS_PER_BUCKET, _MOST_BUCKETS = 5, 256


class Node(NamedTuple):
    """A node's rows, classes or outputs, weight, and score without a cut."""

    n: int
    n_channels: int
    weight: float
    score: float


class Buckets(NamedTuple):
    """Bucket 1 holds a lane's least code alone. Gaps go in bucket 0, or after the last value."""

    size: int
    low: Lanes  # the least code
    spacing: Lanes  # if each bucket holds one exact code, the step to the next; or else 0
    last: Lanes  # the bucket of the greatest code
    end: Lanes  # the last bucket that is not empty
    exact_low: Mask  # whether the least code is exact


def n_tallies(n_rows: int, n_channels: int) -> int:
    """The rows that `Search.tallies` needs."""
    return (SUMS + 2 * n_channels) * (min(n_rows // 2 + 4, _MOST_BUCKETS) + 3)


@step
def centre(data: Data, search: Search, rows: NDArray, entropy: bool, scratch: Scratch) -> Node:
    """Fill in ``means``, and sum up the node."""
    n_channels, weight = add_up(data, rows, scratch)
    for k in range(n_channels):
        mean, low, high = scratch.totals[scratch.channels[k]] / weight, 0.0, 0.0
        for i in range(len(rows) if data.y.shape[1] else 0):
            y = deviation(data, rows, rows[i], k)
            low, high = y if y < low else low, y if y > high else high
        search.means[k, MEAN] = mean
        search.means[k, ABOVE] = 1.0 / max(high - mean, 1e-300)
        search.means[k, BELOW] = 1.0 / max(mean - low, 1e-300)
    return Node(len(rows), n_channels, weight, node_score(n_channels, weight, entropy, scratch))


@step
def choose_buckets(
    data: Data,
    search: Search,
    n: int,
    lanes: int,
    low: Lanes,
    high: Lanes,
    spacing: Lanes,
    gaps_right: int,
    scratch: Scratch,
) -> Buckets:
    """Fill in ``slots``: a bucket for each value if they are few, or else for each stretch."""
    span = where(to_mask(lanes) & (high >= low + 1.0), high - low, 0.0)
    single = span <= spacing * min(n // 2 + 4, _MOST_BUCKETS)
    n_mixed = min(n // _ROWS_PER_BUCKET + 2, _MOST_BUCKETS)
    scale = where(span == 0.0, 0.0, where(single, 1.0 / spacing, n_mixed / span))
    last = where(single, span * scale, n_mixed) + 1.0
    end = where(to_mask(gaps_right), last + 1.0, last)
    for_gaps = where(to_mask(gaps_right), end, 0.0)
    for i in range(n):
        x = load(search.codes, i)
        store(search.slots, i, where(x < GAP, (x - low) * scale + 1.999999, for_gaps))
    exact_low = ~lanes
    for lane in range(LANES):
        exact_low |= is_exact(data, scratch.batch[lane], int(pick(low, lane))) << lane
    size = int(pick(largest(end), 0)) + 1
    return Buckets(size, low, where(single, spacing, 0.0), last, end, to_mask(exact_low))


@step
def tally(
    data: Data,
    search: Search,
    rows: NDArray,
    node: Node,
    size: int,
    lanes: int,
    rules: Rules,
    scratch: Scratch,
) -> None:
    """Add up each class, or what raises each output and then what lowers it."""
    tallies, regression = search.tallies, data.y.shape[1]

    def add(i: int, table: int, amount: float) -> None:
        rest = lanes
        while rest:
            lane, rest = first_lane(rest), rest & (rest - 1)
            tallies[table * size + search.slots[i, lane], lane] += amount

    for row in range((SUMS + node.n_channels + regression) * size):
        store(tallies, row, full(0.0))
    for i in range(node.n if rules.min_samples_leaf > 1 else 0):
        add(i, COUNT, 1.0)
    i = 0
    for k in range(1 if regression else node.n_channels):
        end = data.class_end[scratch.channels[k]]
        while i < node.n and rows[i] < end:
            add(i, OWN_WEIGHT if regression else SUMS + k, weight_of(data, rows[i]))
            i += 1
    for k in range(regression):
        for i in range(node.n):
            amount = deviation(data, rows, rows[i], k) - search.means[k, MEAN]
            add(i, SUMS + k + regression * (amount < 0), abs(amount) * weight_of(data, rows[i]))


@step
def bound_scores(
    data: Data, search: Search, node: Node, buckets: Buckets, rules: Rules
) -> tuple[Lanes, Lanes]:
    """Return each lane's best score between buckets, and a bound on its best anywhere."""
    tallies, size, regression = search.tallies, buckets.size, data.y.shape[1]
    count = weight = full(0.0)
    for b in range(size):
        own = load(tallies, OWN_WEIGHT * size + b)
        for k in range(0 if regression else node.n_channels):
            own += load(tallies, (SUMS + k) * size + b)
        count, weight = count + load(tallies, COUNT * size + b), weight + own
        store(tallies, OWN_WEIGHT * size + b, own)
        store(tallies, COUNT * size + b, count)
        store(tallies, WEIGHT * size + b, weight)

    any_mixed = to_bits((buckets.spacing == 0.0) & (~buckets.exact_low | (buckets.last > 1.0)))
    for k in range(node.n_channels):
        mean, total, before, at_start = search.means[k, MEAN], full(0.0), full(0.0), full(0.0)
        for b in range(size):
            own, weight = load(tallies, OWN_WEIGHT * size + b), load(tallies, WEIGHT * size + b)
            after = node.weight - weight
            # What raises the sum and what lowers it, with the least weight that each can have.
            w_up = up = load(tallies, (SUMS + k) * size + b)
            if regression:
                down = load(tallies, (SUMS + regression + k) * size + b)
                w_up, w_down = up * search.means[k, ABOVE], down * search.means[k, BELOW]
            else:
                w_down = own - w_up
                up, down = w_up * (1.0 - mean), w_down * mean
            at_end = gain(total + up - down, weight, after, mean, node, rules)
            if any_mixed:
                peak = gain(total + up, before + w_up, after + w_down, mean, node, rules)
                trough = gain(total - down, before + w_down, after + w_up, mean, node, rules)
                most = greater(greater(at_start, at_end), greater(peak, trough))
                store(tallies, MIXED * size + b, load(tallies, MIXED * size + b) + most)
            total, before, at_start = total + up - down, weight, at_end
            store(tallies, SINGLE * size + b, load(tallies, SINGLE * size + b) + at_end)
            store(tallies, (SUMS + k) * size + b, total)

    found = hopes = at_start = full(-1.0)
    store(tallies, MIXED * size, full(-1.0))
    for b in range(1, size):
        at_end = node.score + load(tallies, SINGLE * size + b)
        count, weight = load(tallies, COUNT * size + b), load(tallies, WEIGHT * size + b)
        at_end = where((b < buckets.end) & allowed(count, weight, node, rules), at_end, -1.0)
        single = (buckets.spacing > 0.0) | (b > buckets.last)
        single = single | buckets.exact_low if b == 1 else single
        inside = node.score + load(tallies, MIXED * size + b)
        bound = where(single, greater(at_start, at_end), inside)
        bound = where(load(tallies, OWN_WEIGHT * size + b) > 0.0, bound, -1.0)
        store(tallies, SINGLE * size + b, where(single, bound, -1.0))
        store(tallies, MIXED * size + b, where(single, -1.0, bound))
        found, hopes, at_start = greater(at_end, found), greater(bound, hopes), at_end
    return found, hopes


@step
def gain(
    total: Lanes, w_left: Lanes, w_right: Lanes, mean: float, node: Node, rules: Rules
) -> Lanes:
    """One channel's part of a cut's gain, from the left side's sum about the node's mean."""
    unit = 1.0 / node.weight  # a share below TIE is rounding error
    left, right = greater(w_left * unit, TIE), greater(w_right * unit, TIE)
    if not rules.entropy:
        return total * unit * total * (left + right) / (left * right)
    left, right = mean * node.weight * left, mean * node.weight * right
    return left * x_log_x(1.0 + total / left) + right * x_log_x(1.0 - total / right)


@step
def allowed(n_left: Lanes, w_left: Lanes, node: Node, rules: Rules) -> Mask:
    """Rows are not counted unless a leaf needs more than one."""
    w_right = node.weight * (1.0 + TIE) - w_left
    small_left = too_small(n_left + (rules.min_samples_leaf == 1) * 1.0, w_left, rules)
    return ~(small_left | too_small(node.n - n_left, w_right, rules))
