"""Turning X, as people keep it, into the float64 table that the engine reads.

A gap becomes NaN, and a category becomes its level's place in the list of levels.
"""

import decimal
import math
import numbers
import re
import reprlib
import warnings
from collections import Counter
from collections.abc import Collection
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from mini_et.engine.layout import Table

from .disguises import date_error, refuse_disguised
from .levels import Levels, distinct, level_name, match_levels

MAX_LEVELS = 4096
MAX_SPARSE_CELLS = 200_000_000  # 1.6 GB once dense, and a fit needs about as much again
_EXACT = 2**53  # float64 holds every integer up to this


def as_table(X: Any) -> NDArray | pd.DataFrame:
    """A 2-D array of numbers if X is one, or else a pandas frame."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        return X
    if sparse.issparse(X):
        if (cells := math.prod(map(int, X.shape))) > MAX_SPARSE_CELLS:
            raise ValueError(
                f"mini_et makes a sparse X dense, up to {MAX_SPARSE_CELLS:,} cells. This one has "
                f"shape {X.shape}, and would take {8 * cells / 1e9:,.1f} GB. Keep fewer columns, "
                "pass categories without one-hot encoding, or predict in batches. If you have "
                "the memory, pass X.toarray()."
            )
        X = X.toarray(order="C")
    if not isinstance(X, pd.DataFrame) and nw.dependencies.is_into_dataframe(X):
        frame = nw.from_native(X, eager_only=True)
        X = pd.DataFrame({column.name: _to_pandas(column) for column in frame.iter_columns()})
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise ValueError(f"X has shape {X.shape}. It needs at least one row and one column.")
        return X
    if np.ma.is_masked(X):
        X = np.where(X.mask, None, X.data)
    elif isinstance(X, list | tuple):  # objects keep the numbers that stand beside text
        X = np.asarray(X, dtype=object) if (array := np.asarray(X)).dtype.kind == "U" else array
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if array.dtype.kind in "biuf":
        return array
    # Left to infer the types of objects, pandas 2 overflows on a huge integer.
    return pd.DataFrame(array, dtype=object if array.dtype == object else None)


def _to_pandas(column: nw.Series) -> Any:
    if column.dtype in (nw.Categorical, nw.Enum):
        return pd.Categorical(column.to_list())  # Arrow's to_numpy would fill nulls with a level
    if column.dtype.is_integer() and column.null_count():
        return pd.array(column.to_list())  # NumPy would round large integers to make room for NaN
    return column.to_numpy() if column.dtype.is_numeric() else pd.Series(column.to_list())


def column_names(X: Any) -> list[Any] | None:
    """A frame's, or None. An Arrow table's ``columns`` are the columns themselves."""
    if not hasattr(X, "columns"):
        return None
    if isinstance(X, pd.DataFrame):
        return X.columns.tolist()
    return list(nw.from_native(X, pass_through=True).columns)


def check_order(X: Any, fitted_names: list[Any] | None) -> None:
    """Refuse a frame that does not have the training frame's columns, in their order."""
    names = column_names(X)
    if fitted_names is None or names is None or names == fitted_names:
        return
    if not pd.Series(names).equals(pd.Series(fitted_names)):  # a name can be NaN
        raise ValueError(
            f"X must have the training columns, in order: {reprlib.repr(fitted_names)}, not "
            f"{reprlib.repr(names)}. Select or rename them; to match by position, pass an array."
        )


def find_levels(
    table: NDArray | pd.DataFrame,
    rows: NDArray,
    earlier: Levels | None = None,
    listed: set[int] | None = None,
) -> tuple[Levels, list[int], list[int]]:
    """Decide which columns are categorical, and list the levels that these rows hold.

    Also list the columns whose levels repeat so often that new rows should bring few others, and
    those whose levels have an order. A column that had levels in an ``earlier`` fit has them still,
    however it is stored now. If the user has ``listed`` columns, those alone have levels.
    """
    levels: Levels = [None] * table.shape[1]
    repeating, ordered = [], []
    settled = {j for j, known in enumerate((earlier or [])[: len(levels)]) if known}
    settled = settled if listed is None else listed
    frame: Any = pd.DataFrame(table, copy=False) if settled else table
    for j in sorted({*_awkward_columns(table), *settled}):
        column = frame.iloc[:, j] if len(rows) == len(frame) else frame.iloc[rows, j]
        by_dtype = listed is None and column.dtype.name.startswith(("category", "dictionary"))
        declared = j in settled or by_dtype
        if column.dtype.kind in "biufcmM" and not declared:
            continue
        codes, found = distinct(column)
        if not declared and not any(isinstance(value, str) for value in found):
            continue
        counts: Counter[str] = Counter()
        for value, count in zip(found, np.bincount(codes[codes >= 0]).tolist(), strict=True):
            counts[level_name(value)] += count
        del counts[""]
        if counts and listed is not None and not declared:
            raise ValueError(
                f"Column {column.name!r} holds text such as {next(iter(counts))!r}, but is not in "
                "categorical_features. Add it there, or convert it to numbers."
            )
        if not declared:
            refuse_disguised(column.name, counts)
        if len(counts) > MAX_LEVELS:
            raise ValueError(
                f"Column {column.name!r} has {len(counts):,} levels, past the limit of "
                f"{MAX_LEVELS:,}. If it is an identifier, drop it: "
                f"X.drop(columns=[{column.name!r}]). Otherwise merge its rare levels."
            )
        levels[j] = sorted(counts)
        if counts and j not in settled and getattr(column.dtype, "ordered", False):
            levels[j] = [*filter(None, dict.fromkeys(map(level_name, column.cat.categories)))]
            ordered.append(j)
        # The share of rows alone in their level estimates the chance that a new row's is unknown.
        if list(counts.values()).count(1) < counts.total() / 4:
            repeating.append(j)
    for j in _empty_columns(table, rows):
        levels[j] = []
    return levels, repeating, ordered


