"""Statistics of every node, rebuilt from those of the leaves, which are all that a tree stores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .fitted import is_leaf, leaf_number, number
from .jit import kernel
from .records import Tree


class Nodes(NamedTuple):
    """One entry a node. Targets are in the units that the tree stores."""

    value: NDArray  # (nodes, channels)
    n_rows: NDArray
    weight: NDArray
    impurity: NDArray  # `describe_nodes` gives the variance, averaged over the channels
    threshold: NDArray
    height: NDArray  # steps down to the farthest leaf


@kernel
def describe_nodes(tree: Tree, out: Nodes) -> None:
    """Fill in ``out``, which comes as zeros. Children follow their parents, so go backwards."""
    value, weight, variance = out.value, out.weight, out.impurity
    for node in range(len(tree.nodes) - 1, -1, -1):
        if is_leaf(tree, node):
            leaf = leaf_number(tree, node)
            out.n_rows[node], weight[node] = tree.n_rows[leaf], tree.weight[leaf]
            variance[node] = tree.variance[leaf]
            for entry in range(tree.first[leaf], tree.first[leaf + 1]):
                value[node, tree.channel[entry]] = tree.value[entry]
            continue
        left, right = tree.nodes[node].left, tree.nodes[node].left + 1
        out.threshold[node] = number(tree.nodes[node].threshold)
        out.n_rows[node] = out.n_rows[left] + out.n_rows[right]
        out.height[node] = 1 + max(out.height[left], out.height[right])
        weight[node] = weight[left] + weight[right]
        a, b, distance = weight[left] / weight[node], weight[right] / weight[node], np.float64(0)
        for channel in range(value.shape[1]):
            value[node, channel] = a * value[left, channel] + b * value[right, channel]
            distance += (value[left, channel] - value[right, channel]) ** 2 / value.shape[1]
        variance[node] = a * variance[left] + b * variance[right] + a * b * distance
