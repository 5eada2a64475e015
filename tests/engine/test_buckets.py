"""A large node's search skips most rows, and reads codes for values. It must lose nothing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mini_et import RandomForestClassifier, RandomForestRegressor
from mini_et.engine.grow.codes import GAP, encode_table
from tests.oracles import node_rows

seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)
COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "two values": lambda rng, n: rng.integers(2, size=n) * 0.3 - 1,
    "whole": lambda rng, n: rng.integers(rng.choice([2, 16, 700, 9000]), size=n),
    "rare values": lambda rng, n: rng.geometric(0.2, n) / 10,
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.3),
    "skewed": lambda rng, n: rng.lognormal(0, 20, n),
    "clumps that share a code": lambda rng, n: rng.integers(40, size=n) + rng.random(n) * 1e-9,
    "huge": lambda rng, n: rng.uniform(-1, 1, n) * 1.7e308,
    "tiny": lambda rng, n: rng.integers(-400, 400, n) * 5e-324,
}


def table(rng, n, p):
    X = np.array([COLUMNS[name](rng, n) for name in rng.choice(list(COLUMNS), p)], float).T
    return np.where(rng.random(X.shape) < rng.choice([0, 0, 0.2]), np.nan, X)


@seeded
@given(st.integers(0, 2**32))
def test_codes_keep_the_order_and_exact_ones_the_value(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 200, 3000])
    X = table(rng, n, 3)
    codes, knots, spacing = encode_table(X, np.arange(n, dtype="u4"), 1)
    for x, code, own, step in zip(X.T, codes.reshape(3, n), knots, spacing, strict=True):
        assert ((code == GAP) == np.isnan(x)).all()
        x, code = x[code != GAP], code[code != GAP].astype(int)
        assert (np.diff(code[np.argsort(x)]) >= 0).all()
        exact = (code % 256 == 0) | (step == 1)
        assert ((code if step == 1 else own[code // 256])[exact] == x[exact]).all()
        assert exact.all() == (step > 0) and (step or len(np.unique(x)) > 127)


def scores(left, total, entropy):
    """Of the cuts with these left sums: a row for each, of the count, the weight and Y's sums."""
    score = 0
    for side in left, total - left:
        weight, sums = side[:, 1:2], side[:, 2:]
        terms = sums * np.log(sums.clip(1e-300) / weight) if entropy else sums**2 / weight
        score = score + terms.sum(axis=1)
    return score


def best_score(x, amounts, leaf, entropy):
    order, total = np.argsort(x), amounts.sum(axis=0)
    x, left = x[order], np.cumsum(amounts[order], axis=0)[:-1]
    inside, last = x[:-1] < x[1:], ~np.isnan(x[:-1]) & np.isnan(x[1:])
    left = np.r_[left[inside | last], left[inside] + amounts[order][np.isnan(x)].sum(axis=0)]
    left = left[(left[:, 0] >= leaf) & (total[0] - left[:, 0] >= leaf)]
    return scores(left, total, entropy).max(initial=-np.inf)


@seeded
@given(st.integers(0, 2**32), st.sampled_from(["gini", "entropy", "squared_error"]))
def test_no_cut_beats_the_one_that_is_found(seed, criterion):
    rng = np.random.default_rng(seed)
    n, leaf = rng.choice([40, 600, 2500]), int(rng.choice([1, 1, 7]))
    X = table(rng, n, rng.choice([1, 3, 11]))
    signal = np.sin(np.argsort(np.argsort(X[:, 0])) * 6 / n) * rng.choice([0, 3])
    y = signal[:, None] + rng.standard_t(3, (n, rng.choice([1, 2])))
    if criterion == "squared_error":
        kind, Y = RandomForestRegressor, y
    else:
        y = (y[:, 0] * rng.choice([0.1, 1])).round().clip(-4, 4)  # 0.1 leaves nodes nearly pure
        kind, Y = RandomForestClassifier, y[:, None] == np.unique(y)
    weight = rng.uniform(0.1, 3, n) if rng.integers(2) else np.ones(n)
    forest = kind(1, criterion=criterion, max_features=None, bootstrap=False, max_depth=5)
    forest.set_params(min_samples_leaf=leaf, random_state=0)
    tree = forest.fit(X, y.squeeze(), weight)[0].tree_

    amounts, entropy = np.c_[np.ones(n), weight, weight[:, None] * Y], criterion == "entropy"
    reach = node_rows(tree, X)
    assert len(reach[0]) == n
    for node, rows in reach.items():
        assert tree.n_node_samples[node] == len(rows)
        if tree.children_left[node] > 0:
            left = amounts[reach[tree.children_left[node]]].sum(axis=0, keepdims=True)
            found = scores(left, amounts[rows].sum(axis=0), entropy)[0]
            best = max(best_score(x, amounts[rows], leaf, entropy) for x in X[rows].T)
            assert found == pytest.approx(best, rel=1e-10, abs=1e-8)


def test_a_large_node_whose_values_all_share_a_code_is_still_split():
    rng = np.random.default_rng(0)
    x, y = np.repeat(np.arange(600), 30) + rng.random(18000) * 1e-6, rng.integers(2, size=18000)
    forest = RandomForestClassifier(1, bootstrap=False, random_state=0).fit(x[:, None], y)
    assert forest.score(x[:, None], y) == 1
