"""Exact path-dependent SHAP values, for one tree and eight rows at a time.

For one leaf and each column on its path, let z be the share of training weight that follows the
path at that column's splits, and s be 1 if the row follows it too, or else 0. The leaf adds

    value * integral over t in [0, 1] of  (s - z) / f  *  product of every column's f

to a column's SHAP value, where f = z (1 - t) + s t. The integrand is a polynomial, so
Gauss-Legendre quadrature is exact; the idea is from Wettenstein, Mitchell and Yu,
arXiv:2605.04497. Products are built on the way down and summed over leaves on the way up. Every f
lies in [0, 1], so depth does not amplify rounding.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import roots_legendre

from mini_et.engine.layout import (
    CATEGORICAL,
    Packed,
    Tree,
    goes_left,
    is_leaf,
    leaf_number,
    one_tree,
    ordinal,
)
from mini_et.engine.machine.arrays import read_only
from mini_et.engine.machine.jit import kernel, step
from mini_et.engine.machine.lanes import LANES, full, load, pick, store, to_mask, where
from mini_et.engine.machine.threads import in_parts
from mini_et.engine.trees import Trees

_CHANNELS = 64  # explained in one walk; its scratch space grows with them
_NODES = 2**13  # small trees go to the kernel together, up to about this many nodes


class Path(NamedTuple):
    """Scratch space for the walk. Its arrays have one entry per depth, unless noted."""

    node: NDArray
    side: NDArray  # how many of the node's children have been entered
    old_z: NDArray  # z and s of the node's column, before its split
    old_s: NDArray
    z: NDArray  # (p,), all 1
    s: NDArray  # (p,), one bit a row, all set
    product: NDArray  # (depths, points, LANES)
    total: NDArray  # (depths, channels * points, LANES): value * product, over the leaves below
    first_channel: int  # of those that this walk explains
    n_channels: int


def contributions(
    trees: Trees, X: NDArray, centre: bool, n_jobs: int | None
) -> tuple[NDArray, NDArray]:
    """The forest's SHAP values, (rows, columns, channels), and its base value, (channels,).

    The values ignore a constant. ``centre`` takes one leaf's value out of the others, which keeps
    the precision of a target with a large offset; every leaf must then hold every channel.
    """
    base, to_walk = np.zeros(trees.n_channels), []
    at_once = max(1, _NODES * len(trees) // len(trees.arrays.nodes))
    for some in (trees.members(b, at_once) for b in range(0, len(trees), at_once)):
        packed, means = some.arrays, np.zeros(trees.n_channels)
        origin = packed.value[: trees.n_channels] if centre else 0.0
        if centre:
            packed = packed._replace(value=(packed.value.reshape(-1, len(base)) - origin).ravel())
        weight, height = np.empty(len(packed.nodes)), np.zeros(len(packed.nodes), "u4")
        weigh_nodes(packed, some.starts, weight, height, means)
        base += means + len(some) * origin
        to_walk.append((packed, some.starts, weight, int(height.max())))
    sums = np.zeros((*X.shape, trees.n_channels))

    def explain(blocks: slice) -> None:
        rows = slice(LANES * blocks.start, LANES * blocks.stop)  # one row costs as much as eight
        for *walked, depth in to_walk:
            rule = _quadrature(min(depth, X.shape[1]) // 2 + 1)
            for first in range(0, trees.n_channels, _CHANNELS):
                width = min(_CHANNELS, trees.n_channels - first)
                path = _new_path(depth + 1, X.shape[1], rule.shape[1], first, width)
                add_shap(*walked, read_only(X[rows]), rule, path, sums[rows])

    in_parts(explain, -(-len(X) // LANES), LANES * len(trees.arrays.nodes), n_jobs)
    sums /= len(trees)  # in place, for this can be the largest array in memory
    return np.ldexp(sums, trees.exponent, out=sums), trees.mean(base)


@functools.cache
def _quadrature(n_points: int) -> NDArray:
    """Points and weights on [0, 1] that integrate degrees below ``2 * n_points`` exactly."""
    points, weights = roots_legendre(n_points)
    return np.array([points + 1, weights]) / 2


def _new_path(n_depths: int, n_columns: int, n_points: int, first: int, n_channels: int) -> Path:
    return Path(
        node=np.empty(n_depths, "i8"),
        side=np.empty(n_depths, "i8"),
        old_z=np.empty(n_depths),
        old_s=np.empty(n_depths, "i8"),
        z=np.ones(n_columns),
        s=np.full(n_columns, -1, "i8"),
        product=np.empty((n_depths, n_points, LANES)),
        total=np.zeros((n_depths, n_channels * n_points, LANES)),
        first_channel=first,
        n_channels=n_channels,
    )


@kernel
def weigh_nodes(
    packed: Packed, starts: NDArray, weights: NDArray, heights: NDArray, means: NDArray
) -> None:
    """Fill in each node's weight and height, and add each tree's mean to ``means``."""
    for b in range(len(starts) - 1):
        tree = one_tree(packed, starts, b)
        weight, height = weights[starts[b, 0] :], heights[starts[b, 0] :]
        for node in range(len(tree.nodes) - 1, -1, -1):
            if is_leaf(tree, node):
                weight[node] = tree.weight[leaf_number(tree, node)]
            else:
                left = tree.nodes[node].left
                weight[node] = weight[left] + weight[left + 1]
                height[node] = 1 + max(height[left], height[left + 1])
        for leaf in range(len(tree.weight)):
            for k in range(tree.first[leaf], tree.first[leaf + 1]):
                means[tree.channel[k]] += tree.weight[leaf] / weight[0] * tree.value[k]


@kernel
def add_shap(
    packed: Packed,
    starts: NDArray,
    weights: NDArray,
    X: NDArray,
    rule: NDArray,
    path: Path,
    out: NDArray,
) -> None:
    """Add to ``out[row, column, channel]``, given each node's weight and the quadrature rule."""
    for b in range(len(starts) - 1):
        tree, weight, t = one_tree(packed, starts, b), weights[starts[b, 0] :], rule[0]
        for start in range(0, len(X) if len(tree.nodes) > 1 else 0, LANES):
            block, block_out = X[start : start + LANES], out[start : start + LANES]
            depth = np.int64(0)
            path.node[0], path.side[0] = 0, 0
            for q in range(len(t)):
                store(path.product[0], q, full(rule[1, q]))
            while depth > 0 or path.side[0] < 2:
                if not is_leaf(tree, path.node[depth]) and path.side[depth] < 2:
                    _enter_child(tree, weight, block, t, path, depth)
                    depth += 1
                else:
                    depth -= 1
                    _leave_child(tree, t, path, depth, block_out)


