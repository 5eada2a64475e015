"""Sending rows down trees."""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import Packed, Tree, goes_left, is_leaf, leaf_number, one_tree, ordinal
from mini_et.engine.machine.cache import bring_near, prefetch
from mini_et.engine.machine.jit import kernel, step, sweep

from .head_start import Index, start_ahead, write_sets
from .rules import LEVELS, write_rules

NODES_PER_ROW = 16  # a tree with fewer for each row of a block is worth reading whole
_HUGE = 2**16  # nodes; a tree with more does not stay in the cache
_PLAIN, _BY_RULES, _IN_FULL = range(3)  # ways to decide a split


@kernel
def route(
    packed: Packed,
    starts: NDArray,
    categorical: NDArray,
    plain: bool,
    X: NDArray,
    index: Index,
    rules: NDArray,
    ordinals: NDArray,
    scratch: NDArray,
    ends: NDArray,
    first_row: int,
    sums: NDArray,
) -> None:
    """Send a block of rows down every tree. ``index`` and ``rules`` only save time.

    Note their last nodes in ``ends[tree, first_row + row]`` and add up their leaves' values in
    ``sums[row]``, always in the order of the trees. Any of these four may be empty, and is skipped.
    """
    at, rows = scratch[0], scratch[1]  # each row's node, and the rows that are on their way
    _write_ordinals(X, categorical, len(rules) > 0, ordinals)
    if len(index.codings):
        write_sets(X, index)
    for b in range(len(starts) - 1):
        tree, n, far = one_tree(packed, starts, b), len(X), 3 if len(index.codings) else 6
        if len(tree.nodes) < NODES_PER_ROW * n:
            bring_near((tree.nodes, tree.flags))
            if len(sums):
                bring_near((tree.channel, tree.value))
            if len(sums) and len(tree.value) > len(tree.n_rows):
                bring_near((tree.first,))
        if len(index.codings):
            n = start_ahead(tree, index, n, at, rows)
        else:
            for i in range(n):
                at[i], rows[i] = 0, i
        if plain:  # each constant gets a copy of the walk, without the other ways' tests
            _walk(tree, rules, np.int64(_PLAIN), ordinals, at, rows, n, far)
        elif len(rules):
            write_rules(tree, rules)
            _walk(tree, rules, np.int64(_BY_RULES), ordinals, at, rows, n, far)
        else:
            _walk(tree, rules, np.int64(_IN_FULL), ordinals, at, rows, n, far)
        for i in range(len(X) if len(ends) else 0):
            ends[b, np.uint64(first_row + i)] = at[i]
        _add_leaves(tree, at, rows, sums)


@sweep
def _write_ordinals(X: NDArray, categorical: NDArray, for_rules: bool, ordinals: NDArray) -> None:
    for i in range(len(X)):
        for j in range(X.shape[1]):
            x = ordinal(X[i, j], categorical[j])
            ordinals[i, j] = np.uint64(1) << x if for_rules & (x < np.uint64(LEVELS)) else x


@step
def _walk(
    tree: Tree, rules: NDArray, way: int, X: NDArray, at: NDArray, rows: NDArray, n: int, far: int
) -> None:
    """Take the first ``n`` of ``rows`` to their leaves.

    A leaf leads to itself, so eight rows can go so ``far`` together with no branch to guess. Those
    that fall short go round again. In a huge tree 128 rows take turns, while their next nodes come.
    """

    def down(node: int, row: int) -> np.uint32:
        return _down(tree, rules, way, node, X, row)

    n_turns, n_steps = (1, far) if len(tree.nodes) < max(_HUGE, NODES_PER_ROW * len(X)) else (3, 1)
    while n > 2:
        for k in range(n, n + 7):  # fill up the last eight
            rows[k] = rows[n - 1]
        n_still = np.uint64(0)
        for first in range(0, n, 128):
            for _ in range(n_turns):
                for k in range(first >> 3, min(n + 7, first + 128) >> 3):
                    r = rows[np.uint64(8 * k) :]
                    a, b, c, d = at[r[0]], at[r[1]], at[r[2]], at[r[3]]
                    e, f, g, h = at[r[4]], at[r[5]], at[r[6]], at[r[7]]
                    for _ in range(n_steps):
                        a, b, c, d = down(a, r[0]), down(b, r[1]), down(c, r[2]), down(d, r[3])
                        e, f, g, h = down(e, r[4]), down(f, r[5]), down(g, r[6]), down(h, r[7])
                    at[r[0]], at[r[1]], at[r[2]], at[r[3]] = a, b, c, d
                    at[r[4]], at[r[5]], at[r[6]], at[r[7]] = e, f, g, h
                    for i in range(8 if n_turns > 1 else 0):
                        prefetch(tree.nodes, at[r[i]])
            for k in range(np.uint64(first), np.uint64(min(n, first + 128))):
                rows[n_still] = row = rows[k]
                n_still += np.uint64(not is_leaf(tree, at[row]))
        n = int(np.int64(n_still))
    for k in range(n):
        row, node = rows[k], at[rows[k]]
        while not is_leaf(tree, node):
            at[row] = node = down(node, row)


@step
def _down(tree: Tree, rules: NDArray, way: int, node: int, X: NDArray, row: int) -> np.uint32:
    x = X[row, tree.nodes[node].feature]
    if way == _BY_RULES:
        left = x + rules[node].wrap & rules[node].mask <= rules[node].limit
    else:
        left = goes_left(tree, node, x, way == _PLAIN)
    return np.uint32(tree.nodes[node].left + np.uint32(not left))


@step
def _add_leaves(tree: Tree, at: NDArray, rows: NDArray, sums: NDArray) -> None:
    """Most leaves hold one value. Those with more wait, so that no branch has to be guessed."""
    if len(tree.value) == len(tree.n_rows):
        for row in range(len(sums)):
            leaf = leaf_number(tree, at[row])
            sums[row, tree.channel[leaf]] += tree.value[leaf]
        return
    n = np.uint64(0)
    for row in range(len(sums)):
        leaf = leaf_number(tree, at[row])
        entry, more = tree.first[leaf], tree.first[leaf + 1] > tree.first[leaf] + 1
        sums[row, tree.channel[entry]] += tree.value[entry]
        rows[n], at[n] = row, leaf
        n += np.uint64(more)
    for k in range(n):
        for entry in range(tree.first[at[k]] + 1, tree.first[at[k] + 1]):
            sums[rows[k], tree.channel[entry]] += tree.value[entry]


@kernel
def add_rows(tree: Tree, rows: NDArray, at: NDArray, sums: NDArray) -> None:
    """Add one tree's values for some ``rows`` only, given the nodes that they are ``at``."""
    for k in range(len(rows)):
        leaf = leaf_number(tree, at[k])
        for entry in range(tree.first[leaf], tree.first[leaf + 1]):
            sums[rows[k], tree.channel[entry]] += tree.value[entry]
