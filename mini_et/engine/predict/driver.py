"""Preparing to send rows down a forest: blocks that fit the cache, and the short cuts that pay."""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import Packed
from mini_et.engine.machine.arrays import read_only

from .head_start import new_index
from .rules import LEVELS, RULE
from .walk import NODES_PER_ROW, route

# How much of X goes down a tree before the next tree. Large trees get more, to repay fetching them.
_MOST_ROWS, _FEWEST_CELLS, _MOST_CELLS = 2**14, 2**17, 2**19
_NO_INDEX, _NO_RULES = new_index(np.empty((0, 0)), np.empty(0, bool), 0), np.empty(0, RULE)


def send_down(
    packed: Packed,
    starts: NDArray,
    categorical: NDArray,
    X: NDArray,
    has_gaps: bool,
    ends: NDArray,
    first_row: int,
    sums: NDArray,
) -> None:
    """Fill in ``ends`` and add to ``sums``, as `route` describes."""
    (n, p), X, n_trees = X.shape, read_only(X), len(starts) - 1
    n_nodes = len(packed.nodes) // n_trees
    ahead = n >= 256 and p <= min(1024, 4 * (n_trees - 1))  # enough rows and trees repay the sets
    cells = min(_MOST_CELLS, max(_FEWEST_CELLS, NODES_PER_ROW * n_nodes, 2048 * p * ahead))
    n_blocks = -(-n // min(_MOST_ROWS, cells // p + 1)) or 1
    size, plain = -(-n // n_blocks), not (has_gaps or len(packed.subsets))
    index, rules = new_index(X, categorical, size) if ahead else _NO_INDEX, _NO_RULES
    if not plain and n_nodes < 10 * size and not (np.fmax.reduce(X)[categorical] >= LEVELS).any():
        rules = np.empty(np.diff(starts[:, 0]).max(), RULE)
    trees = packed, starts, categorical, plain
    room = index, rules, np.empty((size, p), "u8"), np.empty((2, size + 7), "u4")
    for k in range(n_blocks):
        first, last = n * k // n_blocks, n * (k + 1) // n_blocks
        route(*trees, X[first:last], *room, ends, first_row + first, sums[first:last])
