"""Reading a node's candidate columns into a table with a lane for each: values, or codes.

Below, a gap is whatever is not at or below ``top``: NaN among values, and GAP among codes.
"""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import (
    Lanes,
    Mask,
    at_most,
    first_lane,
    full,
    gather,
    greater,
    load,
    pick,
    put,
    store,
    to_bits,
    to_mask,
    where,
)

from .codes import GAP, is_exact, true_value
from .records import Data, Scratch, Search

FEW = 20  # rows; a search reads the codes of a larger node


@step
def read_columns(
    data: Data, search: Search | None, rows: NDArray, count: int, scratch: Scratch
) -> tuple[Lanes, Lanes, Mask, bool]:
    """Return each candidate's range, which have gaps, and whether codes were read.

    If so, the ranges are of codes too. One is half a code wide if that code hides several values.
    """
    n, batch, values = len(rows), scratch.batch, scratch.values
    if search is None:
        if len(data.doubles):
            low, high = _read(data.doubles, len(data.origin), rows, batch, count, values)
        elif len(data.singles):
            low, high = _read(data.singles, len(data.origin), rows, batch, count, values)
        else:
            low, high = _read_sparse(data, rows, count, scratch)
        return low, high, _find_gaps(values, n * data.has_gaps), False

    drawn = (1 << count) - 1
    if n <= FEW:
        for i in range(n):
            for lane in range(count):
                values[i, lane] = true_value(data, rows[i], batch[lane])
        if not to_bits(_find_gaps(values, n * data.has_gaps)) & drawn:
            low, high = _ranges(values, n, np.inf)
            return low, high, to_mask(0), False
    low, high = _read(data.codes, len(data.origin), rows, batch, count, search.codes)
    gaps = high == GAP
    if to_bits(gaps):
        low, high = _ranges(search.codes, n, GAP - 1.0)
    level = to_bits(low == high) & drawn
    while level:
        lane, level = first_lane(level), level & (level - 1)
        code = pick(low, lane)
        if not is_exact(data, batch[lane], int(code)) and _varies(data, rows, batch[lane]):
            high = put(high, lane, code + 0.5)
    return low, high, gaps, True


@step
def _read(
    table: NDArray, n: int, rows: NDArray, batch: NDArray, count: int, out: NDArray
) -> tuple[Lanes, Lanes]:
    """Copy from a table of columns of ``n`` rows, laid end to end. Return the ranges."""

    def read(starts: tuple[int, ...]) -> tuple[Lanes, Lanes]:
        low, high = full(np.inf), full(-np.inf)
        for i in range(len(rows) - 1, -1, -1):  # ends where scoring will start, still in the cache
            x = gather(table, rows[i], starts)
            store(out, i, x)
            low, high = where(x < low, x, low), greater(x, high)
        return low, high

    a, b, c, d = batch[0] * n, batch[1] * n, batch[2] * n, batch[3] * n
    if count <= 2:  # reading is most of a fit's time, so skip the idle lanes
        return read((a, b))
    if count <= 4:
        return read((a, b, c, d))
    if count <= 6:
        return read((a, b, c, d, batch[4] * n, batch[5] * n))
    return read((a, b, c, d, batch[4] * n, batch[5] * n, batch[6] * n, batch[7] * n))


@step
def _read_sparse(data: Data, rows: NDArray, count: int, scratch: Scratch) -> tuple[Lanes, Lanes]:
    """Start from zeros, and fill in each column's other entries: or each row's, if far fewer."""
    n, values, place = len(rows), scratch.values, scratch.place
    for i in range(n):
        place[rows[i]] = n - i
        store(values, i, full(0.0))
    for lane in range(count):
        column = scratch.batch[lane]
        start, stop = data.column_starts[column], data.column_starts[column + 1]
        if 4 * n < stop - start:
            for i in range(n):
                values[i, lane] = true_value(data, rows[i], column)
        else:
            for k in range(start, stop):  # those of other nodes land in a spare row
                values[n - place[data.entry_rows[k]], lane] = data.entries[k]
    low, high = full(np.inf), full(-np.inf)
    for i in range(n):
        place[rows[i]], x = 0, load(values, i)
        low, high = where(x < low, x, low), greater(x, high)
    return low, high


@step
def _ranges(table: NDArray, n: int, top: float) -> tuple[Lanes, Lanes]:
    low, high = full(np.inf), full(-np.inf)
    for i in range(n):
        x = where(at_most(table, i, full(top)), load(table, i), np.nan)
        low, high = where(x < low, x, low), greater(x, high)
    return low, high


@step
def _varies(data: Data, rows: NDArray, column: int) -> bool:
    seen = np.nan
    for i in range(len(rows)):
        x = true_value(data, rows[i], column)
        if x < seen or x > seen:
            return True
        seen = seen if np.isnan(x) else x
    return False


@step
def _find_gaps(values: NDArray, n: int) -> Mask:
    gaps = to_mask(0)
    for i in range(n):
        gaps = gaps | ~at_most(values, i, full(np.inf))
    return gaps


@step
def send_gaps_left(table: NDArray, n: int, lanes: int, top: float, bottom: float) -> None:
    """A gap fails every ``x <= cut`` and so goes right. In these lanes, make it pass instead."""
    for i in range(n):
        gaps = to_mask(lanes) & ~at_most(table, i, full(top))
        store(table, i, where(gaps, bottom, load(table, i)))
