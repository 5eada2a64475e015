"""Everything else that users call on Extra-Trees, beside its nearest peers."""

import pickle
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import scipy.sparse
import sklearn.ensemble

import mini_et

from . import peers
from .clock import best, race, seconds
from .shapes import MILLION, Problem, friedman, problem

MODULES = {"mini_et": mini_et, "scikit-learn": sklearn.ensemble}
Times = dict[str, float]


def _best(actions: dict[str, Callable[[], object]], repeats: int = 1) -> Times:
    actions["mini_et"]()  # compiles
    return best({name: partial(seconds, action, repeats) for name, action in actions.items()})


def _fit(
    library: str, data: Problem, trees: int = 100, family: str = "ExtraTrees", **options: Any
) -> Any:
    kind = getattr(MODULES[library], family + data.task)
    return kind(trees, random_state=0, **options).fit(data.X, data.y)


def _first(action: Callable[[str, Any], object], pickles: dict[str, bytes]) -> Times:
    """On each library's forest fresh from its pickle, with nothing kept from an earlier call."""

    def run(library: str) -> float:
        return seconds(partial(action, library, pickle.loads(pickles[library])))

    return best({library: partial(run, library) for library in pickles})


def _importances(pickles: dict[str, bytes]) -> Times:
    return _first(lambda _, forest: forest.feature_importances_, pickles)


def methods(name: str) -> dict[str, Times]:
    """Seconds for each call that scikit-learn's forests have too."""
    given = {"mini_et": problem(name), "scikit-learn": problem(name).one_hot()}
    forests = {library: _fit(library, data) for library, data in given.items()}
    pickles = {library: pickle.dumps(forest) for library, forest in forests.items()}

    def on_rows(method: str, rows: int | None = None, owners: dict = forests) -> Times:
        actions = {k: partial(getattr(owners[k], method), given[k].X_test[:rows]) for k in given}
        return _best(actions, repeats=20 if rows else 1)

    found = {
        "predict, one row": on_rows("predict", 1),
        "predict, first call": _first(lambda k, forest: forest.predict(given[k].X_test), pickles),
        "apply": on_rows("apply"),
        "decision_path": on_rows("decision_path"),
        "feature_importances_": _importances(pickles),
        "pickle.dumps": _best({k: partial(pickle.dumps, forests[k]) for k in given}),
        "pickle.loads": _best({k: partial(pickle.loads, pickles[k]) for k in given}),
        "fit with oob_score": _best(
            {k: partial(_fit, k, given[k], bootstrap=True, oob_score=True) for k in given}
        ),
    }
    if given["mini_et"].task == "Classifier":
        found["predict_proba"] = on_rows("predict_proba")
    if not given["mini_et"].has_categories:  # scikit-learn's trees warn of column names
        trees = {library: forest[0] for library, forest in forests.items()}
        found["one tree's decision_path, 10 rows"] = on_rows("decision_path", 10, trees)
    for forest in forests.values():
        forest.set_params(n_jobs=-1)
    return found | {"predict, one row, n_jobs=-1": on_rows("predict", 1)}


def compare() -> Times:
    """The same study, with each library's forests."""

    def study(module: Any) -> None:
        models = {"RF": module.RandomForestClassifier(), "ET": module.ExtraTreesClassifier()}
        mini_et.compare(models, mini_et.datasets.data_a, replicates=4, n_jobs=1)

    return _best({library: partial(study, module) for library, module in MODULES.items()})


