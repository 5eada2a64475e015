"""Laws that hold for any table and any parameters. `make test` repeats these with bounds checks."""

import pickle
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from mini_et import kernel_weights, predict_quantiles, shap_values
from mini_et.engine.predict.head_start import TILE
from tests.oracles import CLASSIFIERS, FORESTS, REGRESSORS, node_rows, outputs

pytestmark = pytest.mark.filterwarnings("ignore:.*(every tree|R\\^2 score):")
seeded = settings(max_examples=200, deadline=None, derandomize=True, database=None)

EXTREMES = [0.0, -0.0, 5e-324, -5e-324, 1.0, 1 + 2**-52, 1.7e308, -1.7e308]
COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "few": lambda rng, n: rng.integers(3, size=n).astype(float),
    "sparse": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.2),
    "constant": lambda rng, n: np.ones(n),
    "levels": lambda rng, n: rng.choice(list("abc"), n),
    "many levels": lambda rng, n: np.char.add("v", rng.integers(70, size=n).astype(str)),
    "extreme": lambda rng, n: rng.choice(EXTREMES, n),
}
LIMITS = {
    "max_features": st.sampled_from([1, 2, 9, None]),
    "max_depth": st.integers(1, 6),
    "max_leaf_nodes": st.integers(2, 30),
    "min_samples_leaf": st.sampled_from([2, 5, 0.1]),
    "min_samples_split": st.sampled_from([3, 0.3]),
    "min_weight_fraction_leaf": st.sampled_from([0.05, 0.5]),
}


class Case(NamedTuple):
    forest: object
    X: pd.DataFrame
    y: np.ndarray
    weight: np.ndarray | None

    def fit(self, **changes):
        case = self._replace(**changes)
        return clone(case.forest).fit(case.X, case.y, case.weight)


@st.composite
def cases(draw, kinds=FORESTS, columns=tuple(COLUMNS), limits=LIMITS):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, kind = draw(st.sampled_from([1, 2, 3, 9, 40, 130])), draw(st.sampled_from(kinds))
    names = draw(st.lists(st.sampled_from(columns), min_size=1, max_size=12))
    X = pd.DataFrame({f"{name} {j}": COLUMNS[name](rng, n) for j, name in enumerate(names)})
    X = X.mask(rng.random(X.shape) < draw(st.sampled_from([0, 0, 0.1, 0.7])))
    parameters = draw(st.fixed_dictionaries({"bootstrap": st.booleans()}, optional=limits))
    if kind in CLASSIFIERS:
        y = rng.integers(draw(st.sampled_from([1, 2, 11])), size=n)
        parameters["criterion"] = draw(st.sampled_from(["gini", "entropy"]))
        parameters["class_weight"] = draw(st.sampled_from([None, "balanced", "balanced_subsample"]))
    else:
        y = rng.integers(-40, 40, size=draw(st.sampled_from([(n,), (n, 3)]))) / 8
    weight = draw(st.sampled_from([None, rng.integers(1, 4, n), rng.lognormal(0, 3, n)]))
    return Case(kind(3, random_state=int(rng.integers(1000)), **parameters), X, y, weight)


@seeded
@given(cases())
def test_fitting_prediction_and_the_public_arrays_route_rows_alike(case):
    forest = case.fit()
    for tree, drawn, ends in zip(
        forest, forest.estimators_samples_, forest.apply(case.X).T, strict=True
    ):
        for node, rows in node_rows(tree.tree_, case.X).items():
            assert np.isin(rows, drawn).sum() == tree.tree_.n_node_samples[node] > 0
            assert tree.tree_.children_left[node] > 0 or (ends[rows] == node).all()


