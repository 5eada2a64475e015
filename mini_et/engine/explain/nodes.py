"""Statistics of every node, rebuilt from those of the leaves, which are all that a tree stores.

A node's value is kept as a list of the channels that it holds, and its parent's list then takes its
place. So the memory needed is that of the leaves, however many classes there are.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import Packed, Tree, is_leaf, leaf_number, number, one_tree
from mini_et.engine.machine.arrays import aligned
from mini_et.engine.machine.jit import kernel, step
from mini_et.engine.machine.lanes import LANES, full, load, pick, store
from mini_et.engine.trees import Trees

VARIANCE, GINI, ENTROPY = range(3)  # the kinds of impurity
_FEW_CHANNELS, _MOST_ROWS = 96, 2**17  # past these, lists beat rows of lanes in time or in memory


class Nodes(NamedTuple):
    """One entry a node. Targets are in the units that the tree stores."""

    n_rows: NDArray
    weight: NDArray
    impurity: NDArray
    threshold: NDArray
    height: NDArray  # steps down to the farthest leaf
    value: NDArray  # (the first so many nodes, channels)


class Lists(NamedTuple):
    """Scratch space: node i has entries ``start[i]:stop[i]`` of ``channel`` and ``value``."""

    start: NDArray
    stop: NDArray
    channel: NDArray
    value: NDArray
    spread: NDArray  # (channels,): zeros, except while one list is spread out in it
    order: NDArray  # (2, nodes): the splits and the leaves, which spares a branch at every node


def describe(trees: Trees, b: int, impurity: int = VARIANCE, n_values: int = 0) -> Nodes:
    """The nodes of tree ``b``. Only the first ``n_values`` get a value, with every channel."""
    return _describe(trees, b, impurity, n_values, np.zeros((1, len(trees.categorical))))


def gains(trees: Trees, impurity: int) -> NDArray:
    """In proportion to the weight times impurity that splits remove: (trees, columns)."""
    out, width = np.zeros((len(trees), len(trees.categorical))), -(-trees.n_channels // LANES)
    n = int((trees.starts[1:, 2] - trees.starts[:-1, 2]).max())
    if impurity == ENTROPY or trees.n_channels > _FEW_CHANNELS or n * (width - 1) > _MOST_ROWS:
        _describe(trees, 0, impurity, 0, out)
    else:
        value = aligned((n, width, LANES), "f8")
        add_gains(trees.arrays, trees.starts, np.empty((2, 2 * n), "u4"), np.empty(n), value, out)
    return out


def _describe(trees: Trees, first: int, impurity: int, n_values: int, gains: NDArray) -> Nodes:
    starts = trees.starts[first : first + len(gains) + 1]
    n, _, _, n_entries = (starts[1:] - starts[:-1]).max(axis=0).tolist()
    value = np.zeros((n_values, trees.n_channels))
    nodes = Nodes._make([*(np.zeros(n, t) for t in ("i8", "f8", "f8", "f8", "i8")), value])
    entries, places = (np.empty(n_entries, "u4"), np.empty(n_entries)), np.empty((4, n), "u4")
    lists = Lists(places[0], places[1], *entries, np.zeros(trees.n_channels), places[2:])
    describe_nodes(trees.arrays, trees.starts, first, impurity, nodes, lists, gains)
    return nodes


@kernel
def add_gains(
    packed: Packed, starts: NDArray, places: NDArray, weight: NDArray, value: NDArray, out: NDArray
) -> None:
    """A shortcut without lists. A node's weight and value replace those of its leftmost leaf."""
    splits, leftmost = places[0], places[1]
    for b in range(len(out)):
        tree, removed, n_splits = one_tree(packed, starts, b), out[b], np.uint64(0)
        for node in range(len(tree.nodes)):
            splits[n_splits], leftmost[node] = node, leaf_number(tree, node)
            n_splits += np.uint64(not is_leaf(tree, node))
        for leaf in range(len(tree.weight)):
            row, weight[leaf] = value[leaf], tree.weight[leaf]
            for q in range(len(row)):
                store(row, q, full(0.0))
            for k in range(tree.first[leaf], tree.first[leaf + 1]):
                row[tree.channel[k] >> 3, tree.channel[k] & 7] = tree.value[k]
        for i in range(len(tree.weight) - 2, -1, -1):
            node = splits[i]
            left, right = leftmost[tree.nodes[node].left], leftmost[tree.nodes[node].left + 1]
            total, squares = weight[left] + weight[right], full(0.0)
            u, v = weight[left] / total, weight[right] / total
            leftmost[node], weight[left] = left, total
            for q in range(value.shape[1]):
                x, y = load(value[left], q), load(value[right], q)
                store(value[left], q, u * x + v * y)
                squares += (x - y) * (x - y)
            distance = pick(squares, 0) + pick(squares, 1) + pick(squares, 2) + pick(squares, 3)
            distance += pick(squares, 4) + pick(squares, 5) + pick(squares, 6) + pick(squares, 7)
            removed[tree.nodes[node].feature] += u * v * distance * total


