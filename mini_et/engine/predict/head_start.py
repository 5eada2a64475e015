"""A head start for large batches: a whole block of rows takes a tree's busiest splits at once.

Most of a row's path lies in the few hundred splits that many rows pass. For those it is cheaper to
test *every* row than to find the rows that are there. So a *set* of rows is kept as one bit a row,
and a few instructions split 512 rows. Each value gets a code of three hexadecimal digits that keeps
its order. Each column gets, for each digit and each k, the set of rows whose digit is below k. The
rows below any cut follow from six of those sets, which all the trees share.

Codes are coarse, but the result is exact: a row that ties with the cut stays where it is, and
`route` walks it on from there with its true value.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import GAP_LEFT, Record, Tree, is_leaf, number
from mini_et.engine.machine import bits
from mini_et.engine.machine.arrays import aligned
from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import LANES, Lanes, first_lane, load, store

from .rules import LEVELS

TILE = LANES * bits.WORD  # rows
_GAP = 0xFFF  # the code of a gap; all others are lower
_GAPS = 3 * 17  # the set that holds a column's gaps. It follows the digits' sets, or the levels'.
_DEPTH, _LABELS = 100, 2**bits.PLACES
_CODING = np.dtype([("origin", "f8"), ("scale", "f8"), ("n_levels", "i8")])


class Index(NamedTuple):
    """The sets for one block of rows, each of shape (tiles, LANES), and room to work."""

    codings: NDArray  # (columns,)
    columns: NDArray  # for each column, its sets; the first is always empty
    stack: NDArray  # set k holds the rows that wait at any of the first k pending nodes
    digits: NDArray  # set k holds binary digit k of each row's label
    labels: NDArray  # (rows,)
    nodes: NDArray  # twice each label's node, plus 1 unless it is a leaf; then the pending nodes


def new_index(X: NDArray, categorical: NDArray, size: int) -> Index:
    """Codes suit a sample of X. Rows unlike it get a shorter head start, and the same answer."""
    sample, codings, n = X[:: len(X) // 128 or 1], np.empty(X.shape[1], _CODING), -(-size // TILE)
    low, high = np.fmin.reduce(sample, initial=1e300), np.fmax.reduce(sample, initial=-1e300)
    reach = np.maximum(high / 2 - low / 2, 1e-300)
    codings["origin"] = np.where(categorical, 0, low)
    codings["scale"] = np.where(categorical, 1, (_GAP / 2 - 2) / reach)
    codings["n_levels"] = np.where(categorical, np.clip(high + 1, 1, LEVELS), 0)
    shapes = (len(codings), _GAPS + 1), (_DEPTH,), (bits.PLACES,)
    columns, stack, digits = (aligned((*shape, n, LANES), "u8") for shape in shapes)
    stack[0], labels = 0, aligned((n * TILE,), "i2")
    return Index(codings, columns, stack, digits, labels, np.empty(_LABELS + _DEPTH, "u4"))


@step
def _code(x: float, coding: Record) -> np.int64:
    """Rounding and clipping can make two numbers tie, but never swap them."""
    code = min(_GAP - 1.0, max(0.0, (x - coding.origin) * coding.scale))
    return np.int64(_GAP if np.isnan(x) else code)


@step
def _first_row(tile: int, lane: int, n_tiles: int, n_rows: int) -> int:
    """Words overlap, so that all are full, and take turns, so that a tile is a fair sample."""
    return (lane * n_tiles + tile) * (n_rows - bits.WORD) // (LANES * n_tiles - 1)


@step
def write_sets(X: NDArray, index: Index) -> None:
    """A category has, in place of digits, the sets of rows below each of its first levels."""
    codes, n_tiles = index.labels, index.stack.shape[1]
    for tile in range(n_tiles):
        for j in range(np.uint64(X.shape[1])):
            coding, sets = index.codings[j], index.columns[j]
            for lane in range(LANES):
                start, out = _first_row(tile, lane, n_tiles, len(X)), codes[lane * bits.WORD :]
                for i in range(bits.WORD):
                    out[i] = _code(X[np.uint64(start + i), j], coding)
            for k in range(coding.n_levels + 1):
                store(sets[k], tile, bits.below(codes, _GAP, k))
            present = bits.below(codes, _GAP, _GAP)
            store(sets[_GAPS], tile, present ^ -1)
            for bit in range(0 if coding.n_levels else 12):  # each doubles its digit's sets
                first, half, clear = bit // 4 * 17, 1 << bit % 4, bits.below(codes, 1 << bit, 1)
                if half == 1:
                    store(sets[first], tile, present & 0)
                    store(sets[first + 1], tile, present | -1)
                for k in range(first + 1, first + 1 + half):
                    store(sets[k + half], tile, load(sets[k], tile) | clear)
                    store(sets[k], tile, load(sets[k], tile) & clear)


@step
def start_ahead(tree: Tree, index: Index, n_rows: int, at: NDArray, unfinished: NDArray) -> int:
    """Note the node that each row is ``at`` after the busy splits. List and count the unfinished.

    Labels number the nodes as they are visited, in Gray code. From one to the next only one binary
    digit changes, so relabelling all the rows that still wait changes only one set.
    """
    stack, digits, nodes, pending = index.stack, index.digits, index.nodes, index.nodes[_LABELS:]
    n_tiles, top, n, pending[1] = stack.shape[1], 1, 0, 0

    def divide(i: int, top: int, digit: NDArray, sooner: Lanes, later: Lanes) -> None:
        later = load(stack[top - 1], i) | load(stack[top], i) & later
        both = later | load(stack[top], i) & sooner
        store(stack[top], i, later)
        store(stack[top + 1], i, both)
        store(digit, i, load(digit, i) ^ both)

    for i in range(n_tiles):
        store(stack[1], i, load(stack[0], i) ^ -1)
        for k in range(bits.PLACES):
            store(digits[k], i, load(stack[0], i))
    while top:
        nodes[n ^ n >> 1] = 2 * pending[top] + (not is_leaf(tree, pending[top]))
        node, n, digit = pending[top], n + 1, digits[first_lane(n + 1)]
        idle = bits.count(load(stack[top], 0) ^ load(stack[top - 1], 0)) < 3 + 16 // n_tiles
        if is_leaf(tree, node) | idle | (top == _DEPTH - 1) | (n + top >= _LABELS - 2):
            for i in range(n_tiles):
                store(digit, i, load(digit, i) ^ load(stack[top - 1], i))
            top -= 1
            continue
        split, gap_left = tree.nodes[node], tree.flags[node] & GAP_LEFT
        coding, sets, swap = index.codings[split.feature], index.columns[split.feature], 0
        if coding.n_levels:  # the levels that part from the gaps are visited sooner
            parts = bits.word_at(tree.subsets, np.int64(split.threshold) >> 3)
            parts, swap = parts & (1 << coding.n_levels) - 1, gap_left
            for i in range(n_tiles):
                sooner, edges = load(sets[0], i), parts ^ parts << 1
                while edges:
                    sooner, edges = sooner ^ load(sets[first_lane(edges)], i), edges & edges - 1
                known = load(sets[coding.n_levels], i) | load(sets[_GAPS], i)
                divide(i, top, digit, sooner, known ^ sooner)
        else:
            code, gaps = _code(number(split.threshold), coding), sets[gap_left * _GAPS]
            a, b, c = 34 + (code >> 8 & 15), 17 + (code >> 4 & 15), code & 15
            for i in range(n_tiles):
                below = load(gaps, i) | load(sets[a], i) | load(sets[a + 1], i) & load(sets[b], i)
                near = load(sets[a + 1], i) & load(sets[b + 1], i)
                above = (below | near & load(sets[c + 1], i)) ^ -1
                divide(i, top, digit, below | near & load(sets[c], i), above)
        pending[top], pending[top + 1], top = split.left + 1 - swap, split.left + swap, top + 1
    for i in range(n_tiles):
        for lane in range(LANES):
            bits.join(digits[:, i, lane], index.labels, _first_row(i, lane, n_tiles, n_rows))
    count = np.uint64(0)
    for row in range(n_rows):
        found = nodes[np.uint16(index.labels[row])]
        at[row], unfinished[count] = found >> 1, row
        count += np.uint64(found & 1)
    return int(np.int64(count))
