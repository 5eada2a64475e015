"""Making the working copy of X."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

_TILE = 64


@kernel
def copy_rows(X: NDArray, rows: NDArray, first: int, last: int, out: NDArray) -> None:
    """``out[first:last] = X[rows, first:last].T``, in tiles so that both stay in the cache."""
    for start in range(0, len(rows), _TILE):
        tile = rows[start : start + _TILE]
        for column in range(np.uint64(first), np.uint64(last)):
            target = out[column, start:]
            for i in range(len(tile)):
                target[i] = X[tile[i], column]
