"""What the grower's kernels pass around: the data, the rules and their scratch space."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A node that waits to become a split or a leaf. It owns rows[half, start:stop].
WAITING = np.dtype(
    [("key", "u8"), ("gain", "f8"), ("threshold", "f8"), ("gap_left", "?"), ("categorical", "?")]
    + [("half", "u1"), ("page", "u1"), ("lane", "u1")]  # its split is in `Scratch.sides[page]`
    + [(n, "u4") for n in ("index", "feature", "start", "stop", "n_left", "depth", "n_constant")],
    align=True,
)


class Data(NamedTuple):
    """The training set as one tree sees it. Rows are sorted by class."""

    y: NDArray  # (n, outputs) for regression; no columns for classification
    origin: NDArray  # (n,): the row's number in the user's table
    label: NDArray  # (n,): the class, or 0 for regression
    class_end: NDArray  # for each class, the row after its last
    n_levels: NDArray  # (p,); 0 for a numeric column
    has_gaps: bool
    has_categories: bool
    weight: NDArray = np.empty(0)  # (n,), or empty if every weight is 1

    # Drawn cuts read one of these: the columns end to end. A gap is NaN, and a level its number.
    doubles: NDArray = np.empty(0)
    singles: NDArray = np.empty(0, "f4")
    # Or, if nearly all are zero, a list of the others by column.
    entries: NDArray = np.empty(0)
    entry_rows: NDArray = np.empty(0, "u4")
    column_starts: NDArray = np.empty(0, "i8")  # (p + 1,)
    X: NDArray = np.empty((0, 0))  # the user's table, for the list above and the codes below

    # Searched cuts read these instead: see ``codes``.
    codes: NDArray = np.empty(0, "u2")  # the columns end to end
    knots: NDArray = np.empty((0, 0))  # (p, 256)
    spacing: NDArray = np.empty(0)  # (p,): if all a column's codes are exact, their step; else 0


class Rules(NamedTuple):
    """When and how a node may split."""

    max_features: int
    max_depth: int
    searched: bool = False  # or else cuts are drawn
    entropy: bool = False
    max_leaves: int = 0  # 0 for no limit
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_leaf: float = 0.0
    min_gain: float = 0.0  # in weight times impurity, summed over the outputs


class Scratch(NamedTuple):
    """Memory that one thread reuses from node to node and from tree to tree."""

    rows: NDArray  # (2, n): a split moves its right child's rows to the other half
    sides: NDArray  # (3, n): which cuts send each row left; for the best batch, the next, a search
    frontier: NDArray  # WAITING
    shuffle: NDArray  # (p,): the node's order of the columns, as far as it has been drawn
    constant_until: NDArray  # (p,): a column is constant in nodes that start before this row
    batch: NDArray  # (LANES + 1,): the column in each lane
    values: NDArray  # (n, LANES): the node's values in the candidate columns
    place: NDArray  # (n,): for sparse tables: how far a row is from the node's end, or 0
    channels: NDArray  # the classes in the node, or the outputs
    totals: NDArray  # (channels,): the node's sum in each
    row_levels: NDArray  # (n,): the level of each of the node's rows
    levels: NDArray  # (LANES + 1, levels + 2): a lane's count of levels, then which; last, marks
    level_values: NDArray  # (LANES, levels + 1): each lane's stand-in numbers for them


class Search(NamedTuple):
    """More of it, for searched cuts. Given None in its place, numba compiles no search at all."""

    codes: NDArray  # (n, LANES): in a large node, the codes in place of `values`
    slots: NDArray  # (n, LANES): their buckets
    tallies: NDArray  # (tables * buckets, LANES): see ``buckets``
    means: NDArray  # (channels, 3): the node's mean, and 1 / how far its rows reach above and below
    moved: NDArray  # (channels,): the sums that a scan has passed
    stops: NDArray  # (channels + 3, LANES): the state of a scan at eight of its cuts
    keys: NDArray  # (2, n + 1) for sorting
    digits: NDArray  # for sorting
    tied: NDArray  # (n,): beside the sorted keys, the true values of rows that share a code
    explained: NDArray  # (p,): the share of the target that a column's levels explain at the root
    level_sums: NDArray  # (levels + 1, LANES)
