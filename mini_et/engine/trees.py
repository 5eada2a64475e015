"""A fitted forest's trees, laid end to end in a few arrays, and the ways to query them."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.arrays import as_bytes, in_one_piece
from mini_et.engine.machine.threads import in_parts
from mini_et.engine.predict.driver import send_down

from .layout import NODE, Packed, Tree

DTYPES: dict[str, Any] = dict(
    zip(Tree._fields, [NODE, "u1", "u1", "u4", "u4", "f8", "u4", "f8", "f8"], strict=True)
)
_NO_ENDS, _NO_SUMS = np.empty((0, 0), "i4"), np.empty((0, 0))


@dataclasses.dataclass(frozen=True)
class Trees:
    arrays: Packed
    starts: NDArray  # (trees + 1, 4): where each tree's nodes, subsets, leaves and entries begin
    categorical: NDArray  # (columns,)
    n_channels: int  # classes, or outputs
    exponent: int  # leaf values are targets divided by 2**exponent; 0 unless y is extreme

    @classmethod
    def join(cls, parts: Iterable[Self], n_trees: int, exponent: int) -> Self:
        """Copy in each part as it comes, so that a large forest is never in memory twice.

        The room for all ``n_trees`` is guessed from those seen so far, with some to spare.
        """
        starts, room, b = np.zeros((n_trees + 1, 4), "i8"), empty_trees([0] * 4, 0), 0
        for part in parts:
            stop = b + len(part)
            starts[b : stop + 1] = starts[b] + part.starts
            expected = starts[stop] * (n_trees / stop)
            if any(n > len(a) for n, a in zip(lengths(expected, n_trees), room, strict=True)):
                old, room = room, empty_trees(expected + (expected - starts[stop]) / 8, n_trees)
                _copy(used(old, starts[b], b), room, [0] * len(room))
                del old
            _copy(part.arrays, room, lengths(starts[b], b))
            b = stop
        return cls(used(room, starts[b], b), starts, part.categorical, part.n_channels, exponent)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def tree(self, b: int) -> Tree:
        return Tree(*self.members(b).arrays)

    def members(self, start: int, count: int = 1) -> Self:
        """Up to ``count`` trees from tree ``start`` on, without a copy."""
        starts = self.starts[start : start + count + 1]
        first, last = lengths(starts[0], start), lengths(starts[-1], start + len(starts) - 1)
        arrays = Packed(*(a[i:j] for a, i, j in zip(self.arrays, first, last, strict=True)))
        return dataclasses.replace(self, arrays=arrays, starts=starts - starts[0])

    def ends(self, X: NDArray, has_gaps: bool, n_jobs: int | None = 1) -> NDArray:
        """The node in which each row ends in each tree: (trees, rows)."""
        ends = np.empty((len(self), len(X)), "i4")
        self._route(X, has_gaps, n_jobs, ends, _NO_SUMS)
        return ends

    def leaves(self, X: NDArray, has_gaps: bool, n_jobs: int | None = 1) -> NDArray:
        """The same as `ends`, as leaf numbers."""
        ends = self.ends(X, has_gaps, n_jobs)
        for nodes, first in zip(ends, self.starts[:, 0], strict=False):
            nodes[:] = ~self.arrays.nodes["threshold"][first + nodes]
        return ends

    def sums(self, X: NDArray, has_gaps: bool, n_jobs: int | None = 1) -> NDArray:
        """Each row's leaf values, added over the trees: (rows, channels)."""
        sums = np.zeros((len(X), self.n_channels))
        self._route(X, has_gaps, n_jobs, _NO_ENDS, sums)
        return sums

    def mean(self, sums: NDArray, n_trees: Any = None) -> NDArray:
        """Turn sums over trees into means, in the target's own units, in place."""
        sums /= len(self) if n_trees is None else n_trees
        return np.ldexp(sums, self.exponent, out=sums) if self.exponent else sums

    def _route(
        self, X: NDArray, has_gaps: bool, n_jobs: int | None, ends: NDArray, sums: NDArray
    ) -> None:
        trees = self.arrays, self.starts, self.categorical.copy()  # so never read-only
        if len(X) == 1:
            return send_down(*trees, X, has_gaps, ends, 0, sums)

        def part(rows: slice) -> None:
            send_down(*trees, X[rows], has_gaps, ends, rows.start, sums[rows])

        in_parts(part, len(X), len(self) + X.shape[1], n_jobs)


def lengths(sizes: Any, n_trees: int) -> list[int]:
    """Of the arrays in a `Packed` with so many nodes, subset bytes, leaves and entries."""
    nodes, subsets, leaves, entries = map(int, sizes)
    return [nodes, nodes, subsets, leaves + n_trees, entries, entries, leaves, leaves, leaves]


def empty_trees(sizes: Any, n_trees: int) -> Packed:
    return Packed(*in_one_piece(lengths(sizes, n_trees), [*map(np.dtype, DTYPES.values())]))


def used(room: Packed, sizes: Any, n_trees: int) -> Packed:
    return Packed(*(a[:n] for a, n in zip(room, lengths(sizes, n_trees), strict=True)))


def _copy(source: Packed, target: Packed, places: list[int]) -> None:
    for array, out, place in zip(source, target, places, strict=True):
        as_bytes(out[place : place + len(array)])[:] = as_bytes(array)
