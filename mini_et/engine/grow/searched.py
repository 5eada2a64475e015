"""The random forest's cut: the best of all the midpoints between a column's values.

A small node tries them all. A large one tallies its rows in buckets, which bounds the score of the
cuts in each (``buckets``), and sorts only the buckets that could hold the best (``scan``).
"""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import (
    LANES,
    Lanes,
    Mask,
    first_lane,
    full,
    largest,
    pick,
    put,
    to_bits,
    to_mask,
    where,
)

from .buckets import bound_scores, centre, choose_buckets, tally
from .chance import TIE_BREAK, toss
from .codes import GAP, decode, true_value
from .drawn import between, midpoint, neighbours
from .reading import send_gaps_left
from .records import Data, Rules, Scratch, Search
from .scan import scan_lane, takes_over
from .score import TIE, score_cuts, too_small

_MARGIN = 1000 * TIE  # a bucket is passed over only if it loses by far more than rounding


@step
def propose_searched(
    key: np.uint64,
    data: Data,
    search: Search,
    rows: NDArray,
    coded: bool,
    lanes: int,
    low: Lanes,
    high: Lanes,
    gaps: Mask,
    to_beat: float,
    rules: Rules,
    scratch: Scratch,
) -> tuple[int, Lanes, Lanes, int]:
    """Return the lanes that may win, their cuts, the same as codes, and whose gaps were sent left.

    Of equal cuts, a coin takes the last or the first. They come in rising order: with the gaps on
    the left, then on the right, and last of all the cut that parts the values from the gaps.
    """
    last = toss(key, TIE_BREAK, scratch.batch)
    low, high = where(to_mask(lanes), low, 0.0), where(to_mask(lanes), high, 0.0)
    if not coded:
        return lanes, _try_every_cut(last, data, rows, low, high, rules, scratch), low, 0

    best, cuts, limits, spacing, gaps_left = full(-1.0), full(0.0), low, full(0.0), 0
    for lane in range(LANES):
        spacing = put(spacing, lane, data.spacing[scratch.batch[lane]])
    pairs = rest = lanes & to_bits(~gaps & (high - low == spacing))
    while rest:  # two values leave no choice
        lane, rest = first_lane(rest), rest & (rest - 1)
        under = decode(data, scratch.batch[lane], int(pick(low, lane)))
        above = decode(data, scratch.batch[lane], int(pick(high, lane)))
        cuts = put(cuts, lane, midpoint(under, above))
    if lanes == pairs:
        return pairs, cuts, limits, 0

    node, with_gaps = centre(data, search, rows, rules.entropy, scratch), lanes & to_bits(gaps)
    bar = to_beat  # or the score of a cut between buckets, which is yet to be scanned
    for on_left in range(1 if with_gaps else 0, -1, -1):  # where the gaps go
        rest, on_right = with_gaps if on_left else lanes ^ pairs, 0 if on_left else with_gaps
        buckets = choose_buckets(data, search, node.n, rest, low, high, spacing, on_right, scratch)
        tally(data, search, rows, node, buckets.size, rest, rules, scratch)
        found, hopes = bound_scores(data, search, node, buckets, rules)
        bar = max(bar, pick(largest(where(to_mask(rest), found, -1.0)), 0))
        while rest:  # the most hopeful lane first: its best cut may rule out the others
            hope = largest(where(to_mask(rest), hopes, -1.0))
            floor = max(0.0, bar, to_beat) * (1.0 - _MARGIN)
            if pick(hope, 0) < floor:
                break
            lane = first_lane(rest & to_bits(hopes == hope))
            rest, takes_last = rest ^ 1 << lane, to_bits(last) >> lane & 1 == 1
            score, cut, limit = scan_lane(
                data, search, rows, node, buckets, lane, floor, takes_last, rules, scratch
            )
            if score >= 0 and takes_over(score, pick(best, lane), takes_last):
                best, cuts = put(best, lane, score), put(cuts, lane, cut)
                limits, to_beat = put(limits, lane, limit), max(to_beat, score)
                gaps_left = gaps_left & ~(1 << lane) | on_left << lane

    lanes = rest = to_bits(best >= max(0.0, to_beat * (1.0 - _MARGIN)))
    while rest:  # where a cut falls within a code, the rows above it get the next code
        lane, rest = first_lane(rest), rest & (rest - 1)
        code = int(pick(limits, lane))
        for i in range(node.n if code < pick(limits, lane) else 0):
            if search.codes[i, lane] == code:
                x = true_value(data, rows[i], scratch.batch[lane])
                search.codes[i, lane] += x > pick(cuts, lane)
    if gaps_left & lanes:
        send_gaps_left(search.codes, node.n, gaps_left, GAP - 1.0, 0.0)
    return lanes | pairs, cuts, limits, gaps_left


@step
def _try_every_cut(
    last: Mask, data: Data, rows: NDArray, low: Lanes, high: Lanes, rules: Rules, scratch: Scratch
) -> Lanes:
    best, cuts = full(-1.0), low
    while to_bits(low < high):
        _, above = neighbours(scratch.values, len(rows), low)
        middle = between(low, above, full(0.5))
        if to_bits((best >= 0.0) | ((low < high) & (above < high))) == 0:
            return where(low < high, middle, cuts)  # no lane has a choice
        score, n_left, w_left, w_right = score_cuts(
            data, rows, scratch.values, low, scratch.sides[2], rules.entropy
        )
        barred = too_small(n_left, w_left, rules) | too_small(len(rows) - n_left, w_right, rules)
        score = where((low < high) & ~barred, score, -2.0)
        better, tied = score > best * (1.0 + TIE), score >= best * (1.0 - TIE)
        wins = better | (tied & last)
        best, cuts, low = where(better, score, best), where(wins, middle, cuts), above
    return cuts
