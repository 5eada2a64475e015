"""Categorical columns. Each level gets a stand-in number, and the lane is then cut as any other."""

import numpy as np
from numpy.typing import NDArray

from .chance import SUBSET, below, derive, uniform
from .jit import step
from .lanes import LANES
from .records import Data, Record, Scratch
from .score import deviation, weight_of
from .sort import POSITION, sort_keys

WEIGHT, SUM = LANES, LANES + 1  # rows of Scratch.level_values


@step
def recode_levels(
    key: np.uint64, data: Data, ranks: NDArray | None, rows: NDArray, lane: int, scratch: Scratch
) -> float:
    """Replace a lane's levels by stand-ins from 0 up. Return a bound on them: 0 for one level."""
    values, levels, table = scratch.values, scratch.levels[lane], scratch.level_values
    n_levels, n = np.int64(data.n_levels[scratch.batch[lane]]), len(rows)
    level_of, met = scratch.row_levels, scratch.levels[LANES]  # a gap counts as one more level
    for i in range(n):
        x = values[i, lane]
        level = level_of[i] = np.uint32(np.int64(x if x < n_levels else n_levels))
        met[level] = 1
    count, met[n_levels] = np.uint64(0), 0
    for k in range(min(n, n_levels)):  # look through the levels or the rows, whichever are fewer
        level = np.uint32(level_of[k] if n < n_levels else k)
        levels[count + np.uint64(1)] = level
        count, met[level] = count + met[level], 0
    if ranks is not None:  # levels are ordered by one output, or by the class of one random row
        output = below(data.y.shape[1], key, SUBSET, 0)
        label = data.label[rows[below(n, key, SUBSET, 0)]]
        for i in range(n):
            level, row = level_of[i], rows[i]
            y = deviation(data, rows, row, output) if data.y.shape[1] else data.label[row] == label
            table[WEIGHT, level] += weight_of(data, row)
            table[SUM, level] += weight_of(data, row) * y
    levels[0], present = count, levels[1 : np.int64(count) + 1]
    if ranks is None:
        top = _toss(key, present, table[lane])
    else:
        top = _order_by_mean(present, table[lane], table[WEIGHT], table[SUM], scratch)
    table[lane, n_levels], table[WEIGHT, n_levels], table[SUM, n_levels] = np.nan, 0.0, 0.0
    for i in range(n):
        values[i, lane] = table[lane, level_of[i]]
    return top


@step
def _toss(key: np.uint64, present: NDArray, stand_in: NDArray) -> float:
    """Extra-Trees: stand-ins uniform on [0, 1), until a cut at 0.5 has levels on both sides."""
    if len(present) == 1:
        stand_in[present[0]] = 0.0
        return 0.0
    n_left = 0
    while n_left == 0 or n_left == len(present):
        key, n_left = derive(key, SUBSET, 0), 0
        for k in range(len(present)):
            stand_in[present[k]] = uniform(key, SUBSET, present[k] + 1)
            n_left += stand_in[present[k]] <= 0.5
    return 1.0


@step
def _order_by_mean(
    present: NDArray, stand_in: NDArray, weight: NDArray, total: NDArray, scratch: Scratch
) -> float:
    """Random forest: a level's stand-in is its place in the order of mean targets."""
    low, high = np.inf, -np.inf
    for k in range(len(present)):
        mean = stand_in[present[k]] = total[present[k]] / weight[present[k]]
        total[present[k]] = weight[present[k]] = 0.0  # for the next time
        low, high = min(low, mean), max(high, mean)
    for k in range(len(present)):
        share = (stand_in[present[k]] - low) / (high - low) if high > low else 0.0
        scratch.keys[0, k] = np.int64(share * 2**30) << 32 | present[k]
    done = sort_keys(scratch.keys, len(present), 0, 2**30, scratch.buckets)
    for k in range(len(present)):
        stand_in[scratch.keys[done, k] & POSITION] = k
    return len(present) - 1.0


@step
def save_subset(
    node: Record, lane: int, n_levels: int, scratch: Scratch, subsets: NDArray, start: int
) -> None:
    """Mark the levels that go the other way from gaps. So absent levels follow the gaps."""
    for byte in range(start >> 3, (start + n_levels + 7) >> 3):
        subsets[byte] = 0
    for k in range(1, scratch.levels[lane, 0] + 1):
        level = scratch.levels[lane, k]
        parts = (scratch.level_values[lane, level] <= node.threshold) != node.gap_left
        subsets[(start + level) >> 3] |= parts << (level & 7)
    node.threshold = start
