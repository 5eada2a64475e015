"""The engine grows the trees of the definition, node for node."""

import ast
import inspect
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from mini_et import reference
from mini_et.engine.grow import driver, working_copy
from tests.oracles import CLASSIFIERS, FORESTS, gain, outputs

COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "few": lambda rng, n: rng.integers(3, size=n),
    "many ties": lambda rng, n: rng.integers(50, size=n),
    "rare": lambda rng, n: rng.random(n) < 0.1,
    "skewed": lambda rng, n: rng.lognormal(0, 4, n),
    "constant": lambda rng, n: np.ones(n),
    "ramp": lambda rng, n: np.arange(n),  # two of these tie on every cut
}


def assert_same(node, tree, i=0):
    if isinstance(node, reference.Leaf):
        assert tree.children_left[i] == -1
        np.testing.assert_allclose(tree.value[i].ravel(), node.value, rtol=1e-12, atol=1e-12)
    else:
        assert (tree.feature[i], tree.threshold[i]) == (node.column, node.cut)
        assert_same(node.left, tree, tree.children_left[i])
        assert_same(node.right, tree, tree.children_right[i])


def assert_twins(kind, X, y, n_trees, **parameters):
    Y = y[:, None] == np.unique(y) if kind in CLASSIFIERS else y.reshape(len(y), -1)
    cuts = "drawn" if kind.__name__.startswith("Extra") else "searched"
    slow = reference.Forest(n_trees, cuts=cuts, **parameters).fit(X, Y)
    fast = kind(n_trees, **parameters).fit(X, y)
    for node, tree in zip(slow.trees, fast, strict=True):
        assert_same(node, tree.tree_)
    new = np.roll(X, 1, axis=1)[:50]
    np.testing.assert_allclose(
        outputs(fast, new).reshape(len(new), -1), slow.predict(new), atol=1e-9
    )


@pytest.mark.parametrize("kind", FORESTS)
@settings(max_examples=80, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32 - 1))
def test_the_engine_grows_the_trees_of_the_definition(kind, seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([1, 2, 5, 12, 30, 70]), rng.choice([1, 2, 5, 9, 20])
    X = np.array([COLUMNS[name](rng, n) for name in rng.choice(list(COLUMNS), p)], float).T
    if kind in CLASSIFIERS:
        y = rng.integers(rng.choice([2, 3, 9]), size=n)
    else:
        y = rng.normal(size=(n, rng.choice([1, 3]))).round(rng.choice([0, 9]))
        y += rng.choice([0, 1e6])
    assert_twins(
        kind,
        X,
        y,
        2,
        max_features=int(rng.choice([1, 2, 4, 11, p])),
        min_samples_leaf=int(rng.choice([1, 1, 2, 5])),
        bootstrap=bool(rng.integers(2)),
        random_state=seed,
    )


@pytest.mark.parametrize("kind", FORESTS[::2])
def test_a_table_that_the_engine_rearranges_and_narrows(kind):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(2100, 70)) * 100).round()
    y = (X[:, 0] + rng.normal(size=2100) * 50) // 100
    assert_twins(kind, X, y, 1, max_features=9, min_samples_leaf=9, random_state=0)


@pytest.mark.parametrize("kind", [FORESTS[0], FORESTS[2]])
def test_a_table_of_mostly_zeros_that_the_engine_lists(kind, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 900)) * (rng.random((150, 900)) < 0.01)
    X[:, :2] = rng.normal(size=(150, 2)) + [0, 9]  # long lists, and one with no zero in its range
    monkeypatch.setattr(working_copy, "_fits_float32", None)  # so no dense copy can be made
    y = np.sign(X[:, :90].sum(axis=1) - 9)
    assert_twins(kind, X, y, 1, max_features=30, min_samples_leaf=2, random_state=0)


def engine_rules(**wrong):
    grow = driver.grow_forest

    def spoilt(keys, weights, data, search, rules, *rest):
        changes = {name: change(getattr(rules, name)) for name, change in wrong.items()}
        grow(keys, weights, data, search, rules._replace(**changes), *rest)

    return mock.patch.object(driver, "grow_forest", spoilt)


def definition(old, new):
    source, spoilt = inspect.getsource(reference), {}
    assert source.count(old) == 1
    exec(source.replace(old, new), spoilt)
    return mock.patch.multiple(reference, **{n: spoilt[n] for n in ("Forest", "Leaf")})


@pytest.mark.parametrize(
    "kind, fault",
    [
        (0, engine_rules(max_features=lambda k: k + 1)),
        (3, engine_rules(min_samples_leaf=lambda n: max(1, n - 1))),
        (1, engine_rules(entropy=lambda _: True)),
        (0, engine_rules(min_gain=lambda _: 1e-9)),
        (1, definition("cuts.reverse()", "pass")),
        (2, definition("insist=True", "insist=False")),
        (0, definition("if X[:, j].min() < X[:, j].max()", "")),
        (3, definition("w @ Y / w.sum()", "Y.mean(axis=0)")),
        (0, definition("1e-12 * abs", "0 * abs")),
        (2, definition("offers[first_best(scores)]", "offers[~first_best(scores[::-1])]")),
    ],
)
def test_a_planted_fault_is_caught(kind, fault):
    one_case = test_the_engine_grows_the_trees_of_the_definition.hypothesis.inner_test
    with fault, pytest.raises(AssertionError):
        for seed in range(80):
            one_case(FORESTS[kind], seed)


def test_the_score_is_the_fall_in_gini_impurity_plus_a_constant():
    rng = np.random.default_rng(0)
    y, w, sides = rng.integers(3, size=40), rng.integers(1, 4, 40), rng.random((9, 40)) < 0.5
    score = reference.Forest(1, 1).score
    excess = [score(np.eye(3)[y], w, left) - gain(left, y, w, "gini") for left in sides]
    assert np.ptp(excess) < 1e-12


def test_a_score_of_ones_own():
    class Entropy(reference.Forest):
        def score(self, Y, w, left):
            return gain(left, Y.argmax(axis=1), w, "entropy")

    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 3)), rng.integers(3, size=60)
    root = Entropy(1, 3, cuts="searched").fit(X, np.eye(3)[y]).trees[0]
    theirs = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(X, y).tree_
    assert (root.column, root.cut) == (theirs.feature[0], pytest.approx(theirs.threshold[0]))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: reference.Forest(1, 0.5), "positive integers"),
        (lambda: reference.Forest(1, 1, cuts="best"), "'drawn' or 'searched'"),
        (lambda: reference.Forest(1, 1).fit([[0], [np.nan]], [[0], [1]]), "finite"),
        (lambda: reference.Forest(1, 1).fit([[0], [1]], [0, 1]), "2-D"),
        (lambda: reference.Forest(1, 1).fit([[0], [1]], [[0]]), "must match"),
        (lambda: reference.Forest(1, 1).fit([[0]], [[0]]).predict([[0, 1]]), "2 columns"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_the_definition_is_short_and_stands_alone():
    assert len(inspect.getsource(reference).splitlines()) <= 200
    assert set(imports(Path(reference.__file__))) == {"numpy"}


@pytest.mark.parametrize(
    "folder, may_import",
    [("engine/machine", ()), ("engine", "mini_et.engine")],
)
def test_imports_run_one_way(folder, may_import):
    paths = Path(reference.__file__).parent.joinpath(folder).rglob("*.py")
    used = {name for path in paths for name in imports(path) if not name.startswith(may_import)}
    assert {"numba"} == {name.split(".")[0] for name in used} & {
        "numba",
        "mini_et",
        "pandas",
        "sklearn",
    }
