"""NumPy arrays as the kernels want them."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

_TILE = 64


def read_only(array: NDArray) -> NDArray:
    """numba compiles anew for read-only arrays, so kernels are given nothing else to read."""
    view = array.view(np.ndarray)
    view.flags.writeable = False
    return view


def aligned(shape: tuple[int, ...], dtype: str) -> NDArray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, "u1")
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def in_one_piece(lengths: list[int], dtypes: list[np.dtype]) -> list[NDArray]:
    """Empty arrays that share one allocation: the system maps a large one in far fewer pages."""
    sizes = [n * dtype.itemsize for n, dtype in zip(lengths, dtypes, strict=True)]
    *starts, total = itertools.accumulate((-(-size // 64) * 64 for size in sizes), initial=0)
    raw = aligned((total,), "u1")
    return [raw[i : i + n].view(dtype) for i, n, dtype in zip(starts, sizes, dtypes, strict=True)]


def as_bytes(array: NDArray) -> NDArray:
    """For copying, since NumPy copies records one field at a time."""
    return array.view("u1")


@kernel
def copy_columns(X: NDArray, rows: NDArray, first: int, out: NDArray) -> None:
    """``out[:] = X[rows, first : first + len(out)].T``, in tiles that stay in the cache."""
    for start in range(0, len(rows), _TILE):
        for k in range(len(out)):
            for i in range(start, min(start + _TILE, len(rows))):
                out[k, i] = X[rows[i], first + k]
