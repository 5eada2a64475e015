"""Growing many trees: scratch memory, the order of the rows, and sharing out the work."""

import contextlib
import dataclasses
import itertools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import Packed
from mini_et.engine.machine.arrays import aligned, as_bytes, read_only
from mini_et.engine.machine.lanes import LANES
from mini_et.engine.machine.sort import DIGIT_BITS, POSITION
from mini_et.engine.machine.threads import on_workers, with_progress, worth_sharing
from mini_et.engine.trees import Trees, empty_trees, used

from .buckets import n_tallies
from .loop import grow_forest
from .records import WAITING, Data, Rules, Scratch, Search
from .sampling import Sampling
from .working_copy import CACHE_BYTES, Problem, working_copy

_ROWS_PER_TASK = 50_000  # summed over a task's trees: some milliseconds of work


@dataclasses.dataclass
class Grower:
    """Grows trees from their keys. Threads share one; other processes are sent a copy."""

    data: Data
    rules: Rules
    sampling: Sampling
    n_channels: int
    shared: bool = False  # if not, `Trees.join` copies each part before the next one overwrites it
    spare: list[tuple[Scratch, Search | None, Packed]] = dataclasses.field(default_factory=list)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"spare": []}

    def __sizeof__(self) -> int:
        # So that Dask sends it to each worker once.
        return sum(getattr(field, "nbytes", 0) for field in self.data)

    def grow(self, keys: NDArray) -> Trees:
        try:
            scratch, search, room = self.spare.pop()
        except IndexError:
            scratch, search, room = self._allocate()
        weighted = self.sampling.n_draws or self.sampling.weight is not None
        weights = np.array(
            [self.sampling.weights(key) for key in keys] if weighted else np.empty((1, 0))
        )
        data = Data._make(read_only(a) if isinstance(a, np.ndarray) else a for a in self.data)
        data = data._replace(weight=np.empty(len(data.origin) if weighted else 0))
        starts = np.zeros((len(keys) + 1, 4), "i8")
        starts[1:] = len(room.nodes), len(room.subsets), len(room.n_rows), len(room.value)
        grow_forest(np.array(keys), weights, data, search, self.rules, scratch, room, starts)
        arrays = used(room, starts[-1], len(keys))
        if self.shared:
            arrays = Packed(*(as_bytes(array).copy().view(array.dtype) for array in arrays))
        self.spare.append((scratch, search, room))
        return Trees(arrays, starts, data.n_levels > 0, self.n_channels, 0)

    @property
    def trees_per_task(self) -> int:
        return max(1, _ROWS_PER_TASK // max(self.sampling.n_rows, 256))

    def _allocate(self) -> tuple[Scratch, Search | None, Packed]:
        """Room for the largest possible trees. Memory that is never touched costs nothing."""
        data, n_channels = self.data, self.n_channels
        n, p, n_levels = len(data.origin), len(data.n_levels), int(data.n_levels.max())
        scratch = Scratch(
            rows=np.empty((2, n + 3 * LANES), "u4"),
            sides=np.empty((3, n + LANES), "u1"),
            frontier=np.empty(n + 2, WAITING),
            shuffle=np.empty(p, "u8"),
            constant_until=np.empty(p, "u4"),
            batch=np.zeros(LANES + 1, "u4"),
            values=aligned((n + 1, LANES), "f8"),
            place=np.zeros(n, "u4"),
            channels=np.empty(n_channels, "u4"),
            totals=np.empty(n_channels),
            row_levels=np.empty(n, "u4"),
            levels=np.zeros((LANES + 1, n_levels + 2), "u4"),
            level_values=np.zeros((LANES, n_levels + 1)),
        )
        search = None
        if self.rules.searched:
            search = Search(
                codes=aligned((n, LANES), "u2"),
                slots=aligned((n, LANES), "u2"),
                tallies=aligned((n_tallies(n, n_channels), LANES), "f8"),
                means=np.empty((n_channels, 3)),
                moved=np.empty(n_channels),
                stops=np.zeros((n_channels + 3, LANES)),
                tied=np.empty(n),
                keys=np.empty((2, n + 1), "i8"),
                digits=np.empty(2**DIGIT_BITS, "u4"),
                explained=np.zeros(p),
                level_sums=np.zeros((n_levels + 1, LANES)),
            )
        leaves = n * self.trees_per_task
        most = 2 * leaves, leaves * -(-n_levels // 8), leaves, leaves * max(1, self.data.y.shape[1])
        return scratch, search, empty_trees(most, self.trees_per_task)


def grow_trees(
    problem: Problem,
    rules: Rules,
    sampling: Sampling,
    keys: NDArray,
    earlier: list[Trees],
    n_jobs: int | None,
    verbose: int,
) -> Trees:
    """The ``earlier`` trees, followed by a new one for each key."""
    X, rows = problem.table.X, sampling.rows
    if len(rows) * X.shape[1] * 8 > CACHE_BYTES and len(rows) > 2048 and rules.max_depth > 4:
        rows = np.sort(_neighbourhoods(problem, rows, n_jobs) << 32 | rows) & POSITION
    data = working_copy(problem, rows, rules.searched, n_jobs)
    steps = (
        len(rows) * len(keys) * min(rules.max_features, X.shape[1]) * (2 if rules.searched else 1)
    )
    shared = worth_sharing(steps, n_jobs)
    grower = Grower(data, rules, sampling, problem.n_channels, shared)
    size = grower.trees_per_task
    tasks = [keys[i : i + size] for i in range(0, len(keys), size)]
    parts = on_workers(Grower.grow, grower, tasks, n_jobs if shared else 1)
    with contextlib.closing(parts):  # or, after Ctrl-C, its threads would carry on
        new = with_progress(parts, len(keys), "tree") if verbose and sys.stderr else parts
        n_trees = sum(map(len, earlier)) + len(keys)
        return Trees.join(itertools.chain(earlier, new), n_trees, problem.exponent)


def _neighbourhoods(problem: Problem, rows: NDArray, n_jobs: int | None) -> NDArray:
    """Each row's leaf in a tree grown on an eighth of the rows.

    Rows that share a leaf here tend to share nodes in every tree. Stored side by side, they share
    cache lines too, which speeds a large fit. A few shallow splits would not repay it.
    """
    few = rows[::8]
    rules = Rules(max_features=len(problem.n_levels), max_depth=64)
    sampling = Sampling(len(few), 0, None, None)
    grower = Grower(working_copy(problem, few, False, n_jobs), rules, sampling, problem.n_channels)
    pilot = grower.grow(np.zeros(1, "u8"))
    return pilot.leaves(*problem.table, n_jobs)[0, rows].astype("i8")
