"""The four public forests. They differ in their task, their defaults and how they find a cut."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from mini_et._forest.base import Forest
from mini_et._forest.targets import read_labels, read_targets, weigh_classes


@dataclass(eq=False, repr=False, kw_only=True)
class _Classifier(ClassifierMixin, Forest):
    criterion: str = "gini"
    max_features: str | int | float | None = "sqrt"
    class_weight: str | dict[Any, float] | None = None

    _criteria: ClassVar = ("gini", "entropy", "log_loss")

    def predict_proba(self, X: Any) -> NDArray:
        """The mean of the trees' class shares, with one column for each of ``classes_``."""
        return self._mean_of_trees(X)

    def predict_log_proba(self, X: Any) -> NDArray:
        """The natural logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> NDArray:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _read_y(self, y: Any) -> tuple[NDArray, NDArray, int]:
        self.classes_, labels = read_labels(y)
        self.n_classes_, self.n_outputs_ = len(self.classes_), 1
        return labels, np.empty((len(labels), 0)), self.n_classes_

    def _weigh(
        self, labels: NDArray, weight: NDArray | None
    ) -> tuple[NDArray | None, NDArray | None]:
        if self.bootstrap and self.class_weight == "balanced_subsample":
            return weight, labels
        return weigh_classes(self.class_weight, self.classes_, labels, weight), None

    def _record_out_of_bag(
        self, means: NDArray, scored: NDArray, labels: NDArray, y: NDArray
    ) -> None:
        self.oob_decision_function_ = means
        metric = self.oob_score if callable(self.oob_score) else accuracy_score
        truth, votes = self.classes_[labels[scored]], self.classes_[means[scored].argmax(axis=1)]
        self.oob_score_ = metric(truth, votes) if scored.any() else np.nan


@dataclass(eq=False, repr=False, kw_only=True)
class _Regressor(RegressorMixin, MultiOutputMixin, Forest):
    criterion: str = "squared_error"
    max_features: str | int | float | None = 1.0

    _criteria: ClassVar = ("squared_error",)

    def predict(self, X: Any) -> NDArray:
        """The mean of the trees' predictions: (n_rows,), or (n_rows, n_outputs)."""
        return self._squeeze(self._mean_of_trees(X))

    def _squeeze(self, table: NDArray) -> NDArray:
        return table[:, 0] if self.n_outputs_ == 1 else table

    def _read_y(self, y: Any) -> tuple[NDArray, NDArray, int]:
        targets = read_targets(y)
        self.n_outputs_ = targets.shape[1]
        return np.zeros(len(targets), "u4"), targets, self.n_outputs_

    def _record_out_of_bag(
        self, means: NDArray, scored: NDArray, labels: NDArray, y: NDArray
    ) -> None:
        self.oob_prediction_ = self._squeeze(means)
        metric = self.oob_score if callable(self.oob_score) else r2_score
        self.oob_score_ = (
            metric(self._squeeze(y)[scored], self.oob_prediction_[scored])
            if scored.any()
            else np.nan
        )


class ExtraTreesClassifier(_Classifier):
    """Extremely randomised trees for classification.

    At each node, ``max_features`` columns are drawn from those that vary there. Each gets one
    random cut, and the best of these splits the node. The trees' class shares are averaged.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    criterion : {"gini", "entropy", "log_loss"}, default "gini"
        The impurity that scores a cut. The last two are the same.
    max_depth : int, optional
        The most splits on any path.
    min_samples_split : int or float, default 2
        The fewest rows that a node needs to split; a float is a fraction of the rows.
    min_samples_leaf : int or float, default 1
        The fewest rows in a leaf; a float is a fraction of the rows.
    min_weight_fraction_leaf : float, default 0
        The smallest share of the total weight in a leaf.
    max_features : "sqrt", "log2", int, float or None, default "sqrt"
        The number of candidate columns at each node. A float is a fraction, and None is all.
    max_leaf_nodes : int, optional
        Grow each tree best split first, up to this many leaves.
    min_impurity_decrease : float, default 0
        The least that a split must lower the tree's weighted impurity.
    bootstrap : bool, default False
        Grow each tree on rows drawn with replacement.
    oob_score : bool or callable, default False
        Score each row with the trees that did not see it. Needs the bootstrap. A callable
        ``metric(y_true, y_pred)`` replaces accuracy, and is given the labels themselves.
    n_jobs : int, optional
        The number of threads; -1 is all cores. Results do not depend on it.
    random_state : int or RandomState, optional
        The same data and seed give the same forest, on any machine.
    verbose : int, default 0
        Show progress while fitting: a bar on a terminal, and up to ten plain lines elsewhere.
    warm_start : bool, default False
        Keep the fitted trees, and add more up to ``n_estimators``.
    max_samples : int or float, optional
        The size of each bootstrap sample; a float is a fraction of the rows.
    categorical_features : "from_dtype", list or None, default "from_dtype"
        The columns whose values are unordered levels: a list of names, of positions or of booleans.
        The others must then be numbers, as all must with None. The default takes text and
        ``category`` columns.
    class_weight : dict, "balanced" or "balanced_subsample", optional
        A weight for each label, or equal total weight for all classes: over the training set, or
        within each bootstrap sample.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    n_features_in_, feature_names_in_
        The number of columns and, after a fit on a DataFrame, their names.
    oob_score_, oob_decision_function_
        The out-of-bag accuracy and class shares. A row that every tree saw has NaN shares and is
        left out of the score.

    Examples
    --------
    >>> from mini_et import ExtraTreesClassifier
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> forest = ExtraTreesClassifier(random_state=0).fit(X, ["even", "odd", "odd", "even"])
    >>> forest.predict([[1, 0], [1, 1]]).tolist()
    ['odd', 'even']
    """


class ExtraTreesRegressor(_Regressor):
    """Extremely randomised trees for regression, with one output or several.

    The parameters are those of `ExtraTreesClassifier` without ``class_weight``, except that
    ``criterion`` is ``"squared_error"`` and ``max_features`` defaults to 1.0, every column.

    Attributes
    ----------
    oob_score_, oob_prediction_
        The out-of-bag R² and predictions.

    Examples
    --------
    Between two training points, many trees average to a straight line.

    >>> from mini_et import ExtraTreesRegressor
    >>> forest = ExtraTreesRegressor(5000, random_state=0).fit([[0], [1]], [0, 10])
    >>> forest.predict([[0], [0.3], [1]]).round().tolist()
    [0.0, 3.0, 10.0]
    """


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForestClassifier(_Classifier):
    """A random forest for classification: each candidate column offers its best cut.

    The parameters and attributes are those of `ExtraTreesClassifier`, except that ``bootstrap``
    defaults to True. With ``max_features=None`` this is bagging.

    Examples
    --------
    >>> from mini_et import RandomForestClassifier
    >>> forest = RandomForestClassifier(1, bootstrap=False).fit([[1], [2], [6]], [0, 0, 1])
    >>> float(forest.estimators_[0].tree_.threshold[0])
    4.0
    """

    bootstrap: bool = True
    _searches_cuts: ClassVar = True


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForestRegressor(_Regressor):
    """A random forest for regression: each candidate column offers its best cut.

    The parameters and attributes are those of `ExtraTreesRegressor`, except that ``bootstrap``
    defaults to True.

    Examples
    --------
    >>> from mini_et import RandomForestRegressor
    >>> forest = RandomForestRegressor(bootstrap=False).fit([[0], [1]], [0, 10])
    >>> forest.predict([[0.3], [0.7]]).tolist()
    [0.0, 10.0]
    """

    bootstrap: bool = True
    _searches_cuts: ClassVar = True
