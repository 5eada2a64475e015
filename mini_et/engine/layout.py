"""How a finished tree is stored, and `goes_left`, the one rule of prediction and explanation.

The rule compares *ordinals*: a float's bits, rearranged so that integer order is float order.
Nothing is lost, and processors compare integers sooner than floats.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.jit import step

Record = Any  # one element of an array with named fields

# A node of a finished tree. Its children are nodes `left` and `left + 1`, and `threshold` is an
# ordinal (see above). Two kinds of node use that field otherwise:
# - a categorical split keeps there the place of its first bit in `Tree.subsets`;
# - leaf number l keeps ~l, which is above every ordinal, and is its own `left`.
NODE = np.dtype([("threshold", "u8"), ("feature", "u4"), ("left", "u4")], align=True)
GAP_LEFT, CATEGORICAL = 1, 2  # bits of `Tree.flags`

_SIGN, _GAP = np.uint64(2**63), np.uint64(0xFFF8 << 48)  # a gap is above +inf


class Table(NamedTuple):
    """X as the engine reads it: a gap is NaN, and a category is its level's number."""

    X: NDArray  # float64, C order
    has_gaps: bool


class Tree(NamedTuple):
    """One tree."""

    nodes: NDArray  # NODE, parents before children
    flags: NDArray  # (nodes,)
    subsets: NDArray  # for categorical splits, one bit a level: set if it parts from the gaps
    first: NDArray  # (leaves + 1,): leaf l owns entries first[l]:first[l + 1] of the next two
    channel: NDArray  # a class that the leaf holds, or an output
    value: NDArray  # that class's share, or that output's mean
    n_rows: NDArray  # (leaves,)
    weight: NDArray  # (leaves,)
    variance: NDArray  # (leaves,), for regression


class Packed(Tree):
    """The same arrays for many trees, laid end to end."""


@step
def ordinal(x: float, categorical: bool) -> np.uint64:
    """A category's ordinal is simply its level's number."""
    if np.isnan(x):
        return _GAP
    bits = np.float64(x).view(np.int64)
    return np.uint64(np.int64(x) if categorical else bits ^ (bits >> 63 | np.int64(_SIGN)))


@step
def number(x: np.uint64) -> float:
    """The reverse of `ordinal`, for a numeric column."""
    return np.uint64(x ^ _SIGN if x >= _SIGN else ~x).view(np.float64)


@step
def goes_left(tree: Tree, node: int, x: np.uint64, plain: bool) -> bool:
    """``plain`` promises that there are no gaps and no categories, which saves the tests."""
    threshold = tree.nodes[node].threshold
    if plain:
        return x <= threshold
    # Every case is worked out, which is faster than letting the processor guess wrong.
    flags = np.uint64(tree.flags[node])
    wrap = (flags & np.uint64(GAP_LEFT)) * -_GAP  # takes a gap, and nothing else, round to zero
    left = np.uint64(x + wrap <= threshold + wrap)
    if len(tree.subsets):
        is_level = flags // np.uint64(CATEGORICAL) & ~(x // _SIGN)  # 0 or 1, but LLVM must not know
        bit = (threshold + x) * is_level
        parts = np.uint64(tree.subsets[bit >> np.uint64(3)]) >> (bit & np.uint64(7))
        left ^= (left ^ parts ^ flags) & is_level
    return left != 0


@step
def is_leaf(tree: Tree, node: int) -> bool:
    return tree.nodes[node].left == node


@step
def leaf_number(tree: Tree, node: int) -> np.uint32:
    return np.uint32(~tree.nodes[node].threshold)


@step
def one_tree(packed: Packed, starts: NDArray, b: int) -> Tree:
    """Tree ``b`` of many. ``starts[b]`` holds its first node, subset byte, leaf and entry."""
    node, byte, leaf, entry = starts[b, 0], starts[b, 1], starts[b, 2], starts[b, 3]
    end = starts[b + 1]
    return Tree(
        packed.nodes[node : end[0]],
        packed.flags[node : end[0]],
        packed.subsets[byte : end[1]],
        packed.first[leaf + b : end[2] + b + 1],
        packed.channel[entry : end[3]],
        packed.value[entry : end[3]],
        packed.n_rows[leaf : end[2]],
        packed.weight[leaf : end[2]],
        packed.variance[leaf : end[2]],
    )