@step
def _enter_child(
    tree: Tree, weight: NDArray, X: NDArray, t: NDArray, path: Path, depth: int
) -> None:
    node, is_left = path.node[depth], path.side[depth] == 0
    split = tree.nodes[node]
    child = split.left + path.side[depth]
    path.side[depth] += 1
    path.node[depth + 1], path.side[depth + 1] = child, 0
    follows = 0
    for i in range(len(X)):
        x = ordinal(X[i, split.feature], tree.flags[node] & CATEGORICAL != 0)
        follows |= (goes_left(tree, node, x, False) == is_left) << i
    share = weight[child] / weight[node]
    old_z, old_s = path.z[split.feature], path.s[split.feature]
    z, s = old_z * share, old_s & follows
    path.old_z[depth], path.old_s[depth] = old_z, old_s
    path.z[split.feature], path.s[split.feature] = z, s
    above, product, total = path.product[depth], path.product[depth + 1], path.total[depth + 1]
    for q in range(len(t)):
        new_f = z * (1 - t[q]) + where(to_mask(s), t[q], 0.0)
        ratio = where(to_mask(old_s), new_f * (1 / (old_z * (1 - t[q]) + t[q])), share)
        store(product, q, load(above, q) * ratio)
    for k in range(len(total)):
        store(total, k, full(0.0))
    if is_leaf(tree, child):
        leaf = leaf_number(tree, child)
        for entry in range(tree.first[leaf], tree.first[leaf + 1]):
            channel = tree.channel[entry] - path.first_channel
            for q in range(len(t) if 0 <= channel < path.n_channels else 0):
                store(total, channel * len(t) + q, load(product, q) * tree.value[entry])


@step
def _leave_child(tree: Tree, t: NDArray, path: Path, depth: int, out: NDArray) -> None:
    """Credit the column with the change that this split made to (s - z) / f."""
    column = tree.nodes[path.node[depth]].feature
    z, s, old_z, old_s = path.z[column], path.s[column], path.old_z[depth], path.old_s[depth]
    path.z[column], path.s[column] = old_z, old_s
    change, above, total = path.product[depth + 1], path.total[depth], path.total[depth + 1]
    for q in range(len(t)):
        new = where(to_mask(s), (1 - z) / (z * (1 - t[q]) + t[q]), -1 / (1 - t[q]))
        old = (1 - old_z) / (old_z * (1 - t[q]) + t[q])
        store(change, q, where(to_mask(old_s), new - old, 0.0))
    for channel in range(path.n_channels):
        credit = full(0.0)
        for q in range(len(t)):
            k = channel * len(t) + q
            credit += load(total, k) * load(change, q)
            store(above, k, load(above, k) + load(total, k))
        for i in range(len(out)):
            out[i, column, np.uint64(path.first_channel + channel)] += pick(credit, i)
