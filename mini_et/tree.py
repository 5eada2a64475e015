"""One tree of a fitted forest, seen through scikit-learn's names."""

import dataclasses
import functools
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.metrics import accuracy_score, r2_score

from mini_et._forest.columns import as_table, check_order, encode
from mini_et._forest.levels import Levels
from mini_et.engine.explain.nodes import ENTROPY, GINI, VARIANCE, describe, gains
from mini_et.engine.explain.paths import find_paths
from mini_et.engine.layout import CATEGORICAL, GAP_LEFT, Table
from mini_et.engine.machine.arrays import read_only
from mini_et.engine.trees import Trees

_IMPURITY = {"squared_error": VARIANCE, "gini": GINI, "entropy": ENTROPY, "log_loss": ENTROPY}


def importances(trees: Trees, criterion: str) -> NDArray:
    """Each column's share of the impurity that a tree removes, averaged over the trees."""
    return _shares(_shares(gains(trees, _IMPURITY[criterion])).sum(axis=0))


def _shares(amounts: NDArray) -> NDArray:
    totals = amounts.sum(axis=-1, keepdims=True)
    return amounts / np.where(totals, totals, 1.0)


def paths(trees: Trees, table: Table, n_jobs: int | None = 1) -> Any:
    """A sparse table of (rows, nodes of all the trees), with 1 from each root to the row's leaf."""
    nodes, first = find_paths(trees, table, n_jobs)
    kind = sparse.csr_array if get_config()["sparse_interface"] == "sparray" else sparse.csr_matrix
    return kind((np.ones(len(nodes), np.intp), nodes, first), (len(table.X), trees.starts[-1, 0]))


@dataclasses.dataclass(frozen=True, eq=False)
class TreeArrays:
    """A tree as read-only arrays with one entry a node. Parents come before their children.

    At a leaf the children are -1, and ``feature`` and ``threshold`` are -2. A categorical split
    has a ``threshold`` of NaN, and ``left_levels[node]`` lists the levels that go left. An
    ordered category is cut as a number is, at a ``threshold`` on its codes. ``value`` has a
    number for every node and class, so it is worked out only if you ask for it.
    """

    node_count: int
    n_leaves: int
    max_depth: int
    children_left: NDArray
    children_right: NDArray
    feature: NDArray
    threshold: NDArray
    missing_go_to_left: NDArray
    impurity: NDArray
    n_node_samples: NDArray
    weighted_n_node_samples: NDArray
    _tree: "FittedTree" = dataclasses.field(repr=False)

    @functools.cached_property
    def value(self) -> NDArray:
        """Class shares, (nodes, 1, classes), or mean targets, (nodes, outputs, 1)."""
        trees = self._tree._trees
        value = describe(trees, 0, n_values=self.node_count).value
        if self._tree._classes is not None:
            return read_only(value[:, None, :])
        return read_only(np.ldexp(value, trees.exponent, out=value)[:, :, None])

    @functools.cached_property
    def left_levels(self) -> dict[int, list[str]]:
        """For each categorical split, the levels that go left."""
        tree, found = self._tree._trees.tree(0), {}
        bits = np.unpackbits(tree.subsets, bitorder="little")
        for node in np.flatnonzero(tree.flags & CATEGORICAL).tolist():
            levels = self._tree._levels[self.feature[node]] or []
            parts = bits[tree.nodes["threshold"][node] :][: len(levels)]
            found[node] = [*compress(levels, (parts != self.missing_go_to_left[node]).tolist())]
        return found

    def apply(self, X: Any) -> NDArray:
        """The same as `FittedTree.apply`."""
        return self._tree.apply(X)

    def decision_path(self, X: Any) -> Any:
        """The same as `FittedTree.decision_path`."""
        return self._tree.decision_path(X)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class FittedTree:
    """A member of ``estimators_``."""

    _trees: Trees
    _levels: Levels
    _repeating: list[int]
    _names: list[Any] | None
    _classes: NDArray | None
    criterion: str

    def __repr__(self) -> str:
        return f"FittedTree({self.get_n_leaves()} leaves)"

    def predict(self, X: Any) -> NDArray:
        """Predicted targets or, as in scikit-learn's forests, positions in ``classes_``."""
        values = self._values(X)
        if self._classes is not None:
            return values.argmax(axis=1)
        return values[:, 0] if values.shape[1] == 1 else values

    def predict_proba(self, X: Any) -> NDArray:
        """The class shares in each row's leaf."""
        if self._classes is None:
            raise AttributeError("A regression tree has no predict_proba. Use predict.")
        return self._values(X)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy against the forest's own labels, or R²."""
        if self._classes is None:
            return r2_score(y, self.predict(X), sample_weight=sample_weight)
        return accuracy_score(y, self._classes[self.predict(X)], sample_weight=sample_weight)

    def apply(self, X: Any) -> NDArray:
        """The node number of each row's leaf."""
        return self._trees.ends(*self._read(X))[0].astype(np.intp)

    def decision_path(self, X: Any) -> Any:
        """A sparse (n_rows, n_nodes) table, with 1 at each node that the row passes through."""
        return paths(self._trees, self._read(X))

    def get_depth(self) -> int:
        """The number of splits on the longest path."""
        return int(describe(self._trees, 0).height[0])

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return len(self._trees.tree(0).n_rows)

    @property
    def feature_importances_(self) -> NDArray:
        """Each column's share of the impurity that this tree removes."""
        return importances(self._trees, self.criterion)

    @functools.cached_property
    def tree_(self) -> TreeArrays:
        """The tree as arrays, worked out when first asked for."""
        tree, nodes = self._trees.tree(0), describe(self._trees, 0, _IMPURITY[self.criterion])
        left, categorical = tree.nodes["left"].astype(np.intp), tree.flags & CATEGORICAL > 0

        def or_at_leaves(array: NDArray, mark: int) -> NDArray:
            return read_only(np.where(nodes.height > 0, array, mark))

        with np.errstate(over="ignore"):
            impurity = np.ldexp(nodes.impurity, 2 * self._trees.exponent)
        return TreeArrays(
            node_count=len(left),
            n_leaves=self.get_n_leaves(),
            max_depth=int(nodes.height[0]),
            children_left=or_at_leaves(left, -1),
            children_right=or_at_leaves(left + 1, -1),
            feature=or_at_leaves(tree.nodes["feature"].astype(np.intp), -2),
            threshold=or_at_leaves(np.where(categorical, np.nan, nodes.threshold), -2),
            missing_go_to_left=or_at_leaves(tree.flags & GAP_LEFT, 0),
            impurity=read_only(impurity),
            n_node_samples=read_only(nodes.n_rows),
            weighted_n_node_samples=read_only(nodes.weight),
            _tree=dataclasses.replace(self),  # a copy, as a cycle would delay freeing the forest
        )

    def _values(self, X: Any) -> NDArray:
        return self._trees.mean(self._trees.sums(*self._read(X)))

    def _read(self, X: Any) -> Table:
        table = as_table(X)
        if table.shape[1] != len(self._levels):
            raise ValueError(f"X has {table.shape[1]} columns; the tree needs {len(self._levels)}.")
        check_order(X, self._names)
        return encode(table, self._levels, self._repeating)
