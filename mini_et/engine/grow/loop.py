"""Growing one tree: take a waiting node, split it or make it a leaf, and repeat."""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import CATEGORICAL, GAP_LEFT, Packed, Record, Tree, one_tree, ordinal
from mini_et.engine.machine.address import by_address
from mini_et.engine.machine.jit import kernel, step, sweep

from .candidates import forget_columns
from .categories import rate_columns
from .chance import CHILD, derive
from .frontier import pop, push
from .partition import partition
from .records import Data, Rules, Scratch, Search
from .score import TIE, add_up, deviation, is_pure, node_score, weight_of
from .split import find_split

UNTRIED, NO_SPLIT = np.inf, -1.0  # in a node's `gain`


@step
def grow_tree(
    key: np.uint64,
    n: int,
    tree: Tree,
    data: Data,
    search: Search | None,
    rules: Rules,
    scratch: Scratch,
) -> tuple[int, int]:
    """Grow ``tree`` on ``scratch.rows[0, :n]``. Return its number of leaves and of subset bytes."""
    frontier, best_first = scratch.frontier, rules.max_leaves > 0
    forget_columns(scratch)
    if search is not None:
        rate_columns(key, data, search, scratch.rows[0, :n], scratch)
    _start(frontier[0], key, 0, (0, 0, n), 0, 0)
    n_waiting, n_splits, n_leaves, n_bits = 1, 0, 0, 0
    while n_waiting:
        n_waiting = pop(frontier, n_waiting, best_first)
        node = frontier[n_waiting]
        rows = scratch.rows[node.half, node.start : node.stop]
        has_room = not best_first or n_splits + 1 < rules.max_leaves

        if node.gain == UNTRIED and has_room:
            node.gain = NO_SPLIT
            if _may_split(node, data, rows, rules):
                score = find_split(node, data, search, rows, rules, scratch, tree.subsets, n_bits)
                node.gain = _gain(score, data, rows, rules, scratch)
            if node.gain >= 0 and node.categorical:
                n_bits += (data.n_levels[node.feature] + 7) & ~7
            if best_first:  # wait until no other node offers more
                node.n_constant = 0  # they were not marked: see `keep_varying`
                n_waiting = push(frontier, n_waiting, best_first)
                continue

        if node.gain < 0 or not has_room:
            _write_leaf(tree, node.index, n_leaves, data, rows, scratch)
            n_leaves += 1
            continue

        left = 2 * n_splits + 1
        _write_split(tree, node, left)
        start, middle, stop = node.start, node.start + node.n_left, node.stop
        half = np.int64(node.half)
        source, target = scratch.rows[half], scratch.rows[half ^ 1]
        partition(source, scratch.sides[node.page], node.lane, start, middle, stop, target)
        key, depth, n_constant = node.key, node.depth + 1, node.n_constant
        for side in range(1, -1, -1):  # the right child first, so that the left ends on top
            span = (half ^ 1, middle, stop) if side else (half, start, middle)
            child_key = derive(key, CHILD, side)
            _start(frontier[n_waiting], child_key, left + side, span, depth, n_constant)
            n_waiting = push(frontier, n_waiting, best_first)
        n_splits += 1
    return n_leaves, n_bits // 8


@kernel
def grow_forest(
    keys: NDArray,
    weights: NDArray,
    data: Data,
    search: Search | None,
    rules: Rules,
    scratch: Scratch,
    packed: Packed,
    starts: NDArray,
) -> None:
    """Grow a tree for each key and row of ``weights``, end to end in ``packed``.

    ``starts`` comes as zeros and then, for each tree, the room in ``packed``.
    """
    given = by_address(data), by_address(search), by_address(rules), by_address(scratch)
    for b in range(len(keys)):
        weight = weights[b if len(data.weight) else 0]
        n = _choose_rows(weight, data.origin, data.weight, scratch.rows[0])
        tree = one_tree(packed, starts, b)
        tree.first[0] = 0
        n_leaves, n_bytes = grow_tree(keys[b], n, by_address(tree), *given)
        sizes = 2 * n_leaves - 1, n_bytes, n_leaves, np.int64(tree.first[n_leaves])
        for k in range(4):
            starts[b + 1, k] = starts[b, k] + sizes[k]


@sweep
def _choose_rows(given: NDArray, origin: NDArray, weight: NDArray, rows: NDArray) -> np.int64:
    """Put a tree's weights, if any, in the engine's order. List the rows that count."""
    if len(weight) == 0:
        for row in range(len(origin)):
            rows[row] = row
        return np.int64(len(origin))
    n = np.uint64(0)
    for row in range(len(origin)):
        weight[row] = amount = given[origin[row]]
        rows[n] = row
        n += np.uint64(amount > 0)
    return np.int64(n)


@step
def _may_split(node: Record, data: Data, rows: NDArray, rules: Rules) -> bool:
    large = len(rows) >= max(rules.min_samples_split, 2 * rules.min_samples_leaf)
    return large and node.depth < rules.max_depth and not is_pure(data, rows)


@step
def _gain(score: float, data: Data, rows: NDArray, rules: Rules, scratch: Scratch) -> float:
    """Zero gain still splits: on XOR, only the second split gains anything."""
    if score < 0:
        return NO_SPLIT
    if rules.min_gain == 0 and rules.max_leaves == 0:
        return 0.0  # nothing depends on its size
    n_channels, weight = add_up(data, rows, scratch)
    gain = max(0.0, score - node_score(n_channels, weight, rules.entropy, scratch))
    return gain if gain + TIE * score >= rules.min_gain else NO_SPLIT


@step
def _write_split(tree: Tree, node: Record, left: int) -> None:
    split = tree.nodes[node.index]
    split.feature, split.left = node.feature, left
    # Adding zero turns -0.0 into 0.0, so that both zeros go the same way.
    split.threshold = ordinal(node.threshold + 0.0, node.categorical)
    tree.flags[node.index] = GAP_LEFT * node.gap_left + CATEGORICAL * node.categorical


@step
def _write_leaf(
    tree: Tree, index: int, leaf: int, data: Data, rows: NDArray, scratch: Scratch
) -> None:
    node = tree.nodes[index]
    node.threshold, node.feature, node.left, tree.flags[index] = ~leaf, 0, index, 0
    n_channels, weight = add_up(data, rows, scratch)
    first, squares = tree.first[leaf], 0.0
    for k in range(n_channels):
        channel = scratch.channels[k]
        mean = scratch.totals[channel] / weight
        if data.y.shape[1]:
            for i in range(len(rows)):
                squares += (
                    weight_of(data, rows[i]) * (deviation(data, rows, rows[i], k) - mean) ** 2
                )
            mean += data.y[rows[0], k]
        tree.channel[first + k], tree.value[first + k] = channel, mean
    tree.first[leaf + 1] = first + n_channels
    tree.n_rows[leaf], tree.weight[leaf] = len(rows), weight
    tree.variance[leaf] = squares / (weight * n_channels)


@step
def _start(
    node: Record, key: np.uint64, index: int, span: tuple[int, ...], depth: int, n_constant: int
) -> None:
    node.key, node.index, (node.half, node.start, node.stop) = key, index, span
    node.depth, node.n_constant, node.gain, node.page = depth, n_constant, UNTRIED, 0
