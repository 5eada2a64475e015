"""The training set as the engine reads it: sorted by class, and a column at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mini_et.engine.layout import Table
from mini_et.engine.machine.arrays import copy_columns, read_only
from mini_et.engine.machine.threads import in_parts

from .codes import encode_table
from .records import Data

CACHE_BYTES = 2**20  # a table larger than this is worth arranging for the processor's cache
_SPARSE = 1 / 64  # a table with a smaller share of entries that are not zero is read from a list


class Problem(NamedTuple):
    """A checked training set, in the user's order of rows."""

    table: Table
    n_levels: NDArray
    labels: NDArray  # all 0 for regression
    y: NDArray  # no columns for classification
    n_channels: int
    exponent: int  # y is the user's targets divided by 2**exponent


def working_copy(problem: Problem, rows: NDArray, searched: bool, n_jobs: int | None) -> Data:
    """These rows by class: coded for searched cuts; or else listed or copied, by column."""
    small = np.min_scalar_type(problem.n_channels)  # NumPy sorts small integers in linear time
    order = rows[np.argsort(problem.labels[rows].astype(small), kind="stable")].astype("u4")
    X, labels = problem.table.X, problem.labels[order]
    data = Data(
        y=problem.y[order],
        origin=order,
        label=labels,
        class_end=np.cumsum(np.bincount(labels), dtype="u4"),
        n_levels=problem.n_levels,
        has_gaps=problem.table.has_gaps,
        has_categories=bool(problem.n_levels.any()),
    )
    if searched:
        codes, knots, spacing = encode_table(X, order, n_jobs)
        return data._replace(X=X, codes=codes, knots=knots, spacing=spacing)
    large = len(order) * X.shape[1] * 8 > CACHE_BYTES
    if large and np.mean(X[order[:: 1 + len(order) // 64]] != 0) < _SPARSE:
        cells = np.unravel_index(np.flatnonzero(X != 0), X.shape)  # quicker than SciPy's own
        listed = sparse.csr_array((X[cells], cells), X.shape)[order].tocsc()
        rows, starts = listed.indices.astype("u4"), listed.indptr.astype("i8")
        return data._replace(X=X, entries=listed.data, entry_rows=rows, column_starts=starts)
    narrow = large and _fits_float32(X)
    out = np.empty((X.shape[1], len(order)), "f4" if narrow else "f8")

    def copy(columns: slice) -> None:
        copy_columns(read_only(X), order, columns.start, out[columns])

    in_parts(copy, X.shape[1], len(order), n_jobs)
    return data._replace(singles=out.ravel()) if narrow else data._replace(doubles=out.ravel())


def _fits_float32(X: NDArray) -> bool:
    parts = np.array_split(X, 1 + X.size // 2**16)
    with np.errstate(over="ignore"):
        return all(((part.astype("f4") == part) | np.isnan(part)).all() for part in parts)
