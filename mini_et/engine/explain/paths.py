"""The nodes that rows pass on their way down, found by climbing back from where they end."""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import CATEGORICAL, Packed, Table, goes_left, is_leaf, one_tree, ordinal
from mini_et.engine.machine.arrays import read_only
from mini_et.engine.machine.jit import kernel
from mini_et.engine.trees import Trees

_NODES_PER_ROW = 100  # in a tree with more, following the rows is quicker than linking every node


def find_paths(trees: Trees, table: Table, n_jobs: int | None) -> tuple[NDArray, NDArray]:
    """Each row's nodes, numbered through all the trees, and where each row's begin."""
    ends, first = trees.ends(*table, n_jobs), trees.starts[:, 0]
    parent, length = np.empty((2, first[-1]), "u4")
    link(trees.arrays, trees.starts, read_only(table.X), parent, length)
    places = np.zeros(ends.size + 1, "i8")
    np.cumsum(length[ends.T + first[:-1]], out=places[1:])
    nodes = np.empty(places[-1], "i4" if max(first[-1], places[-1]) < 2**31 else "i8")
    climb(trees.starts, ends, parent, places, nodes)
    return nodes, places[:: len(trees)].astype(nodes.dtype)


@kernel
def link(packed: Packed, starts: NDArray, X: NDArray, parent: NDArray, length: NDArray) -> None:
    """Note the parent, and the length of the path, of at least the nodes that the rows pass."""
    for b in range(len(starts) - 1):
        tree, first = one_tree(packed, starts, b), starts[b, 0]
        parent[first], length[first] = 0, 1
        if len(tree.nodes) < _NODES_PER_ROW * len(X):
            for node in range(len(tree.nodes)):
                step = np.int64(not is_leaf(tree, node))  # a leaf rewrites its own: no branch
                left, above = first + tree.nodes[node].left, parent[first + node]
                parent[left] = parent[left + step] = above + step * (node - above)
                length[left] = length[left + step] = length[first + node] + step
            continue
        for row in range(len(X)):
            node = 0
            while not is_leaf(tree, node):
                x = ordinal(X[row, tree.nodes[node].feature], tree.flags[node] & CATEGORICAL != 0)
                child = tree.nodes[node].left + (not goes_left(tree, node, x, False))
                parent[first + child], length[first + child] = node, length[first + node] + 1
                node = child


@kernel
def climb(starts: NDArray, ends: NDArray, parent: NDArray, places: NDArray, nodes: NDArray) -> None:
    """Write each path backwards. That of row i in tree b begins at ``places[i * trees + b]``."""
    for b in range(len(ends)):
        first = starts[b, 0]
        for row in range(ends.shape[1]):
            node, path = first + ends[b, row], row * len(ends) + b
            for place in range(places[path + 1] - 1, places[path] - 1, -1):
                nodes[np.uint64(place)], node = node, first + parent[np.uint64(node)]
