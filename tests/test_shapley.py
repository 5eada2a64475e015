import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shap

from mini_et import ExtraTreesClassifier, ExtraTreesRegressor, datasets, shap_values
from mini_et.engine.explain import contributions
from mini_et.engine.machine import threads
from tests.oracles import FORESTS, outputs, shapley, target_for

rng = np.random.default_rng(0)
NUMBERS = rng.normal(size=(60, 4))
SIGNAL = NUMBERS[:, 0] * NUMBERS[:, 1] + NUMBERS[:, 2]
MIXED = pd.DataFrame(NUMBERS, columns=list("abcd")).assign(d=rng.choice(list("wxyz"), 60))
MIXED = MIXED.mask(rng.random(MIXED.shape) < 0.15)


@pytest.mark.parametrize("kind", FORESTS)
def test_equals_brute_force_with_categories_gaps_and_weights(kind):
    forest = kind(2, random_state=0).fit(
        MIXED[:40], target_for(kind, SIGNAL[:40]), np.arange(1, 41)
    )
    rows = MIXED[38:49]
    expected = [
        np.mean([shapley(tree.tree_, row) for tree in forest], axis=0) for row in rows.to_numpy()
    ]
    assert shap_values(forest, rows).values == pytest.approx(np.squeeze(expected), abs=1e-12)


@pytest.mark.parametrize("kind", FORESTS)
def test_equals_shaps_tree_explainer_on_shallow_trees(kind):
    forest = kind(10, max_depth=5, random_state=0).fit(NUMBERS, target_for(kind, SIGNAL))
    trees = [
        {
            "children_left": t.children_left.copy(),
            "children_right": t.children_right.copy(),
            "children_default": t.children_left.copy(),
            "features": t.feature.copy(),
            "thresholds": t.threshold.copy(),
            "values": t.value.reshape(t.node_count, -1) / 10,
            "node_sample_weight": t.weighted_n_node_samples.copy(),
        }
        for t in (tree.tree_ for tree in forest)
    ]
    theirs, ours = shap.TreeExplainer({"trees": trees})(NUMBERS), shap_values(forest, NUMBERS)
    assert ours.values == pytest.approx(theirs.values, abs=1e-10)
    assert ours.base_values == pytest.approx(theirs.base_values, abs=1e-10)


def test_adds_up_on_full_spambase_trees():
    X, y = datasets.load("spambase")
    forest = ExtraTreesClassifier(50, random_state=0).fit(X, y)
    result = shap_values(forest, X[::46])
    assert max(tree.get_depth() for tree in forest) > 50
    assert (
        abs(result.values.sum(axis=1) + result.base_values - outputs(forest, X[::46])).max() < 1e-9
    )


def test_is_stable_on_a_path_through_hundreds_of_columns():
    X, y = np.eye(400), np.arange(400.0) ** 2
    forest = ExtraTreesRegressor(1, random_state=0).fit(X, y)
    result = shap_values(forest, X[::50])
    assert forest[0].get_depth() == 399
    assert result.values.sum(axis=1) + result.base_values == pytest.approx(y[::50], abs=1e-7)


def test_feeds_shaps_plots():
    plt.switch_backend("agg")
    result = shap_values(ExtraTreesRegressor(5, random_state=0).fit(MIXED, SIGNAL), MIXED)
    explanation = shap.Explanation(**result._asdict())
    ax = shap.plots.beeswarm(explanation, show=False)
    assert {label.get_text() for label in ax.get_yticklabels()} == set("abcd")
    plt.close("all")
    shap.plots.waterfall(explanation[0], show=False)
    plt.close("all")


@pytest.mark.parametrize("seed", range(2))
def test_scatter_names_the_levels_of_a_class_whichever_row_shap_looks_at(seed):
    plt.switch_backend("agg")
    X = MIXED.assign(d=MIXED["d"].where(np.arange(60) % 2 == seed))
    forest = ExtraTreesClassifier(5, random_state=0).fit(X, np.where(SIGNAL > 0, "up", "down"))
    result = shap_values(forest, X)
    explanation = shap.Explanation(**result._asdict())[:, :, "up"]
    assert (explanation.values == result.values[:, :, 1]).all()
    np.random.seed(seed)  # noqa: NPY002 (shap shuffles with the global generator)
    ax = shap.plots.scatter(explanation[:, "d"], show=False)
    ax.figure.canvas.draw()
    names = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert names == {"w": 0, "x": 1, "y": 2, "z": 3, "(missing)": 4}
    assert ax.get_xlim()[0] < 0 and ax.get_xlim()[1] > 4
    shap.plots.scatter(
        explanation[:, "a"], color=explanation[:, "d"], show=False
    ).figure.canvas.draw()
    plt.close("all")


def test_work_is_shared_out_in_whole_blocks_of_rows(monkeypatch):
    forest = ExtraTreesRegressor(1, random_state=0).fit(MIXED, SIGNAL)
    expected, sizes, walk = shap_values(forest, MIXED).values, [], contributions.add_shap
    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 1)  # as if the forest were huge
    monkeypatch.setattr(threads, "_PART", 1)
    monkeypatch.setattr(contributions, "add_shap", lambda *a: (sizes.append(len(a[3])), walk(*a)))
    assert (shap_values(forest, MIXED).values == expected).all()
    assert sizes == [8] * 7 + [4]
