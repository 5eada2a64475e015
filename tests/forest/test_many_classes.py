"""With ten thousand classes, nothing but `tree_.value` may need a table of nodes by classes."""

import tracemalloc

import numpy as np
import pytest

from mini_et import ExtraTreesClassifier, shap_values

X = np.random.default_rng(0).random((20_000, 3)) * [1, 1, 0]


@pytest.fixture(scope="module", params=["gini", "entropy"])
def forest(request):
    y = X[:, 0].argsort().argsort() // 2
    return ExtraTreesClassifier(1, criterion=request.param, random_state=0).fit(X, y)


@pytest.mark.parametrize(
    "is_right",
    [
        lambda f: f[0].get_depth() == f[0].tree_.max_depth >= np.log2(10_000),
        lambda f: (
            f.feature_importances_[2] == 0 and f.feature_importances_.sum() == pytest.approx(1)
        ),
        lambda f: f[0].tree_.impurity[0] in (pytest.approx(1 - 1e-4), pytest.approx(np.log2(1e4))),
        lambda f: np.allclose(shap_values(f, X[:1]).values.sum(1), f.predict_proba(X[:1]) - 1e-4),
    ],
    ids=["depth", "importances", "tree_", "shap"],
)
def test_little_memory_is_needed(forest, is_right):
    is_right(ExtraTreesClassifier(1).fit(X[:9], np.arange(9)))  # compiling takes memory too
    tracemalloc.start()
    try:
        assert is_right(forest)
        assert tracemalloc.get_traced_memory()[1] < 20e6  # nodes by classes would be 2,000e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("n_classes", [2, 8, 9, 26, 96, 97])
def test_importances_add_up_the_falls_in_impurity_however_many_classes(n_classes):
    y, weight = (X[:600, 0] * X[:600, 1] * 1e3).argsort().argsort() % n_classes, 1 + X[600:1200, 0]
    forest = ExtraTreesClassifier(1, max_leaf_nodes=90, random_state=0).fit(X[:600], y, weight)
    tree, inside = forest[0].tree_, forest.decision_path(X[:600])[0].T.toarray() * weight
    totals = inside @ np.eye(n_classes)[y]
    gini = totals.sum(axis=1) - (totals**2).sum(axis=1) / totals.sum(axis=1)
    falls, splits = gini - gini[tree.children_left] - gini[tree.children_right], tree.feature >= 0
    expected = np.bincount(tree.feature[splits], falls[splits], 3)
    assert forest.feature_importances_ == pytest.approx(expected / expected.sum(), abs=1e-12)
