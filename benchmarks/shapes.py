"""The problems that are timed."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1

from mini_et import datasets

N_TEST = 10_000
MILLION = "1,000,000 x 30"


class Problem(NamedTuple):
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray
    weight: np.ndarray | None = None

    @property
    def task(self) -> str:
        return "Regressor" if self.y.dtype == float else "Classifier"

    @property
    def has_categories(self) -> bool:
        return isinstance(self.X, pd.DataFrame) and any(self.X.dtypes == "category")

    def one_hot(self) -> "Problem":
        """For the peers that take no categories."""
        if not self.has_categories:
            return self
        X, X_test = (pd.get_dummies(X, dtype=float) for X in (self.X, self.X_test))
        return self._replace(X=X, X_test=X_test)


class Shape(NamedTuple):
    make: Callable[[], Problem]
    trees: int = 100  # the default; fewer only where the peers would take too long
    parameters: dict[str, Any] = {}


def classes(n: int, p: int, n_classes: int = 2, gaps: float = 0, weights: bool = False) -> Problem:
    signal = {"n_informative": 5, "n_redundant": min(5, p - 5), "n_classes": n_classes}
    X, y = make_classification(n + N_TEST, p, **signal, random_state=0)
    X, rng = np.ascontiguousarray(X), np.random.default_rng(0)
    if gaps:
        X[rng.random(X.shape) < gaps] = np.nan
    return Problem(X[:n], y[:n], X[n:], y[n:], rng.uniform(0.2, 2, n) if weights else None)


def friedman(n: int, p: int) -> Problem:
    X, y = make_friedman1(n + N_TEST, p, noise=1, random_state=0)
    return Problem(X[:n], y[:n], X[n:], y[n:])


def real(name: str, as_array: bool = False) -> Problem:
    X, y = datasets.load(name)
    y = y.to_numpy(float) if pd.api.types.is_numeric_dtype(y) else pd.factorize(y)[0]
    X = X.astype(dict.fromkeys(X.select_dtypes("number"), float))
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [int(0.7 * len(y))])
    rows = pd.get_dummies(X).to_numpy(float) if as_array else X.iloc
    return Problem(rows[train], y[train], rows[test], y[test])


TUNED = {
    "200 x 5": Shape(partial(classes, 200, 5)),
    "1,400 x 20": Shape(partial(classes, 1400, 20)),
    "1,400 x 10, regression": Shape(partial(friedman, 1400, 10)),
    "1,400 x 210": Shape(partial(classes, 1400, 210)),
    "2,000 x 2,000": Shape(partial(classes, 2000, 2000), 50),
    "5,000 x 20, weights": Shape(partial(classes, 5000, 20, weights=True)),
    "5,000 x 20, gaps": Shape(partial(classes, 5000, 20, gaps=0.1)),
    "5,000 x 20, bootstrap": Shape(partial(classes, 5000, 20), 100, {"bootstrap": True}),
    "5,000 x 20, entropy": Shape(partial(classes, 5000, 20), 100, {"criterion": "entropy"}),
    "5,000 x 20, leaves of 5": Shape(partial(classes, 5000, 20), 100, {"min_samples_leaf": 5}),
    "20,000 x 60, 10 classes": Shape(partial(classes, 20_000, 60, 10), 20),
    "70,000 x 30": Shape(partial(classes, 70_000, 30), 20),
    "70,000 x 20, regression": Shape(partial(friedman, 70_000, 20), 10),
    MILLION: Shape(partial(classes, 1_000_000, 30), 10),
    "spambase": Shape(partial(real, "spambase", as_array=True)),
    "satellite": Shape(partial(real, "satellite", as_array=True)),
    "letter": Shape(partial(real, "letter", as_array=True)),
    "adult, one-hot": Shape(partial(real, "adult", as_array=True), 50),
    "adult, DataFrame": Shape(partial(real, "adult"), 50),
    "vehicle, DataFrame": Shape(partial(real, "vehicle")),
    "abalone, DataFrame": Shape(partial(real, "abalone")),
}


@cache
def held_out() -> dict[str, Shape]:
    """Of the other tables of 1,000 rows or more, from the longest down, every third one.

    Never tune the engine on these.
    """
    seen = {name.partition(",")[0] for name in TUNED}
    rows = {name: len(datasets.load(name)[1]) for name in datasets.NAMES if name not in seen}
    longest = sorted((name for name in rows if rows[name] >= 1000), key=rows.get, reverse=True)
    return {f"{name}, DataFrame": Shape(partial(real, name)) for name in longest[::3]}


def shape(name: str) -> Shape:
    return TUNED.get(name) or held_out()[name]


@lru_cache(maxsize=1)
def problem(name: str) -> Problem:
    return shape(name).make()