def encode(
    table: NDArray | pd.DataFrame,
    levels: Levels,
    repeating: Collection[int] = (),
    fitting: bool = False,
) -> Table:
    """The table as numbers. An unknown level becomes a gap, with a warning if that is suspect."""
    numeric = not any(levels)  # no tree reads a column that was empty, so its numbers may stay
    if isinstance(table, np.ndarray) and numeric and not (fitting and _may_merge(table)):
        X = np.ascontiguousarray(table, dtype=np.float64)
    else:
        table = pd.DataFrame(table, copy=False) if isinstance(table, np.ndarray) else table
        if plain := numeric and not _awkward_columns(table):
            X = np.ascontiguousarray(table.to_numpy(np.float64))
            whole = fitting and any(d.kind != "f" for d in table.dtypes)
            plain = not (whole and (X >= _EXACT).any() | (X <= -_EXACT).any())
        if not plain:
            X = _by_column(table, levels, repeating, fitting)
    if np.count_nonzero(np.isfinite(X)) == X.size:  # sooner than all(), for one row
        return Table(X, False)
    if (infinite := np.isinf(X)).any():
        name = pd.DataFrame(table, copy=False).columns.tolist()[infinite.any(axis=0).argmax()]
        raise ValueError(
            f"Column {name!r} of X contains infinity. Make it a gap or a finite number: "
            "X.replace([np.inf, -np.inf], np.nan)."
        )
    return Table(X, True)


def _by_column(
    frame: pd.DataFrame, levels: Levels, repeating: Collection[int], fitting: bool
) -> NDArray:
    out, suspects = np.empty(frame.shape[::-1]), []
    for j, (name, column) in enumerate(frame.items()):
        if (known := levels[j]) is None:
            out[j] = _numbers(column, fitting)
        elif not known:
            out[j] = np.nan
        else:
            out[j], strangers = match_levels(column, known, exactly=fitting)
            if strangers and j in repeating:
                suspects.append(f"column {name!r} holds {strangers[:3]}, not {known[:3]}")
    if suspects:
        warnings.warn(
            f"Most values are levels that the forest never saw: {'; '.join(suspects)}. They are "
            "treated as gaps. Check that they are written as in training.",
            stacklevel=6,
        )
    return np.ascontiguousarray(out.T)


def as_floats(values: NDArray, name: str, must_stay_distinct: bool) -> NDArray:
    """An array of any numeric kind, without gaps, as float64."""
    kinds = set(map(type, values.flat)) if values.dtype == object else {values.dtype.type}
    for kind in kinds:
        if (
            not issubclass(kind, numbers.Real | decimal.Decimal | np.bool_)
            or kind is np.timedelta64
        ):
            raise TypeError(f"{name} holds values of type {kind.__name__}.")
    try:
        floats = np.ascontiguousarray(values, dtype=np.float64)
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for float64. Rescale it.") from None
    if must_stay_distinct and _may_merge(values):
        if len(np.unique(floats)) < len(set(values.flat)):
            raise ValueError(
                f"{name} holds distinct numbers that float64 cannot tell apart. Subtract its "
                "minimum first, or drop it if it is an identifier."
            )
    return floats


def _may_merge(values: NDArray) -> bool:
    if values.dtype.kind in "iu" and values.size:
        return max(int(values.max()), -int(values.min())) > _EXACT
    return values.dtype == object or values.dtype.itemsize > 8


def _awkward_columns(table: NDArray | pd.DataFrame) -> list[int]:
    """The columns that are not plain NumPy numbers."""
    dtypes = [] if isinstance(table, np.ndarray) else table.dtypes
    return [j for j, dtype in enumerate(dtypes) if not _is_plain(dtype)]


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.itemsize <= 8


def _empty_columns(table: NDArray | pd.DataFrame, rows: NDArray) -> NDArray:
    """The columns with nothing but gaps in these rows. Their type says nothing of later values."""
    first = slice(4) if len(rows) == len(table) else rows[:4]  # pandas slices far faster
    few = table[first] if isinstance(table, np.ndarray) else table.iloc[first].to_numpy(object)
    if not len(maybe := np.flatnonzero(pd.isna(few).all(axis=0))):
        return maybe
    return maybe[np.asarray(pd.isna(table.take(maybe, axis=1)))[rows].all(axis=0)]


def _numbers(column: pd.Series, fitting: bool) -> NDArray:
    name = column.name
    if _is_plain(column.dtype):
        values = np.asarray(column.values)
        return as_floats(values, f"Column {name!r}", True) if fitting else values
    present = column.notna().to_numpy()
    values = np.asarray(column if present.all() else column[present])
    out = np.full(len(column), np.nan)
    try:
        if len(values):
            out[present] = as_floats(values, f"Column {name!r}", fitting)
    except TypeError as error:
        if isinstance(values[0], np.datetime64 | np.timedelta64) or re.search(
            "date|time|period", pd.api.types.infer_dtype(values)
        ):
            raise date_error(name, str(values[0])) from None
        if text := [value for value in values if isinstance(value, str)]:
            example = text[np.argmax(pd.isna(pd.to_numeric(text, errors="coerce")))]
            raise ValueError(
                f"Column {name!r} holds text such as {example!r}, but the forest was fitted on "
                f"numbers there. Convert it: X[{name!r}] = pd.to_numeric(X[{name!r}]), after "
                "mending any stray marks."
            ) from None
        raise TypeError(
            f"{error} Each argument must be a string or a real number: convert or drop the column."
        ) from None
    return out