def sparse_fits(n: int, p: int) -> dict[str, Times]:
    """Like short texts: a row has 60 words, and its class depends on a tenth of the vocabulary."""
    X = scipy.sparse.random_array((n, p), density=60 / p, format="csr", rng=0)
    signal = X[:, : p // 10].sum(axis=1)
    y = (signal > np.median(signal)).astype(int)
    return {
        call: _best({k: partial(_fit, k, Problem(X, y, X, y), 100, family) for k in MODULES})
        for call, family in {"fit, sparse": "ExtraTrees", "RF fit, sparse": "RandomForest"}.items()
    }


def entropy_importances(data: Problem) -> Times:
    return _importances({k: pickle.dumps(_fit(k, data, criterion="entropy")) for k in MODULES})


def one_tree(data: Problem) -> Times:
    """scikit-learn's trees read float32 as it is."""
    X = data.X_test.astype("f4")
    return _best({k: partial(_fit(k, data, 1)[0].predict, X) for k in MODULES})


def shap_values(data: Problem, rows: int) -> Times:
    """shap is slow, so it explains 4 of scikit-learn's trees, and its time is scaled to 100."""
    import shap

    explainer, X = shap.TreeExplainer(_fit("scikit-learn", data, 4)), data.X_test[:rows]
    actions = {
        "mini_et": partial(mini_et.shap_values, _fit("mini_et", data), X),
        "shap": partial(explainer.shap_values, X, check_additivity=False),
    }
    times = _best(actions)
    return times | {"shap": times["shap"] * 100 / 4}


def intervals(data: Problem, trees: int) -> dict[str, Times]:
    """A 90% interval for each test row. wlearn-rf's needs the bootstrap, so all use it."""
    from quantile_forest import ExtraTreesQuantileRegressor

    options, levels = {"min_samples_leaf": 5, "bootstrap": True}, [0.05, 0.95]
    ours = _fit("mini_et", data, trees, **options)
    calibrated = mini_et.CalibratedQuantiles(ours, data.X, data.y)
    quantile = ExtraTreesQuantileRegressor(trees, random_state=0, **options).fit(data.X, data.y)
    stored = {"n_estimators": trees, "compute_oob": True, "store_leaf_samples": True}
    wlearn = peers.wlearn("ExtraTrees", data, options | stored).fit(data.X, data.y)
    actions = {
        "mini_et": partial(calibrated.predict, data.X_test, levels),
        "one call": partial(mini_et.predict_quantiles, ours, data.X, data.y, data.X_test, levels),
        "quantile-forest": partial(quantile.predict, data.X_test, levels),
        "wlearn-rf": partial(wlearn.predict_interval, data.X_test, 0.1),
    }
    times = _best(actions)
    one_call = {"mini_et": times.pop("one call")}
    return {"intervals, once calibrated": times, "intervals, with calibration": times | one_call}


def measure() -> dict[str, dict[str, Times]]:
    """Seconds by problem, call and library."""
    found = {name: methods(name) for name in ("1,400 x 20", "letter", "abalone, DataFrame")}
    found["1,400 x 20"]["compare"] = compare()
    found["letter"]["feature_importances_, entropy"] = entropy_importances(problem("letter"))
    found["1,400 x 210"] = {"one tree's predict, float32": one_tree(problem("1,400 x 210"))}
    for n, p in (2000, 30_000), (3000, 5000):
        found[f"{n:,} x {p:,}"] = sparse_fits(n, p)
    found["spambase"] = {
        "shap_values, 100 rows": shap_values(problem("spambase"), 100),
        "shap_values, one row": shap_values(problem("spambase"), 1),
    }
    found["80,000 x 10, regression"] = {"shap_values, 8 rows": shap_values(friedman(80_000, 10), 8)}
    for name, trees in ("1,400 x 10, regression", 100), ("70,000 x 20, regression", 10):
        found[f"{name}, {trees} trees"] = intervals(problem(name), trees)
    return found


def threads() -> dict[str, dict[str, float]]:
    """What a second thread gains, as a median over rounds. The training rows are predicted."""

    def gain(actions: list[Callable[[], object]]) -> float:
        runs = {str(n): partial(seconds, action) for n, action in enumerate(actions)}
        return median(np.divide(*race(runs, pairs=3).values()))

    found = {}
    for name, trees in ("70,000 x 30", 100), (MILLION, 10):
        data = problem(name)
        forests = [mini_et.ExtraTreesClassifier(trees, n_jobs=n, random_state=0) for n in (1, 2)]
        found[f"{name}, {trees} trees"] = {
            "fit": gain([partial(forest.fit, data.X, data.y) for forest in forests]),
            "predict": gain([partial(forest.predict, data.X) for forest in forests]),
        }
    return found


def pickle_bytes() -> dict[str, dict[str, int]]:
    regression = problem("1,400 x 10, regression")
    cases = {
        "1,400 x 20": (problem("1,400 x 20"), {}),
        "letter": (problem("letter"), {}),
        "1,400 x 10, regression": (regression, {}),
        "1,400 x 10, regression, leaves of 5": (regression, {"min_samples_leaf": 5}),
    }
    return {
        name: {k: len(pickle.dumps(_fit(k, data, 20, **options))) for k in MODULES}
        for name, (data, options) in cases.items()
    }
