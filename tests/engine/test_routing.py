"""Large batches go down the trees another way than small ones, and must reach the same leaves."""

import numpy as np
import pandas as pd
import pytest

from mini_et import ExtraTreesRegressor
from mini_et.engine.predict import driver
from tests.oracles import FORESTS, node_rows, target_for


def table(rng, n):
    X = pd.DataFrame(rng.normal(size=(n, 4)) * [1, 1e-200, 1e200, 1], columns=list("abcd"))
    X["d"] = 1_800_000_000 + X["d"].round(1)
    X["long tail"] = rng.lognormal(0, 8, n)
    for n_levels in 2, 15, 50, 80:
        X[f"{n_levels} levels"] = [f"v{level:02}" for level in rng.integers(n_levels, size=n)]
    return X


@pytest.mark.parametrize("kind", FORESTS[::3])
@pytest.mark.parametrize(("gaps_in_training", "gaps_later"), [(0, 0), (0, 0.1), (0.1, 0.1)])
@pytest.mark.parametrize("dropped", [[], ["80 levels"]])  # which are too many for rules
def test_many_blocks_against_the_plain_rule(kind, gaps_in_training, gaps_later, dropped):
    rng = np.random.default_rng(0)
    X, new = (table(rng, n).drop(columns=dropped) for n in (600, 17_000))
    y = target_for(kind, X["a"] + X["15 levels"].str[1:].astype(int) % 3 + rng.random(600))
    forest = kind(5, random_state=0).fit(X.mask(rng.random(X.shape) < gaps_in_training), y)
    new = new.mask(rng.random(new.shape) < gaps_later)
    tree, ends = forest[4].tree_, forest.apply(new)[:, 4]
    for node, rows in node_rows(tree, new).items():
        assert tree.children_left[node] > 0 or (ends[rows] == node).all()


def test_a_row_on_a_cut_goes_left_and_the_next_float_goes_right():
    x = np.linspace(-1, 1, 40)[:, None]
    forest = ExtraTreesRegressor(3, random_state=0).fit(x, x[:, 0])
    cuts = np.sort(forest[0].tree_.threshold[forest[0].tree_.feature == 0])
    leaves = forest[0].apply(x)
    for values, expected in (cuts, leaves[:-1]), (np.nextafter(cuts, 2), leaves[1:]):
        assert (forest.apply(np.tile(values, 50)[:, None])[:, 0] == np.tile(expected, 50)).all()


def combs(rng):
    """Sixteen long chains, with more busy splits than the head start has labels for."""
    group = np.repeat(np.arange(16), 100)
    return np.c_[group, -np.tile(np.eye(100), (16, 1))], 1000 * group + rng.random(1600)


def thicket(rng):
    return rng.random((40_000, 2)), rng.random(40_000)


def switches(rng):
    """Each split sends a few rows right, and all of those wait for their turn."""
    return np.tile(np.eye(150), (2, 1)), np.tile(rng.random(150), 2)


@pytest.mark.parametrize("make", [combs, thicket, switches])
def test_very_deep_and_very_large_trees(make):
    X, y = make(np.random.default_rng(0))
    forest = ExtraTreesRegressor(2 + X.shape[1] // 4, random_state=0).fit(X, y)
    assert forest[0].get_depth() > 100 or forest[0].tree_.node_count > 2**16
    assert np.allclose(forest.predict(X), y, rtol=1e-12)  # each row has a leaf of its own


@pytest.mark.parametrize("n_rows", [1, 3, 300])
def test_paths_of_few_rows_and_of_many(n_rows):
    rng = np.random.default_rng(0)
    X = table(rng, 600).mask(rng.random((600, 9)) < 0.1)
    forest = ExtraTreesRegressor(3, random_state=0).fit(X, rng.random(600))
    paths, starts = forest.decision_path(X[:n_rows])
    expected = np.zeros(paths.shape, int)
    for tree, first in zip(forest, starts, strict=False):
        for node, rows in node_rows(tree.tree_, X[:n_rows]).items():
            expected[rows, first + node] = 1
    assert paths.has_canonical_format and (paths.toarray() == expected).all()


@pytest.mark.parametrize("columns", [["a", "d"], ["15 levels"]])
def test_the_head_start_takes_most_rows_through_a_small_tree(monkeypatch, columns):
    """A head start that moved nothing would still give right answers, only slowly."""
    rng, indexes, route = np.random.default_rng(0), [], driver.route
    monkeypatch.setattr(driver, "route", lambda *given: indexes.append(given[5]) or route(*given))
    X = table(rng, 1024)[columns]
    X = X.mask(rng.random(X.shape) < 0.05)
    ExtraTreesRegressor(2, max_depth=3, random_state=0).fit(X, rng.random(1024)).predict(X)
    assert (indexes[0].nodes[indexes[0].labels] % 2).mean() < 0.1
