"""Reading a finished tree. `goes_left` is the one rule of prediction and explanation.

The rule compares *ordinals*: a float's bits, rearranged so that integer order is float order.
Nothing is lost, and processors compare integers sooner than floats.
"""

import numpy as np
from numpy.typing import NDArray

from .jit import step
from .records import GAP_LEFT, Tree

_SIGN, _GAP = np.uint64(2**63), np.uint64(0xFFF8 << 48)  # a gap is above +inf
_SMALL = np.uint64(2**51)  # below the ordinal of every float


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
    gap_left = np.uint64(tree.flags[node] & GAP_LEFT)
    wrap = gap_left * -_GAP  # adding it takes a gap, and nothing else, round to zero
    left = np.uint64(x + wrap <= threshold + wrap)
    if len(tree.subsets):
        is_level = np.uint64(x | threshold < _SMALL)
        bit = (threshold + x) & -is_level
        parts = np.uint64(tree.subsets[bit >> np.uint64(3)]) >> (bit & np.uint64(7))
        left ^= (left ^ parts ^ gap_left) & is_level
    return left != 0


@step
def is_leaf(tree: Tree, node: int) -> bool:
    return tree.nodes[node].left == node


@step
def leaf_number(tree: Tree, node: int) -> np.uint32:
    return np.uint32(~tree.nodes[node].threshold)


@step
def one_tree(forest: Tree, starts: NDArray, b: int) -> Tree:
    """Tree ``b`` of many. ``starts[b]`` holds its first node, subset byte, leaf and entry."""
    node, byte, leaf, entry = starts[b, 0], starts[b, 1], starts[b, 2], starts[b, 3]
    end = starts[b + 1]
    return Tree(
        forest.nodes[node : end[0]],
        forest.flags[node : end[0]],
        forest.subsets[byte : end[1]],
        forest.first[leaf + b : end[2] + b + 1],
        forest.channel[entry : end[3]],
        forest.value[entry : end[3]],
        forest.n_rows[leaf : end[2]],
        forest.weight[leaf : end[2]],
        forest.variance[leaf : end[2]],
    )
