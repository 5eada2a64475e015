"""The data that the kernels pass around: what they read, their scratch space, what they build."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Record = Any  # one element of an array with named fields

# A node of a finished tree. Its children are nodes `left` and `left + 1`, and `threshold` is an
# ordinal (see `fitted`). Two kinds of node use that field otherwise:
# - a categorical split keeps there the place of its first bit in `Tree.subsets`;
# - leaf number l keeps ~l, which is above every ordinal, and is its own `left`.
NODE = np.dtype([("threshold", "u8"), ("feature", "u4"), ("left", "u4")], align=True)
GAP_LEFT, CATEGORICAL = 1, 2  # bits of `Tree.flags`

# A node that waits to become a split or a leaf. It owns rows[half, start:stop].
WAITING = np.dtype(
    [("key", "u8"), ("gain", "f8"), ("threshold", "f8"), ("gap_left", "?"), ("categorical", "?")]
    + [("half", "u1"), ("page", "u1"), ("lane", "u1")]  # its split is in `Scratch.sides[page]`
    + [(n, "u4") for n in ("index", "feature", "start", "stop", "n_left", "depth", "n_constant")],
    align=True,
)


class Data(NamedTuple):
    """The training set as one tree sees it. Rows are sorted by class."""

    X: NDArray  # (n, p); a gap is NaN and a category is its level's number
    y: NDArray  # (n, outputs) for regression; no columns for classification
    origin: NDArray  # (n,): the row's number in the user's table
    label: NDArray  # (n,): the class, or 0 for regression
    class_end: NDArray  # for each class, the row after its last
    weight: NDArray  # (n,), or empty if every weight is 1
    n_levels: NDArray  # (p,); 0 for a numeric column
    n_distinct: NDArray  # (p,): how many values each column holds; empty if cuts are drawn
    has_gaps: bool
    has_categories: bool


class Rules(NamedTuple):
    """When and how a node may split."""

    entropy: bool
    max_features: int
    max_depth: int
    max_leaves: int  # 0 for no limit
    min_samples_split: int
    min_samples_leaf: int
    min_weight_leaf: float
    min_gain: float


class Scratch(NamedTuple):
    """Memory that one thread reuses from node to node and from tree to tree."""

    rows: NDArray  # (2, n): a split moves its right child's rows to the other half
    sides: NDArray  # (3, n): which cuts send each row left; for the best batch, the next, a search
    frontier: NDArray  # WAITING
    pool: NDArray  # column numbers, those known to be constant in the node first
    batch: NDArray  # (LANES + 1,): the column in each lane
    values: NDArray  # (n, LANES): the node's values in the candidate columns
    channels: NDArray  # the classes in the node, or the outputs
    totals: NDArray  # (channels,): the node's sum in each
    moved: NDArray  # (channels,): the part of it that a search has passed
    stops: NDArray  # (channels + 3, LANES): the state of a search at eight of its cuts
    keys: NDArray  # (2, n) for sorting
    buckets: NDArray  # for sorting
    row_levels: NDArray  # (n,): the level of each of the node's rows
    levels: NDArray  # (LANES + 1, levels + 2): a lane's count of levels, then which; last, marks
    level_values: NDArray  # (LANES, levels + 1): each lane's stand-in numbers for them
    level_sums: NDArray  # (levels + 1, LANES)


class Tree(NamedTuple):
    """One tree, or many laid end to end."""

    nodes: NDArray  # NODE, parents before children
    flags: NDArray  # (nodes,)
    subsets: NDArray  # for categorical splits, one bit a level: set if it parts from the gaps
    first: NDArray  # (leaves + 1,): leaf l owns entries first[l]:first[l + 1] of the next two
    channel: NDArray  # a class that the leaf holds, or an output
    value: NDArray  # that class's share, or that output's mean
    n_rows: NDArray  # (leaves,)
    weight: NDArray  # (leaves,)
    variance: NDArray  # (leaves,), for regression
