"""Hidden checks of the grower. They look at what a function does, never at how it draws."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import default_rng

from book._tools.assignments.marks import Model, Task

LIBRARIES = ("mini_et", "sklearn", "xgboost", "lightgbm", "catboost")
XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]] * 3), np.array([10.0, 30, 30, 10] * 3)
DRAWS = 300
# A share of that many draws strays this far with probability under 2 exp(-2 * 300 * 0.15²), or
# three in a million (Hoeffding; Dvoretzky, Kiefer and Wolfowitz).
STRAY = 0.15

by_hand = Task()
gain = Task(banned=LIBRARIES)
choose = Task(("gain",), LIBRARIES)
grow = Task(("gain", "choose"), LIBRARIES)
forest = Task(("gain", "choose", "grow"), LIBRARIES)


@by_hand.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The impurity of your node."""
    return abs(theirs.node_impurity - model.node_impurity) < 0.011


@by_hand.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """The gains of your three offers."""
    return all(
        abs(a - b) < 0.021 for a, b in zip(theirs.offer_gains, model.offer_gains, strict=True)
    )


def _gains_agree(theirs: Any, model: Model, on_left: int) -> bool:
    X, y = model.deliveries(40, model.seed)
    cuts = [X[:, j].argsort().argsort() < on_left for j in range(4)]
    return all(np.isclose(theirs.gain(y.copy(), left), model.gain(y, left)) for left in cuts)


@gain.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The gain of a cut into equal halves."""
    return _gains_agree(theirs, model, 20)


@gain.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The gain of an uneven cut."""
    return all(_gains_agree(theirs, model, on_left) for on_left in (1, 7, 31))


def _cuts(theirs: Any, model: Model, X: Array, y: Array, k: int) -> Array:
    rng = default_rng(model.seed)
    return np.array([theirs.choose(X, y, k, rng) for _ in range(DRAWS)])


@choose.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """A threshold is drawn uniformly between its column's least and greatest value."""
    x = np.array([3, 3.1, 3.2, 3.3, 4, 13])
    drawn = np.sort(_cuts(theirs, model, x[:, None], np.array([1.0, 1, 1, 9, 9, 9]), 1)[:, 1])
    return np.abs((drawn - 3) / 10 - np.linspace(0, 1, DRAWS)).max() < STRAY


def _best_of_two(theirs: Any, model: Model, constants: int) -> bool:
    """Of four yes-or-no columns, the best is in half of all pairs, and the worst wins none."""
    y = np.arange(16.0)
    X = np.column_stack([np.ones((16, constants)), y[:, None] >= [1, 3, 5, 8]])
    winners = _cuts(theirs, model, X, y, 2)[:, 0] - constants
    shares = np.array([np.mean(winners == j) for j in range(4)])
    return min(winners) == 1 and np.abs(shares - [0, 1 / 6, 1 / 3, 1 / 2]).max() < STRAY


@choose.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The candidates are k different columns, picked at random."""
    return _best_of_two(theirs, model, constants=0)


@choose.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Constant columns take no candidate's place, even if fewer than k columns vary."""
    X = np.column_stack([np.ones((4, 30)), np.arange(4.0)])
    rngs = map(default_rng, range(10))
    found = all(theirs.choose(X, X[:, -1], 3, rng)[0] == 30 for rng in rngs)
    return found and _best_of_two(theirs, model, 20) == _best_of_two(theirs, model, 0)


@choose.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """The offer with the largest gain wins, by this assignment's impurity."""
    rng = default_rng(model.seed)
    for _ in range(30):
        X, y = model.deliveries(30, rng.integers(2**31))
        X = (X[:, :4] > X[:, :4].mean(axis=0)).astype(float)  # any draw gives the same cut
        gains = [model.gain(y, x == 0) if np.ptp(x) else -1 for x in X.T]
        if gains[theirs.choose(X, y, 4, rng)[0]] < max(gains) - 1e-9:
            return False
    return True


@choose.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """A cut that gains nothing is taken. The answer is None only if no column varies."""
    rng = default_rng(model.seed)
    stuck = theirs.choose(np.ones((12, 2)), XOR[1], 2, rng)
    return stuck is None and theirs.choose(*XOR, 2, rng) is not None


def _leaves(tree: Any, X: Array, y: Array, depth: int = 0) -> Iterator[tuple[float, Array, int]]:
    """Yield each leaf with the targets that reach it, and its depth."""
    if isinstance(tree, tuple):
        left = X[:, tree[0]] <= tree[1]
        yield from _leaves(tree[2], X[left], y[left], depth + 1)
        yield from _leaves(tree[3], X[~left], y[~left], depth + 1)
    else:
        yield float(tree), y, depth


def _grown(theirs: Any, model: Model, X: Array, y: Array, depth: int) -> list:
    return list(_leaves(theirs.grow(X, y, 2, depth, default_rng(model.seed)), X, y))


def _fits(tree: Any, X: Array, y: Array) -> bool:
    return all(len(rows) and np.allclose(rows, leaf) for leaf, rows, _ in _leaves(tree, X, y))


def _table(model: Model) -> tuple[Array, Array]:
    """Deliveries, no two of which are alike."""
    X, y = model.deliveries(45, model.seed)
    return X + default_rng(model.seed).uniform(0, 0.1, X.shape), y


@grow.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """Each leaf holds the median of the rows that reach it."""
    leaves = _grown(theirs, model, *_table(model), 2)
    return len(leaves) > 1 and all(np.isclose(leaf, np.median(rows)) for leaf, rows, _ in leaves)


@grow.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """A tree grows to the depth allowed, and no further."""
    trees = [_grown(theirs, model, *_table(model), depth) for depth in range(4)]
    return [max(depth for *_, depth in leaves) for leaves in trees] == [0, 1, 2, 3]


@grow.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """With depth to spare, a tree fits every training row, on XOR too, and no leaf is empty."""
    rng = default_rng(model.seed)
    return all(_fits(theirs.grow(X, y, 2, 99, rng), X, y) for X, y in (_table(model), XOR))


@grow.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """A node stops when its targets are all equal, and when its rows cannot be told apart."""
    X, y = np.array([[0.0], [0], [1], [1]]), np.array([5.0, 6, 8, 9])
    return [len(_grown(theirs, model, X, targets, 9)) for targets in (np.ones(4), y)] == [1, 2]


@grow.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Every node picks its own k candidates."""
    X, rng = default_rng(model.seed).uniform(size=(60, 6)), default_rng(model.seed)
    X[:, 0] = X[:, 0].round()
    y = 100 * X[:, 0] + X[:, 1]
    one, all_six = ([theirs.grow(X, y, k, 2, rng) for _ in range(20)] for k in (1, 6))
    moves_on = any(isinstance(tree[2], tuple) and tree[2][0] != tree[0] for tree in one)
    return moves_on and {tree[0] for tree in all_six} == {0} != {tree[0] for tree in one}


def _forest(theirs: Any, model: Model) -> list:
    return list(theirs.grow_forest(*_table(model), 2, 99, 4, default_rng(model.seed)))


@forest.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """There are as many trees as were asked for, and each is grown on every row."""
    return [_fits(tree, *_table(model)) for tree in _forest(theirs, model)] == [True] * 4


@forest.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The trees differ from one another, and the same seed repeats them."""
    trees = _forest(theirs, model)
    return len(set(map(repr, trees))) == len(trees) > 1 and trees == _forest(theirs, model)
