"""Two bytes in place of eight: a *code* for each value, which keeps the order of its column.

Each column has up to 255 *knots*: all its values, or else evenly spaced quantiles. Knot k has the
code 256 k, which is exact. The 255 codes that follow divide the stretch up to the next knot, and
each may stand for several values. Small whole numbers, such as levels, are their own codes.
"""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.arrays import copy_columns, read_only
from mini_et.engine.machine.jit import kernel, step
from mini_et.engine.machine.threads import in_parts

from .records import Data

GAP = 2**16 - 1
_WHOLE = 1  # in `Data.spacing`
_KNOTS, _LARGEST_WHOLE, _SAMPLE, _TILE = 255, 4096, 512, 512


@step
def true_value(data: Data, row: int, column: int) -> float:
    return data.X[data.origin[row], column]


@step
def is_exact(data: Data, column: int, code: int) -> bool:
    return code & 255 == 0 or data.spacing[column] == _WHOLE


@step
def decode(data: Data, column: int, code: int) -> float:
    """The value of an exact code."""
    return code if data.spacing[column] == _WHOLE else data.knots[column, code >> 8]


def encode_table(X: NDArray, rows: NDArray, n_jobs: int | None) -> tuple[NDArray, NDArray, NDArray]:
    """Return `Data`'s codes, knots and spacing."""
    n, p = len(rows), X.shape[1]
    codes, knots, spacing = np.empty((p, n), "u2"), np.empty((p, _KNOTS + 1)), np.empty(p)

    def encode_part(part: slice) -> None:
        room = np.empty((min(part.stop - part.start, max(8, 2**17 // n)), n))
        for first in range(part.start, part.stop, len(room)):
            block = room[: part.stop - first]
            here = slice(first, first + len(block))
            copy_columns(read_only(X), rows, first, block)
            encode_whole(block, codes[here], spacing[here])
            if len(rest := np.flatnonzero(spacing[here] != _WHOLE)):
                ends = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
                sample = np.column_stack([*ends, block[:, :: 1 + n // _SAMPLE]])
                find_knots(np.sort(sample[rest]), rest, knots[here])
                few = rest[knots[first + rest, _KNOTS // 2] == np.inf]
                find_knots(np.sort(block[few]), few, knots[here])  # with the values that are rare
                encode_rest(block, rest, knots[here], codes[here], spacing[here])

    in_parts(encode_part, p, 4 * n, n_jobs)
    return codes.ravel(), knots, spacing


@kernel
def encode_whole(block: NDArray, codes: NDArray, spacing: NDArray) -> None:
    """Code the columns of small whole numbers, and mark them in ``spacing``."""
    for k in range(len(block)):
        spacing[k] = _WHOLE
        for i in range(block.shape[1]):
            x = block[k, i]
            codes[k, i] = int(x) if 0 <= x <= _LARGEST_WHOLE else GAP
            if not np.isnan(x) and (codes[k, i] != x or x == GAP):
                spacing[k] = 0
                break


@kernel
def find_knots(ordered: NDArray, columns: NDArray, knots: NDArray) -> None:
    """Take the knots of ``columns[k]`` from its sorted values, ``ordered[k]``. Pad with inf."""
    for k in range(len(columns)):
        values, out = ordered[k], knots[columns[k]]
        n = n_distinct = count = 0
        for i in range(len(values)):
            n += not np.isnan(values[i])
            n_distinct += i == 0 or values[i] > values[i - 1]
        stride = 1.0 if n_distinct <= _KNOTS else (n - 1) / (_KNOTS - 1)
        for i in range(n if n_distinct <= _KNOTS else _KNOTS):
            x = values[int(i * stride + 0.5)]
            if count == 0 or x > out[count - 1]:
                out[count], count = x, count + 1
        for i in range(count, len(out)):
            out[i] = np.inf


@kernel
def encode_rest(
    block: NDArray, columns: NDArray, knots: NDArray, codes: NDArray, spacing: NDArray
) -> None:
    for k in columns:
        inexact, own = 0, knots[k]
        for start in range(0, block.shape[1], _TILE):
            values, out = block[k, start : start + _TILE], codes[k, start : start + _TILE]
            for i in range(len(out)):
                out[i] = 0
            for power in range(7, -1, -1):  # a tile's binary searches go in step, so none waits
                for i in range(len(out)):
                    out[i] += (own[out[i] + (1 << power)] <= values[i]) << power
            for i in range(len(out)):
                x, under, above = values[i], own[out[i]], own[out[i] + 1]
                share = (x - under) / (above - under)
                part = (x > under) * (1 + int(254.0 * (share if share < 1.0 else 1.0)))
                out[i], inexact = GAP if np.isnan(x) else 256 * out[i] + part, inexact | part
        spacing[k] = 0 if inexact else 256
