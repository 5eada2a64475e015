"""`goes_left` boiled down for a batch: one sum, mask and comparison serve for gaps and levels too.

A category's ordinal must then be a single bit, ``1 << level``.
"""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import CATEGORICAL, GAP_LEFT, Tree
from mini_et.engine.machine.bits import word_at
from mini_et.engine.machine.jit import step

LEVELS = 50  # the most that a rule can tell apart: higher bits mark a gap
RULE = np.dtype([("wrap", "u8"), ("mask", "u8"), ("limit", "u8")])  # left: x + wrap & mask <= limit


@step
def write_rules(tree: Tree, rules: NDArray) -> None:
    for node in range(np.uint64(len(tree.nodes))):
        rule, flags = rules[node], np.int64(tree.flags[node])
        threshold, gap_left = np.int64(tree.nodes[node].threshold), flags & GAP_LEFT
        numeric, wrap = flags // CATEGORICAL - 1, gap_left << 51  # all ones, or none: no branch
        parts = word_at(tree.subsets, threshold >> 3 & ~numeric) & (1 << LEVELS) - 1
        rule.wrap, rule.mask = wrap, parts ^ gap_left - 1 | numeric
        rule.limit = threshold + wrap & numeric