@kernel
def describe_nodes(
    packed: Packed, starts: NDArray, b: int, impurity: int, out: Nodes, lists: Lists, gains: NDArray
) -> None:
    """Fill in ``gains`` for the trees from ``b`` on, and leave the last one's nodes in ``out``."""
    for row in range(len(gains)):
        tree, removed = one_tree(packed, starts, b + row), gains[row]
        splits, leaves = lists.order[0, : len(tree.n_rows) - 1], lists.order[1, : len(tree.n_rows)]
        _lay_out(tree, splits, leaves, lists)
        for i in range(len(leaves)):
            _read_leaf(tree, leaves[i], impurity, out, lists)
            _write_value(leaves[i], out, lists)
        for i in range(len(splits) - 1, -1, -1):
            node = splits[i]
            gain = _join_children(tree, node, impurity, out, lists)
            removed[tree.nodes[node].feature] += max(0.0, gain) * out.weight[node]
            _write_value(node, out, lists)


@step
def _write_value(node: int, out: Nodes, lists: Lists) -> None:
    if node < len(out.value):
        for k in range(lists.start[node], lists.stop[node]):
            out.value[node, lists.channel[k]] = lists.value[k]


@step
def _lay_out(tree: Tree, splits: NDArray, leaves: NDArray, lists: Lists) -> None:
    """Fill in ``order``, and give the leaves' lists their places, from left to right."""
    n_splits, n_leaves, size = np.uint64(0), np.uint64(0), lists.stop
    for node in range(len(tree.nodes)):
        lists.order[0, n_splits] = lists.order[1, n_leaves] = node
        n_leaves += np.uint64(is_leaf(tree, node))
        n_splits += np.uint64(not is_leaf(tree, node))
    for i in range(len(leaves)):
        leaf = leaf_number(tree, leaves[i])
        size[leaves[i]] = tree.first[leaf + 1] - tree.first[leaf]
    for i in range(len(splits) - 1, -1, -1):
        node = splits[i]
        size[node] = size[tree.nodes[node].left] + size[tree.nodes[node].left + 1]
    lists.start[0] = 0
    for i in range(len(splits)):
        left, start = tree.nodes[splits[i]].left, lists.start[splits[i]]
        lists.start[left], lists.start[left + 1] = start, start + size[left]


@step
def _read_leaf(tree: Tree, node: int, impurity: int, out: Nodes, lists: Lists) -> None:
    leaf, k, squares = leaf_number(tree, node), np.uint64(lists.start[node]), 0.0
    for entry in range(tree.first[leaf], tree.first[leaf + 1]):
        lists.channel[k], lists.value[k] = tree.channel[entry], tree.value[entry]
        k, squares = k + np.uint64(1), squares + tree.value[entry] ** 2
    lists.stop[node], out.weight[node], out.n_rows[node] = k, tree.weight[leaf], tree.n_rows[leaf]
    out.impurity[node] = tree.variance[leaf] if impurity == VARIANCE else 1 - squares
    if impurity == ENTROPY:
        out.impurity[node] = _entropy(lists, node)


@step
def _join_children(tree: Tree, node: int, impurity: int, out: Nodes, lists: Lists) -> float:
    """Merge the children's lists, describe their parent, and return the fall in impurity.

    Gini is the sum of the variances of the classes' indicators, so one formula serves both.
    """
    left, right = tree.nodes[node].left, tree.nodes[node].left + 1
    channel, value, spread = lists.channel, lists.value, lists.spread
    out.weight[node] = out.weight[left] + out.weight[right]
    a, b = out.weight[left] / out.weight[node], out.weight[right] / out.weight[node]
    for k in range(lists.start[right], lists.stop[right]):
        spread[channel[k]] = value[k]
    distance, stop = 0.0, np.uint64(lists.stop[left])
    for k in range(lists.start[left], lists.stop[left]):
        x, y = value[k], spread[channel[k]]
        value[k], spread[channel[k]], distance = a * x + b * y, 0.0, distance + (x - y) ** 2
    for k in range(lists.start[right], lists.stop[right]):  # keep those that the left lacks
        c, y = channel[k], spread[channel[k]]
        channel[stop], value[stop], spread[c], distance = c, b * y, 0.0, distance + y**2
        stop += np.uint64(y != 0)
    lists.stop[node] = stop
    within = a * out.impurity[left] + b * out.impurity[right]
    gain = a * b * distance / (len(spread) if impurity == VARIANCE else 1)
    if impurity == ENTROPY:
        gain = _entropy(lists, node) - within
    out.impurity[node], out.threshold[node] = within + gain, number(tree.nodes[node].threshold)
    out.n_rows[node] = out.n_rows[left] + out.n_rows[right]
    out.height[node] = 1 + max(out.height[left], out.height[right])
    return gain


@step
def _entropy(lists: Lists, node: int) -> float:
    bits = 0.0
    for k in range(lists.start[node], lists.stop[node]):
        bits -= lists.value[k] * np.log2(lists.value[k]) if 0 < lists.value[k] != 1 else 0.0
    return bits
