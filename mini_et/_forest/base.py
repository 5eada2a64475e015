"""What the four estimators share: their parameters, fitting, and what a fitted forest can tell."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mini_et.engine.grow.driver import grow_trees
from mini_et.engine.grow.sampling import Sampling
from mini_et.engine.grow.working_copy import Problem
from mini_et.engine.layout import Table
from mini_et.engine.trees import Trees
from mini_et.tree import FittedTree, importances, paths

from .columns import as_table, check_order, column_names, encode, find_levels
from .history import History, each_tree, out_of_bag
from .levels import Levels
from .parameters import check_parameters, read_categorical, read_draws, read_rules
from .storage import from_plain, to_plain
from .targets import excess_exponent, read_weights
from .warm_start import check_same_problem, check_same_rows, join_levels

MAX_ROWS = 2**30
_NOT_INHERITED = {"_members", "_names", "oob_score_", "oob_decision_function_", "oob_prediction_"}


@dataclasses.dataclass(eq=False, repr=False)
class Forest(BaseEstimator):
    n_estimators: int = 100
    _: dataclasses.KW_ONLY
    criterion: str = ""
    max_depth: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: str | int | float | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    bootstrap: bool = False
    oob_score: bool | Callable[..., float] = False
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    verbose: int = 0
    warm_start: bool = False
    max_samples: int | float | None = None
    categorical_features: ArrayLike | str | None = "from_dtype"

    _criteria: ClassVar[tuple[str, ...]]
    _searches_cuts: ClassVar[bool] = False
    _names = None  # of the training frame's columns, if they are not text

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the forest. If this fails or is interrupted, the forest stays as it was.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
            Numbers, booleans, text and categories, with or without gaps. A sparse matrix is made
            dense, and may have up to 200 million cells.
        y : array of shape (n_rows,), or (n_rows, n_outputs) for regression
            The labels or targets.
        sample_weight : array of shape (n_rows,), optional
            Weights of 0 or more. With the bootstrap they set each row's chance of being drawn.
            A weight of 0 is the same as leaving the row out.

        Returns
        -------
        self
        """
        fitted = object.__new__(type(self))
        fitted.__dict__ = {k: v for k, v in vars(self).items() if k not in _NOT_INHERITED}
        warm = self.warm_start and hasattr(self, "_trees")
        fitted._fit(X, y, sample_weight, self if warm else None)
        self.__dict__ = fitted.__dict__
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, earlier: "Forest | None") -> None:
        check_parameters(self)
        table = as_table(X)
        validate_data(self, X if hasattr(X, "columns") else table, skip_check_array=True)
        if not hasattr(self, "feature_names_in_"):
            self._names = column_names(X)
        labels, targets, n_channels = self._read_y(y)
        if len(table) != len(labels):
            raise ValueError(f"X has {len(table)} rows and y has {len(labels)}. They must match.")
        if len(table) > MAX_ROWS:
            raise ValueError(f"X has more than {MAX_ROWS:,} rows. Fit on a sample of them.")
        weight = read_weights(sample_weight, len(table))
        sampling = Sampling(len(table), 0, *self._weigh(labels, weight))
        rows = sampling.rows
        sampling = dataclasses.replace(sampling, n_draws=read_draws(self, len(rows)))
        exponent = excess_exponent(targets[rows], limit=300) if targets.size else 0
        with np.errstate(over="ignore"):
            scaled = np.ldexp(targets, -exponent)

        self._levels: Levels
        known = None if earlier is None else earlier._levels
        listed = read_categorical(self, table.shape[1])
        self._levels, self._repeating, self._ordered = find_levels(table, rows, known, listed)
        self._history: History = []
        self._criterion = self.criterion
        parts: list[Trees] = []
        if earlier is not None:
            check_same_problem(self, earlier, exponent)
            check_order(X, earlier._column_names)
            self._levels = join_levels(self._levels, earlier._levels)
            self._repeating = sorted({*self._repeating, *earlier._repeating})
            self._ordered = sorted({*self._ordered, *earlier._ordered})
            self._history, parts = [*earlier._history], [earlier._trees]
        encoded = encode(table, self._levels, fitting=True)
        if earlier is not None and self.oob_score:
            check_same_rows(earlier, encoded)

        n_levels = np.array([len(levels or ()) for levels in self._levels], "u4")
        n_levels[self._ordered] = 0  # their places are cut as numbers are
        problem = Problem(encoded, n_levels, labels, scaled, n_channels, exponent)
        rules = read_rules(self, problem, sampling)
        stream = check_random_state(self.random_state)
        keys = stream.randint(2**63, size=self.n_estimators, dtype="u8")[sum(map(len, parts)) :]
        if len(keys):
            parts = [grow_trees(problem, rules, sampling, keys, parts, self.n_jobs, self.verbose)]
            self._history.append((keys, sampling))
        else:
            warnings.warn("warm_start adds no trees unless n_estimators is raised.", stacklevel=3)
        self._trees: Trees = parts[0]

        if self.oob_score:
            means = out_of_bag(self._trees, self._history, encoded)
            counted = np.ones(len(table), bool) if weight is None else weight > 0
            voted = ~np.isnan(means[:, 0])
            if not voted[counted].all():
                warnings.warn(
                    f"{np.sum(counted & ~voted)} rows were in every tree's sample. Their "
                    "out-of-bag predictions are NaN, and oob_score_ leaves them out. Raise "
                    "n_estimators.",
                    stacklevel=3,
                )
            self._record_out_of_bag(means, counted & voted, labels, targets)

    def _read_y(self, y: Any) -> tuple[NDArray, NDArray, int]:
        """Each row's class number, its numeric targets, and how many values a leaf holds."""
        raise NotImplementedError

    def _weigh(
        self, labels: NDArray, weight: NDArray | None
    ) -> tuple[NDArray | None, NDArray | None]:
        """The ``weight`` and ``labels`` of a `Sampling`."""
        return weight, None

    def _record_out_of_bag(
        self, means: NDArray, scored: NDArray, labels: NDArray, y: NDArray
    ) -> None:
        raise NotImplementedError

    def _read(self, X: Any) -> Table:
        """X for prediction. What plainly fits skips scikit-learn's checks, which outlast a row."""
        state = vars(self)
        ready = type(X) is np.ndarray and X.dtype.kind == "f" and X.ndim == 2 and len(X)
        if ready and X.shape[1] == state.get("n_features_in_") and "feature_names_in_" not in state:
            return encode(X, self._levels, self._repeating)
        check_is_fitted(self)
        table = as_table(X)
        if "feature_names_in_" not in state or column_names(X) != self._column_names:
            given = X if hasattr(X, "columns") else table
            validate_data(self, given, reset=False, skip_check_array=True)
            check_order(X, self._column_names)
        return encode(table, self._levels, self._repeating)

    @property
    def _column_names(self) -> list[Any] | None:
        """Of the training frame. scikit-learn keeps them only if they are text."""
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else self._names

    def _mean_of_trees(self, X: Any) -> NDArray:
        table = self._read(X)
        return self._trees.mean(self._trees.sums(*table, self.n_jobs))

    def apply(self, X: Any) -> NDArray:
        """The node number of the leaf that each row reaches in each tree: (n_rows, n_trees)."""
        table = self._read(X)
        return self._trees.ends(*table, self.n_jobs).T.astype(np.intp)

    def decision_path(self, X: Any) -> tuple[Any, NDArray]:
        """A sparse table with 1 at each node that a row passes through, and where the trees start.

        With ``table, starts`` returned, tree ``b`` has the columns ``starts[b]:starts[b + 1]``.
        """
        table = self._read(X)
        return paths(self._trees, table, self.n_jobs), self._trees.starts[:, 0].copy()

    @property
    def estimators_(self) -> tuple[FittedTree, ...]:
        """The trees."""
        check_is_fitted(self)
        if "_members" not in vars(self):
            columns = self._levels, self._repeating, self._column_names
            classes = getattr(self, "classes_", None)
            self._members = tuple(
                FittedTree(self._trees.members(b), *columns, classes, self._criterion)
                for b in range(len(self._trees))
            )
        return self._members

    @property
    def estimators_samples_(self) -> list[NDArray]:
        """The training rows of each tree, with repeats, in ascending order."""
        check_is_fitted(self)
        return [
            np.repeat(np.arange(s.n_rows), s.counts(key)) if s.n_draws else s.rows.copy()
            for key, s in each_tree(self._history)
        ]

    @property
    def feature_importances_(self) -> NDArray:
        """Each column's share of the impurity removed, averaged over the trees."""
        check_is_fitted(self)
        return importances(self._trees, self._criterion)

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: int) -> FittedTree:
        return self.estimators_[index]

    def __bool__(self) -> bool:
        return True  # or Python would ask __len__, which fails before fitting

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_members"}
        return to_plain(state, [field.name for field in dataclasses.fields(self)])

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(from_plain(state))


def require_forest(model: Any) -> None:
    if not isinstance(model, Forest):
        raise TypeError(
            f"forest must be one of mini_et's four forests, not {type(model).__module__}."
            f"{type(model).__name__}. From a Pipeline, pass its last step and transformed data."
        )
    check_is_fitted(model)
