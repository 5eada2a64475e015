"""Choosing a node's split: the best of K candidate columns, each with one proposed cut.

Candidates come in batches, one to a lane (see ``lanes``), so `low`, `cuts` and `score` below each
hold eight numbers.
"""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.layout import Record
from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import (
    LANES,
    first_lane,
    largest,
    pick,
    to_bits,
    to_mask,
    where,
)

from .candidates import draw_columns, keep_varying
from .categories import recode, save_subset
from .chance import REDRAW, derive
from .drawn import draw_cuts, neighbours, propose_drawn
from .reading import read_columns
from .records import Data, Rules, Scratch, Search
from .score import TIE, is_perfect, score_cuts, too_small
from .searched import propose_searched


@step
def find_split(
    node: Record,
    data: Data,
    search: Search | None,
    rows: NDArray,
    rules: Rules,
    scratch: Scratch,
    subsets: NDArray,
    free_bit: int,
) -> float:
    """Write the best split into ``node`` and return its score, or -1 if there is none."""
    batch, values, n = scratch.batch, scratch.values, len(rows)
    n_inherited = np.int64(node.n_constant)
    n_unread, n_wanted, place = len(scratch.shuffle) - n_inherited, rules.max_features, np.uint64(0)
    if n_wanted > LANES // 2 and n == 2:  # all cuts part two rows alike, so the first one wins
        n_wanted = 1
    best, settled = -1.0, False  # settled: some first draw has met the leaf-size limits
    while n_wanted > 0 and n_unread > 0:
        # 1. Draw columns, with spares where some may be constant, and keep those that vary.
        spare = min(2, node.n_constant) + node.n_constant - n_inherited
        count = min(LANES, n_wanted + spare, n_unread)
        place = draw_columns(node, place, count, scratch)
        low, high, gaps, coded = read_columns(data, search, rows, count, scratch)
        varying = to_bits((low < high) | (gaps & (low == high)))
        kept, n_wanted = keep_varying(node, count, varying, n_wanted, rules, scratch)
        n_unread -= count
        if not kept:
            continue

        # 2. Propose one cut for each, and a side for its gaps. Only here do the forests differ.
        low, high, categorical = recode(
            node.key, data, search, rows, coded, kept, low, high, scratch
        )
        if search is None:
            cuts, gaps_left = propose_drawn(
                node.key, data, n, kept, categorical, low, high, gaps, scratch
            )
        else:
            kept, cuts, limits, gaps_left = propose_searched(
                node.key, data, search, rows, coded, kept, low, high, gaps, best, rules, scratch
            )
            if not kept:
                continue

        # 3. Score them. If all leave a child too small, draw again where they would not.
        key, first_draw = node.key, True
        sides = scratch.sides[1 - node.page, node.start :]  # not over the best's
        while True:
            if search is not None and coded:
                scored = score_cuts(data, rows, search.codes, limits, sides, rules.entropy)
            else:
                scored = score_cuts(data, rows, values, cuts, sides, rules.entropy)
            score, n_left, w_left, w_right = scored
            too_low = too_small(n_left, w_left, rules)
            too_high = too_small(n - n_left, w_right, rules)
            valid = to_mask(kept) & ~(too_low | too_high)
            if search is not None or (first_draw and (settled or to_bits(valid))):
                break
            # Every cut beyond a failed one fails too. Drawing from what remains until one passes
            # is a uniform draw from the valid range, and needs no sorting.
            under, above = neighbours(values, n, cuts)
            low, high = where(too_low, above, low), where(too_high, under, high)
            retry = to_mask(kept) & ~valid & (low < high)
            if not to_bits(retry):
                break
            key, first_draw = derive(key, REDRAW, 0), False
            cuts = where(retry, draw_cuts(key, batch, low, high), cuts)
        if not to_bits(valid):
            continue
        if first_draw and not settled:
            best, settled = -1.0, True

        # 4. Keep the best. A tie goes to the column drawn first, which is a random one.
        top = pick(largest(where(valid, score, -1.0)), 0)
        if top > best * (1.0 + TIE):
            best, lane = top, first_lane(to_bits(valid & (score >= top * (1.0 - TIE))))
            node.feature, node.threshold = batch[lane], pick(cuts, lane)
            node.n_left, node.lane, node.page = pick(n_left, lane), lane, 1 - node.page
            # Gaps first met at prediction will follow the heavier child.
            heavier_left = w_left >= w_right * (1.0 - TIE)
            node.gap_left = (gaps_left | to_bits(~gaps & heavier_left)) >> lane & 1
            node.categorical = categorical >> lane & 1
            if node.categorical:
                save_subset(node, lane, data.n_levels[node.feature], scratch, subsets, free_bit)
            weight = pick(w_left + w_right, 0)
            if n_wanted and settled and is_perfect(best, data, rows, rules.entropy, weight):
                break
    return best
