"""The four forests as scikit-learn estimators, and beside scikit-learn's own."""

import functools
import inspect

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
from scipy import sparse
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import permutation_importance
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mini_et import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    datasets,
    study,
)
from tests.oracles import CLASSIFIERS, FORESTS, outputs, target_for

X = np.random.default_rng(0).normal(size=(150, 4))


def twin(kind):
    return getattr(sklearn.ensemble, kind.__name__)


def expected_failures(forest):
    reason = "A bootstrap of weighted rows equals one of repeated rows only in distribution."
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(checks, reason) if forest.bootstrap else {}


@parametrize_with_checks([kind(10) for kind in FORESTS], expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", FORESTS)
def test_parameters_and_defaults_are_scikit_learns(kind):
    theirs = twin(kind)().get_params()
    del theirs["ccp_alpha"], theirs["monotonic_cst"]
    assert kind().get_params() == theirs | {"categorical_features": "from_dtype"}
    assert next(iter(inspect.signature(kind).parameters)) == "n_estimators"


@pytest.mark.parametrize("kind", FORESTS)
def test_works_in_scikit_learns_tools(kind):
    y, forest = target_for(kind, X[:, 2]), kind(20, random_state=0)
    assert cross_val_score(make_pipeline(StandardScaler(), forest), X, y).mean() > 0.9
    search = GridSearchCV(forest, {"min_samples_leaf": [60, 1]}).fit(X, y)
    assert search.best_params_ == {"min_samples_leaf": 1}
    assert SelectFromModel(forest).fit(X, y).get_support(indices=True).tolist() == [2]
    shuffled = permutation_importance(forest.fit(X, y), X, y, random_state=0)
    assert shuffled.importances_mean.argmax() == 2


@pytest.mark.parametrize("family", ["ExtraTrees", "RandomForest"])
@pytest.mark.parametrize("name", "abalone adult letter satellite spambase vehicle friedman".split())
def test_scores_are_no_worse_than_scikit_learns(family, name):
    """On tables as they load, against one-hot columns: paired over five splits and seeds."""
    X, y = datasets.friedman(0)[::2] if name == "friedman" else datasets.load(name)
    task = "Regressor" if name in ("abalone", "friedman") else "Classifier"
    kind = next(kind for kind in FORESTS if kind.__name__ == family + task)
    tables = X, pd.get_dummies(pd.DataFrame(X))
    leads = []
    for seed in range(5):
        train, test = train_test_split(
            np.arange(len(y)), train_size=min(3000, len(y) // 2), random_state=seed
        )
        ours, theirs = (
            model(40, random_state=seed)
            .fit(pd.DataFrame(table).iloc[train], np.asarray(y)[train])
            .score(pd.DataFrame(table).iloc[test[:5000]], np.asarray(y)[test[:5000]])
            for model, table in zip((kind, twin(kind)), tables, strict=True)
        )
        leads.append(ours - theirs)
    assert study.interval(leads).high > 0
    assert np.mean(leads) > -0.01  # or a wide interval could hide a real loss


@pytest.mark.parametrize("kind", FORESTS)
def test_out_of_bag_predictions_use_the_trees_that_missed_each_row(kind):
    y = target_for(kind, X[:, 0])
    forest = kind(30, bootstrap=True, oob_score=True, random_state=0).fit(X, y)
    unseen = np.array([~np.isin(np.arange(150), rows) for rows in forest.estimators_samples_])
    each = [t.predict_proba(X) if kind in CLASSIFIERS else t.predict(X) for t in forest.estimators_]
    means = np.array([np.array(each)[unseen[:, i], i].mean(axis=0) for i in range(150)])
    if kind in CLASSIFIERS:
        assert forest.oob_decision_function_ == pytest.approx(means)
        assert forest.oob_score_ == pytest.approx(np.mean(means.argmax(axis=1) == y))
    else:
        assert forest.oob_prediction_ == pytest.approx(means)
        assert forest.oob_score_ == pytest.approx(1 - np.mean((means - y) ** 2) / y.var())
    assert outputs(forest, X) == pytest.approx(np.mean(each, axis=0))


def test_out_of_bag_predictions_on_a_long_table():
    x = np.random.default_rng(0).random((4000, 1))
    forest = RandomForestRegressor(40, oob_score=True, random_state=0).fit(x, x[:, 0])
    unseen = [~np.isin(np.arange(len(x)), rows) for rows in forest.estimators_samples_]
    each = [tree.predict(x) for tree in forest]
    assert forest.oob_prediction_ == pytest.approx(np.average(each, 0, unseen), rel=1e-12)


@pytest.mark.parametrize("labels", [("ham", "spam"), (1, 2)])
def test_an_out_of_bag_metric_is_given_the_labels(labels):
    y = np.where(X[:, 0] + X[:, 1] > 1, labels[1], labels[0])
    metric = functools.partial(f1_score, pos_label=labels[0])
    forest = RandomForestClassifier(oob_score=metric, random_state=0).fit(X, y)
    votes = forest.classes_[forest.oob_decision_function_.argmax(axis=1)]
    assert forest.oob_score_ == metric(y, votes)


@pytest.mark.parametrize("kind", FORESTS)
def test_growth_limits_hold(kind):
    y, weight = target_for(kind, np.sin(9 * X[:, 0])), np.exp(X[:, 1])

    def trees(**limit):
        return [t.tree_ for t in kind(5, random_state=0, **limit).fit(X, y, weight).estimators_]

    assert {t.max_depth for t in trees(max_depth=3)} == {3}
    assert {t.n_leaves for t in trees(max_leaf_nodes=9)} == {9}
    assert min(t.n_node_samples.min() for t in trees(min_samples_leaf=0.04)) == 6
    for t in trees(min_samples_split=20):
        assert t.n_node_samples[t.children_left > 0].min() >= 20
    for t in trees(min_weight_fraction_leaf=0.1):
        assert t.n_leaves > 1
        assert t.weighted_n_node_samples.min() >= 0.0999999 * t.weighted_n_node_samples[0]


@pytest.mark.parametrize("class_weight", ["balanced", "balanced_subsample", {0: 1, 1: 9}])
def test_class_weights_balance_the_root(class_weight):
    y = np.arange(150) % 10 == 0
    forest = ExtraTreesClassifier(5, class_weight=class_weight, random_state=0)
    forest.set_params(bootstrap=class_weight == "balanced_subsample").fit(X, y)
    for tree in forest.estimators_:
        assert tree.tree_.value[0, 0] == pytest.approx([0.5, 0.5])


def test_trees_follow_scikit_learns_conventions():
    y = np.where(X[:, 0] > 0, "yes", "no")
    forest = ExtraTreesClassifier(3, random_state=0).fit(X, y)
    tree = forest.estimators_[0]
    assert (forest.classes_[tree.predict(X)] == y).all() and tree.score(X, y) == 1
    assert (tree.apply(X) == forest.apply(X)[:, 0]).all()
    assert (tree.tree_.children_left[tree.apply(X)] == -1).all()
    assert tree.tree_.value.shape == (2 * tree.get_n_leaves() - 1, 1, 2)
    with pytest.raises(ValueError, match="read-only"):
        tree.tree_.threshold[0] = 0
    two = ExtraTreesRegressor(3).fit(X, X[:, :2])
    assert two.predict(X) == pytest.approx(X[:, :2]) and two[0].tree_.value.shape[1:] == (2, 1)


def test_verbose_writes_lines_to_a_log_and_a_bar_to_a_terminal(capsys, monkeypatch):
    forest = ExtraTreesRegressor(3000, max_depth=1).fit(X, X[:, 0])
    capsys.readouterr()
    forest.set_params(verbose=1).fit(X, X[:, 0])
    lines = capsys.readouterr().err.split("\n")
    assert len(lines) == 11 and lines[-2:] == ["mini_et: 3000/3000 trees", ""]
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    forest.fit(X, X[:, 0])
    assert capsys.readouterr().err.split("\r")[-1].startswith("100%|")


@pytest.mark.parametrize(
    "name, value",
    [
        ("n_estimators", 0),
        ("criterion", "absolute_error"),
        ("max_depth", 2.5),
        ("min_samples_split", 1),
        ("min_samples_leaf", 0),
        ("min_weight_fraction_leaf", 0.6),
        ("max_features", "auto"),
        ("max_features", 1.5),
        ("max_leaf_nodes", 1),
        ("min_impurity_decrease", float("nan")),
        ("bootstrap", "False"),
        ("oob_score", True),
        ("max_samples", 0.5),
        ("n_jobs", 0),
        ("class_weight", "even"),
        ("class_weight", {"a": 2}),
        ("class_weight", {0: -1, 1: 1}),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        ExtraTreesClassifier(**{name: value}).fit(X, X[:, 0] > 0)


@pytest.mark.parametrize("kind", FORESTS)
def test_a_default_one_hot_pipeline_equals_a_dense_one(kind):
    codes, y = X.round(1), target_for(kind, X[:, 0])
    default, dense = (
        make_pipeline(OneHotEncoder(**options), kind(3, random_state=0)).fit(codes, y)
        for options in ({}, {"sparse_output": False})
    )
    assert sparse.issparse(default[0].transform(codes))
    assert (
        default[-1].apply(default[0].transform(codes)) == dense[-1].apply(dense[0].transform(codes))
    ).all()


def test_what_is_out_of_scope_says_so():
    with pytest.raises(ValueError, match="sparse X dense, up to 200,000,000 cells.*1,200.0 GB"):
        RandomForestRegressor().fit(sparse.csr_array((150, 10**9)), X[:, 0])
    with pytest.raises(ValueError, match="multi-label.*scope"):
        RandomForestClassifier().fit(X, X > 0)


def test_trees_that_outgrow_the_room_guessed_for_them_are_kept_whole():
    X = np.random.default_rng(0).random((300, 3))
    forest = ExtraTreesRegressor(2, max_depth=1, warm_start=True, random_state=0).fit(X, X[:, 0])
    stumps = forest.predict(X)
    forest.set_params(n_estimators=400, max_depth=None).fit(X, X[:, 0])
    assert forest.predict(X) == pytest.approx((2 * stumps + 398 * X[:, 0]) / 400)
