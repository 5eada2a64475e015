"""Checking y and the weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mini_et.engine.grow.sampling import balance

from .columns import as_floats


def read_labels(y: ArrayLike) -> tuple[NDArray, NDArray]:
    """The sorted classes, and each row's place among them."""
    if isinstance(y, pd.Series) and y.dtype.kind in "OU":  # check each text once, not once a row
        codes, texts = pd.factorize(y.to_numpy() if y.dtype == object else y, use_na_sentinel=False)
        classes, places = read_labels(np.asarray(texts))
        return classes, places[codes]
    values = _without_gaps(y)
    if values.ndim == 2 and values.shape[1] > 1:
        raise ValueError(
            "y has several columns, but multi-label classification is out of mini_et's scope. "
            "Fit one forest per column, as sklearn.multioutput.MultiOutputClassifier does."
        )
    labels = values if values.ndim == 1 else column_or_1d(values, warn=True)
    codes, found = pd.factorize(labels)
    if labels.dtype == object:
        if len({isinstance(label, str) for label in found}) > 1:
            raise ValueError("y mixes text with other labels. Make it one type: y.astype(str).")
        found = found if isinstance(found[0], str) else np.array(found.tolist())
    if found.dtype.kind == "f" and np.isinf(found).any():
        raise ValueError("y contains infinity, which is not a label. Drop those rows.")
    if found.dtype.kind not in "biuU":
        check_classification_targets(np.repeat(found, 3))  # it warns if most labels are distinct
    order = np.argsort(found)
    return found[order], np.argsort(order).astype("u4")[codes]


def read_targets(y: ArrayLike) -> NDArray:
    """A float64 table with one column per output."""
    _without_gaps(y)
    table = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False, input_name="y")
    table = table.reshape(len(table), -1)
    try:
        targets = as_floats(table, "y", must_stay_distinct=True)
    except TypeError as error:
        raise ValueError(f"y must hold numbers for regression. {error}") from None
    if np.isinf(targets).any():
        raise ValueError("y contains infinity. Drop those rows, or give them a finite target.")
    return targets


def _without_gaps(y: Any) -> NDArray:
    """y as an array, refused if any of it is missing."""
    if y is None:
        raise ValueError("This forest requires y to be passed, but the target y is None.")
    if hasattr(y, "toarray"):
        raise ValueError("A sparse y is out of mini_et's scope. Pass y.toarray().")
    # As objects, or NumPy would turn a NaN or a number in a list of text into more text.
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if np.ma.is_masked(y) or np.any(pd.isna(values)):
        raise ValueError("y contains NaN or missing values. Drop the rows that have no target.")
    return values


def read_weights(sample_weight: ArrayLike | None, n_rows: int) -> NDArray | None:
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weight = check_array(sample_weight, dtype="f8", ensure_2d=False, input_name="sample_weight")
    if weight.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weight.shape}; give one for each of the {n_rows} rows."
        )
    return _usable(weight, "sample_weight")


def weigh_classes(
    class_weight: Any, classes: NDArray, labels: NDArray, weight: NDArray | None
) -> NDArray | None:
    """The rows' weights once ``class_weight`` is applied."""
    if class_weight is None:
        return weight
    weight = np.ones(len(labels)) if weight is None else weight
    if isinstance(class_weight, str) and class_weight in ("balanced", "balanced_subsample"):
        return balance(labels, weight)
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            "class_weight must be 'balanced', 'balanced_subsample', None or a dict from label to "
            f"weight, not {class_weight!r}."
        )
    names = classes.tolist()
    unknown = [label for label in class_weight if label not in names]
    # A class may be absent from one fold, but not while another goes without a weight.
    if unknown and any(label not in class_weight for label in names):
        raise ValueError(f"class_weight names {unknown}, which y lacks. Use y's labels: {names}.")
    factors = np.array([class_weight.get(label, 1.0) for label in names], dtype=float)
    return _usable(weight * _usable(factors, "class_weight")[labels], "class_weight")


def _usable(weight: NDArray, name: str) -> NDArray:
    if not np.isfinite(weight).all() or (weight < 0).any():
        raise ValueError(f"{name} holds a negative or non-finite weight. Use weights of 0 or more.")
    if not weight.any():
        raise ValueError(f"{name} leaves every row with zero weight. Give at least one row more.")
    return np.ldexp(weight, -excess_exponent(weight, limit=50))


def excess_exponent(values: NDArray, limit: int) -> int:
    """The power of two to divide by, exactly, if squares of these could overflow or vanish."""
    exponent = int(np.frexp(np.abs(values).max())[1])
    return exponent if abs(exponent) > limit else 0
