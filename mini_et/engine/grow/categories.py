"""Categorical columns. Each level gets a stand-in number, and the lane is then cut as any other."""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import Record
from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import LANES, Lanes, first_lane, put

from .chance import SUBSET, derive, uniform
from .codes import GAP
from .level_order import MANY_LEVELS, explained, order_levels
from .records import Data, Scratch, Search


@step
def recode(
    key: np.uint64,
    data: Data,
    search: Search | None,
    rows: NDArray,
    coded: bool,
    lanes: int,
    low: Lanes,
    high: Lanes,
    scratch: Scratch,
) -> tuple[Lanes, Lanes, int]:
    """Replace levels by stand-ins from 0 up. Return the new ranges, and the bits of those lanes."""
    categorical = 0
    for lane in range(LANES if data.has_categories else 0):
        categorical |= lanes & (data.n_levels[scratch.batch[lane]] > 0) << lane
    rest = categorical
    while rest:
        lane, rest = first_lane(rest), rest & (rest - 1)
        column, stand_in = scratch.batch[lane], scratch.level_values[lane]
        own_key, n_levels = derive(key, SUBSET, column), np.int64(data.n_levels[column])
        if search is not None and coded:
            count = _list_levels(search.codes, len(rows), lane, n_levels, scratch)
        else:
            count = _list_levels(scratch.values, len(rows), lane, n_levels, scratch)
        present = scratch.levels[lane, 1 : count + 1]
        if search is None:
            top = _draw_subset(own_key, present, stand_in)
        else:
            top = order_levels(own_key, data, search, rows, column, present, stand_in, scratch)
        low, high = put(low, lane, 0.0), put(high, lane, top)
        stand_in[n_levels] = GAP if coded else np.nan
        for i in range(len(rows)):
            if search is not None and coded:
                search.codes[i, lane] = stand_in[scratch.row_levels[i]]
            else:
                scratch.values[i, lane] = stand_in[scratch.row_levels[i]]
    return low, high, categorical


@step
def rate_columns(
    key: np.uint64, data: Data, search: Search, rows: NDArray, scratch: Scratch
) -> None:
    """Before a tree's search: note how much each column of many levels explains of all its rows."""
    for column in range(len(data.n_levels)):
        n_levels = np.int64(data.n_levels[column])
        if n_levels > MANY_LEVELS:
            for i in range(len(rows)):
                search.codes[i, 0] = data.codes[column * len(data.origin) + rows[i]]
            count = _list_levels(search.codes, len(rows), 0, n_levels, scratch)
            present = scratch.levels[0, 1 : count + 1]
            search.explained[column] = explained(key, data, search, rows, column, present, scratch)


@step
def _list_levels(table: NDArray, n: int, lane: int, n_levels: int, scratch: Scratch) -> int:
    """Fill in ``row_levels``, where a gap is one more level. List and count the real ones."""
    levels, level_of, met = scratch.levels[lane], scratch.row_levels, scratch.levels[LANES]
    for i in range(n):
        x = table[i, lane]
        level = level_of[i] = int(x if x < n_levels else n_levels)
        met[level] = 1
    count, met[n_levels] = 0, 0
    for k in range(min(n, n_levels)):  # go through the levels or the rows, whichever are fewer
        level = level_of[k] if n < n_levels else k
        levels[count + 1] = level
        count, met[level] = count + met[level], 0
    levels[0] = count
    return count


@step
def _draw_subset(key: np.uint64, present: NDArray, stand_in: NDArray) -> float:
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