@seeded
@given(cases(), st.integers(0, 99), st.booleans())
def test_a_large_batch_gets_the_answers_of_small_ones(case, seed, unlike_its_sample):
    """Only batches of half a tile or more get a head start."""
    forest, rng = (
        case.fit(forest=case.forest.set_params(n_estimators=5)),
        np.random.default_rng(seed),
    )
    X = case.X.apply(lambda x: x.iloc[rng.integers(len(x), size=150)].reset_index(drop=True))
    tree = forest[0].tree_
    for row, node in enumerate(np.flatnonzero(np.isfinite(tree.threshold) & (tree.feature >= 0))):
        X.iloc[row, tree.feature[node]] = np.nextafter(tree.threshold[node], rng.choice([-1, 1]))
    rows = rng.integers(150, size=TILE // 2 + 256 * (seed % 6) + seed * (not unlike_its_sample))
    if unlike_its_sample:
        rows[:: len(rows) // 128] = 0
    assert (forest.apply(X.iloc[rows]) == forest.apply(X)[rows]).all()
    assert (outputs(forest, X.iloc[rows]) == outputs(forest, X)[rows]).all()


@seeded
@given(cases(limits={"max_features": LIMITS["max_features"]}))
def test_a_full_tree_reproduces_distinct_training_rows(case):
    distinct = ~case.X.duplicated(keep=False).to_numpy()
    predicted = case.fit(forest=case.forest.set_params(bootstrap=False)).predict(case.X)
    assert (predicted[distinct] == case.y[distinct]).all()


@seeded
@given(cases(columns=tuple(COLUMNS)[:-1]), st.integers(-900, 900), st.integers(-900, 900))
def test_powers_of_two_change_no_bit(case, power, other):
    scaled = case.X.apply(lambda x: x * 2.0**power if x.dtype == float else x)
    unit = 1.0 if type(case.forest) in CLASSIFIERS else 2.0**other
    y = case.y if unit == 1 else case.y * unit
    weight = None if case.weight is None else case.weight * 2.0**power
    assert (
        outputs(case.fit(X=scaled, y=y, weight=weight), scaled)
        == outputs(case.fit(), case.X) * unit
    ).all()


@seeded
@given(cases(REGRESSORS, ("normal", "sparse", "constant")), st.sampled_from([1e-7, 2.54, 1e11]))
def test_units_and_offsets_do_not_matter(case, factor):
    moved = case.fit(X=(case.X + 32) * factor, y=case.y + 1e9).predict((case.X + 32) * factor)
    assert moved - 1e9 == pytest.approx(case.fit().predict(case.X), abs=1e-6)


@seeded
@given(cases(), st.integers(0, 99))
def test_zero_weight_equals_a_removed_row(case, seed):
    keep = np.random.default_rng(seed).random(len(case.y)) < 0.7
    keep[np.unique(case.y, axis=0, return_index=True)[1][:11]] = True  # keeps every class
    weight = keep * (1.0 if case.weight is None else case.weight)
    case.forest.set_params(oob_score=case.forest.bootstrap)
    zeroed = case.fit(weight=weight)
    removed = case.fit(X=case.X[keep], y=case.y[keep], weight=weight[keep])
    assert (outputs(zeroed, case.X[keep]) == outputs(removed, case.X[keep])).all()
    if case.forest.bootstrap:
        assert zeroed.oob_score_ == pytest.approx(removed.oob_score_, nan_ok=True)


@seeded
@given(cases())
def test_warm_start_through_a_pickle_equals_a_cold_fit(case):
    case.forest.set_params(oob_score=case.forest.bootstrap)
    warm = case.fit(forest=clone(case.forest).set_params(n_estimators=1, warm_start=True))
    warm = pickle.loads(pickle.dumps(warm)).set_params(n_estimators=3).fit(*case[1:])
    cold = case.fit()
    assert (outputs(warm, case.X) == outputs(cold, case.X)).all()
    assert (warm.feature_importances_ == cold.feature_importances_).all()
    np.testing.assert_equal(getattr(warm, "oob_score_", 0), getattr(cold, "oob_score_", 0))


@seeded
@given(cases())
def test_kernel_weights_and_shap_values_rebuild_the_prediction(case):
    forest = case.fit()
    X = case.X.apply(lambda x: pd.Series(np.roll(x, len(x.name)), dtype=x.dtype))  # new rows
    y = case.y[:, None] == forest.classes_ if type(forest) in CLASSIFIERS else case.y
    assert kernel_weights(forest, case.X, X) @ y == pytest.approx(outputs(forest, X), abs=1e-10)
    shap = shap_values(forest, X)
    assert shap.values.sum(axis=1) + shap.base_values == pytest.approx(
        outputs(forest, X), abs=1e-10
    )


@settings(seeded, max_examples=60)
@given(cases(REGRESSORS))
@pytest.mark.filterwarnings("ignore:The training rows are too few")
def test_quantiles_rise_from_the_smallest_target_to_the_largest(case):
    forest, levels = case.fit(), [0, 0.05, 0.3, 0.5, 0.500001, 0.95, 1]
    if len(case.y) == 1:
        with pytest.raises(ValueError, match="at least two different training rows"):
            predict_quantiles(forest, case.X, case.y, case.X, levels)
        return
    found = predict_quantiles(forest, case.X, case.y, case.X, levels)
    assert found.shape == (len(case.y), len(levels), *case.y.shape[1:])
    assert (np.diff(found, axis=1) >= 0).all()
    assert (found[:, 0] == case.y.min(axis=0)).all() and (found[:, -1] == case.y.max(axis=0)).all()


@pytest.mark.parametrize("kind", FORESTS[::3])
@pytest.mark.parametrize("whole_numbers", [False, True])
def test_a_table_large_enough_to_be_rearranged(kind, whole_numbers):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 30)) * 100
    X = np.where(rng.random(X.shape) < 0.01, np.nan, X.round() if whole_numbers else X)
    y = rng.integers(3, size=5000)
    forest = kind(2, bootstrap=False, random_state=0).fit(X, y, rng.uniform(1, 2, 5000))
    assert (forest.predict(X) == y).all()


def splits(tree, node=0, depth=np.inf):
    """A tree as nested lists, without its node numbers."""
    if tree.children_left[node] < 0 or depth == 0:
        return tree.n_node_samples[node]
    question = tree.feature[node], tree.left_levels.get(node, tree.threshold[node])
    children = tree.children_left[node], tree.children_right[node]
    return [
        question,
        tree.missing_go_to_left[node],
        *(splits(tree, c, depth - 1) for c in children),
    ]


UNCAPPED = {name: LIMITS[name] for name in LIMITS if not name.startswith(("max_d", "max_l"))}


@seeded
@given(cases(limits=UNCAPPED), st.integers(1, 5))
def test_a_shallow_tree_is_the_top_of_the_full_one(case, depth):
    shallow = case.fit(forest=clone(case.forest).set_params(max_depth=depth))
    for top, full in zip(shallow, case.fit(), strict=True):
        assert splits(top.tree_) == splits(full.tree_, depth=depth)


@seeded
@given(cases(limits=UNCAPPED))
def test_a_limit_on_leaves_that_never_binds_changes_nothing(case):
    free = case.fit()
    most = max(2, *(tree.get_n_leaves() for tree in free))
    limited = case.fit(forest=clone(case.forest).set_params(max_leaf_nodes=most))
    assert [splits(tree.tree_) for tree in limited] == [splits(tree.tree_) for tree in free]
    assert (outputs(limited, case.X) == outputs(free, case.X)).all()
