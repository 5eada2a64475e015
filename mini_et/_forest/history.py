"""Which rows a fitted forest's trees saw: for out-of-bag votes, and to recognise those rows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.grow.sampling import Sampling
from mini_et.engine.layout import Table
from mini_et.engine.predict.walk import add_rows
from mini_et.engine.trees import Trees

History = list[tuple[NDArray, Sampling]]  # for each call of fit: its trees' keys, and its rows
_TREES_AT_ONCE = 16  # enough to share the cost of reading the table, and few enough for memory


class OtherRowsError(ValueError):
    """The table is not the one that the trees were grown on. Takes the sign of it, and n_rows."""

    def __str__(self) -> str:
        return (
            "X_train cannot be this forest's training data: {}. Pass the {:,} rows given to fit, "
            "in the same order."
        ).format(*self.args)


def each_tree(history: History) -> Iterator[tuple[np.uint64, Sampling]]:
    return ((key, sampling) for keys, sampling in history for key in keys)


def out_of_bag(trees: Trees, history: History, table: Table) -> NDArray:
    """Each row's mean over the trees that did not see it; NaN if they all did."""
    sums, votes = np.zeros((len(table.X), trees.n_channels)), np.zeros(len(table.X))
    long = len(table.X) > 3000 * table.X.shape[1]  # picking rows out then beats sending all down
    for b, (key, sampling) in enumerate(each_tree(history)):
        unseen = np.flatnonzero(sampling.counts(key) == 0)
        if long:
            sums[unseen] += trees.members(b).sums(table.X.take(unseen, axis=0), table.has_gaps)
        else:
            if b % _TREES_AT_ONCE == 0:
                ends = trees.members(b, _TREES_AT_ONCE).ends(*table)
            add_rows(trees.tree(b), unseen, ends[b % _TREES_AT_ONCE, unseen], sums)
        votes[unseen] += 1
    return trees.mean(sums, np.where(votes, votes, np.nan)[:, None])


def training_leaves(
    trees: Trees, history: History, table: Table
) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
    """For each tree: the rows that it saw, their leaves and their weights.

    These must refill every leaf exactly, or the table is refused.
    """
    for _, sampling in history:
        if sampling.n_rows != len(table.X):
            raise OtherRowsError(f"it has {len(table.X):,} rows", sampling.n_rows)
    for b, (key, sampling) in enumerate(each_tree(history)):
        if b % _TREES_AT_ONCE == 0:
            reached = trees.members(b, _TREES_AT_ONCE).leaves(*table)
        weight = sampling.weights(key)
        rows = np.flatnonzero(weight > 0)
        leaves, tree = reached[b % _TREES_AT_ONCE, rows], trees.tree(b)
        counts = np.bincount(leaves, minlength=len(tree.n_rows))
        totals = np.bincount(leaves, weight[rows], len(tree.n_rows))
        if (counts != tree.n_rows).any() or (abs(totals - tree.weight) > 1e-9 * totals).any():
            raise OtherRowsError(f"it does not refill the leaves of tree {b}", sampling.n_rows)
        yield rows, leaves, weight[rows]
