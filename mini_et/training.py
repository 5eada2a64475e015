"""Growing many trees: the working copy of the data, scratch memory, and sharing out the work."""

import dataclasses
from collections.abc import Generator, Iterable
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from tqdm import tqdm

from .arrays import aligned, as_bytes, read_only
from .columns import Table
from .engine.arrange import copy_rows
from .engine.grow import grow_forest
from .engine.lanes import LANES
from .engine.records import WAITING, Data, Rules, Scratch, Tree
from .engine.score import TIE
from .engine.sort import DIGIT_BITS, POSITION
from .ensemble import Ensemble, empty_trees, used
from .sampling import Sampling
from .threads import in_parts

_CACHE_BYTES = 2**20  # a table larger than this is worth arranging for the processor's cache
_WORTH_A_THREAD = 1_000_000  # rows x trees x candidates: joblib needs 10 ms to start
_ROWS_PER_TASK = 50_000  # summed over a task's trees: some milliseconds of work


class Problem(NamedTuple):
    """A checked training set, in the user's order of rows."""

    table: Table
    n_levels: NDArray
    labels: NDArray  # all 0 for regression
    y: NDArray  # no columns for classification
    n_channels: int


@dataclasses.dataclass
class Grower:
    """Grows trees from their keys. Threads share one; other processes are sent a copy."""

    data: Data
    ranks: NDArray | None
    rules: Rules
    sampling: Sampling
    n_channels: int
    spare: list[tuple[Scratch, Tree]] = dataclasses.field(default_factory=list)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"spare": []}

    def __sizeof__(self) -> int:
        return self.data.X.nbytes  # so that Dask sends it to each worker once

    def grow(self, keys: NDArray) -> Ensemble:
        try:
            scratch, room = self.spare.pop()
        except IndexError:
            scratch, room = self._allocate()
        weighted = self.sampling.n_draws or self.sampling.weight is not None
        weights = np.array(
            [self.sampling.weights(key) for key in keys] if weighted else np.empty((1, 0))
        )
        data = Data._make(read_only(a) if isinstance(a, np.ndarray) else a for a in self.data)
        data = data._replace(weight=np.empty(len(data.origin) if weighted else 0))
        ranks = None if self.ranks is None else read_only(self.ranks)
        starts = np.zeros((len(keys) + 1, 4), "i8")
        starts[1:] = len(room.nodes), len(room.subsets), len(room.n_rows), len(room.value)
        grow_forest(np.array(keys), weights, data, ranks, self.rules, scratch, room, starts)
        arrays = [as_bytes(a).copy().view(a.dtype) for a in used(room, starts[-1], len(keys))]
        self.spare.append((scratch, room))
        return Ensemble(Tree(*arrays), starts, data.n_levels > 0, self.n_channels, 0)

    @property
    def trees_per_task(self) -> int:
        return max(1, _ROWS_PER_TASK // max(self.sampling.n_rows, 256))

    def _allocate(self) -> tuple[Scratch, Tree]:
        """Room for the largest possible trees. Memory that is never touched costs nothing."""
        n, p = len(self.data.origin), len(self.data.n_levels)
        n_levels = int(self.data.n_levels.max())
        scratch = Scratch(
            rows=np.empty((2, n + 3 * LANES), "u4"),
            sides=np.empty((3, n + LANES), "u1"),
            frontier=np.empty(n + 2, WAITING),
            pool=np.empty(p, "u4"),
            batch=np.zeros(LANES + 1, "u4"),
            values=aligned((n, LANES), "f8"),
            channels=np.empty(self.n_channels, "u4"),
            totals=np.empty(self.n_channels),
            moved=np.empty(self.n_channels),
            stops=np.zeros((self.n_channels + 3, LANES)),
            keys=np.empty((2, n), "i8"),
            buckets=np.empty(2**DIGIT_BITS, "u4"),
            row_levels=np.empty(n, "u4"),
            levels=np.zeros((LANES + 1, n_levels + 2), "u4"),
            level_values=np.zeros((LANES + 2, n_levels + 1)),
        )
        leaves = n * self.trees_per_task
        most = 2 * leaves, leaves * -(-n_levels // 8), leaves, leaves * max(1, self.data.y.shape[1])
        return scratch, empty_trees(most, self.trees_per_task)


def grow_trees(
    problem: Problem,
    rules: Rules,
    sampling: Sampling,
    searched: bool,
    keys: NDArray,
    n_jobs: int | None,
    verbose: int,
) -> Generator[Ensemble, None, None]:
    """One tree for each key, in the order of the keys and in a few parts."""
    X, rows = problem.table.X, sampling.rows
    if len(rows) * X.shape[1] * 8 > _CACHE_BYTES and len(rows) > 2048:
        rows = np.sort(_neighbourhoods(problem, rows, n_jobs) << 32 | rows) & POSITION
    data = _working_copy(problem, rows, n_jobs)
    ranks = None
    if searched:
        ranks = _ranks(data.X, n_jobs)
        data = data._replace(n_distinct=ranks.max(axis=0) + 1)
    total = sampling.n_draws or (len(rows) if sampling.weight is None else sampling.weight.sum())
    rules = rules._replace(
        min_weight_leaf=rules.min_weight_leaf * float(total) * (1 - TIE),
        min_gain=rules.min_gain * float(total) * max(1, problem.y.shape[1]),
    )
    grower = Grower(data, ranks, rules, sampling, problem.n_channels)

    size = grower.trees_per_task
    tasks = [keys[i : i + size] for i in range(0, len(keys), size)]
    work = len(rows) * len(keys) * min(rules.max_features, X.shape[1]) * (4 if searched else 1)
    shared = work > _WORTH_A_THREAD
    with tqdm(total=len(keys), unit="tree", disable=not verbose) as bar:
        for part in _share(grower, tasks, n_jobs) if shared else map(grower.grow, tasks):
            yield part
            bar.update(len(part))


def _share(grower: Grower, tasks: list[NDArray], n_jobs: int | None) -> Iterable[Ensemble]:
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    return parallel(delayed(Grower.grow)(grower, keys) for keys in tasks)


def _working_copy(problem: Problem, rows: NDArray, n_jobs: int | None) -> Data:
    """These rows by class, each column in one piece, and in float32 if that changes nothing."""
    small = np.min_scalar_type(problem.n_channels)  # NumPy sorts small integers in linear time
    order = rows[np.argsort(problem.labels[rows].astype(small), kind="stable")]
    X, labels = problem.table.X, problem.labels[order]
    narrow = len(order) * X.shape[1] * 8 > _CACHE_BYTES and _fits_float32(X)
    # Never a single row or column: numba would take that for another layout, and compile again.
    by_column = np.zeros((max(2, X.shape[1]), max(2, len(order))), "f4" if narrow else "f8")
    order = order.astype("u4")

    def copy(columns: slice) -> None:
        copy_rows(read_only(X), order, columns.start, columns.stop, by_column)

    in_parts(copy, X.shape[1], len(order), n_jobs)
    return Data(
        X=by_column.T,
        y=problem.y[order],
        origin=order,
        label=labels,
        class_end=np.cumsum(np.bincount(labels), dtype="u4"),
        weight=np.empty(0),
        n_levels=problem.n_levels,
        n_distinct=np.empty(0, "u4"),
        has_gaps=problem.table.has_gaps,
        has_categories=bool(problem.n_levels.any()),
    )


def _fits_float32(X: NDArray) -> bool:
    parts = np.array_split(X, 1 + X.size // 2**16)
    with np.errstate(over="ignore"):
        return all(((part.astype("f4") == part) | np.isnan(part)).all() for part in parts)


def _neighbourhoods(problem: Problem, rows: NDArray, n_jobs: int | None) -> NDArray:
    """Each row's leaf in a tree grown on an eighth of the rows.

    Rows that share a leaf here tend to share nodes in every tree. Stored side by side, they share
    cache lines too, which halves the time of a large fit.
    """
    few = rows[::8]
    rules = Rules(False, 2**20, 64, 0, 2, 1, 0.0, 0.0)
    sampling = Sampling(len(few), 0, None, None)
    grower = Grower(_working_copy(problem, few, n_jobs), None, rules, sampling, problem.n_channels)
    pilot = grower.grow(np.zeros(1, "u8"))
    return pilot.leaves(*problem.table, n_jobs)[0, rows].astype("i8")


def _ranks(X: NDArray, n_jobs: int | None) -> NDArray:
    """Each value's place among its column's distinct values, gaps last."""
    ranks = np.empty(X.shape, "u4", order="F")

    def rank(columns: slice) -> None:
        for j in range(X.shape[1])[columns]:
            if len(np.unique(X[:1024, j])) < 64 < len(X) // 16:  # few values: look them up
                ranks[:, j] = np.searchsorted(np.unique(X[:, j]), X[:, j])
            else:
                ranks[:, j] = np.unique(X[:, j], return_inverse=True)[1]

    in_parts(rank, X.shape[1], 4 * len(X), n_jobs)
    return ranks
