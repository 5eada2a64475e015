"""How good is a cut? Classification and regression share one score.

Both tasks add up an amount per *channel*: the weight of each class, or the weighted sum of each
output. If a child has weight W and channel sums S, its part of a cut's score is

    sum(S**2) / W                 for Gini and for squared error
    sum(S log S) - W log W        for entropy

A cut's gain is its children's score less the node's own.
"""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import Lanes, Mask, at_most, frexp, full, pick, to_bits, where

from .records import Data, Rules, Scratch

TIE = 1e-12  # scores closer than this, relatively, differ only by rounding
_BITS = 32.0  # added per unit of weight to keep entropy scores positive; it cancels in every gain
_SERIES = 2 / np.arange(19, 0, -2)


@step
def x_log_x(x: Lanes) -> Lanes:
    """In bits, from plain arithmetic, since the system's ``log`` varies between machines."""
    m, e = frexp(x * np.sqrt(2.0))
    s = (m - np.sqrt(2.0)) / (m + np.sqrt(2.0))
    series = full(0.0)
    for k in range(len(_SERIES)):
        series = series * (s * s) + _SERIES[k]
    return where(x > 0.0, x * (e + s * series * 1.4426950408889634), 0.0)


@step
def channel_term(total: Lanes, entropy: bool) -> Lanes:
    return x_log_x(total) if entropy else total * total


@step
def child_score(terms: Lanes, weight: Lanes, entropy: bool) -> Lanes:
    return terms - x_log_x(weight) + _BITS * weight if entropy else terms / weight


@step
def weight_of(data: Data, row: int) -> float:
    return data.weight[row] if len(data.weight) else 1.0


@step
def deviation(data: Data, rows: NDArray, row: int, output: int) -> float:
    """A target less the node's first one, so that a large offset in y costs no precision."""
    return data.y[row, output] - data.y[rows[0], output]


@step
def is_pure(data: Data, rows: NDArray) -> bool:
    for output in range(data.y.shape[1]):
        for i in range(len(rows)):
            if deviation(data, rows, rows[i], output) != 0.0:
                return False
    return data.y.shape[1] > 0 or rows[len(rows) - 1] < data.class_end[data.label[rows[0]]]


@step
def add_up(data: Data, rows: NDArray, scratch: Scratch) -> tuple[int, float]:
    """Fill in a node's ``channels`` and ``totals``. Return how many there are, and its weight."""
    n_channels, weight, i = 0, 0.0, 0
    while data.y.shape[1] == 0 and i < len(rows):
        label, total = data.label[rows[i]], 0.0
        if len(data.weight) == 0 and rows[len(rows) - 1] < data.class_end[label]:
            total, i = float(len(rows) - i), len(rows)  # the last class needs no counting
        while i < len(rows) and rows[i] < data.class_end[label]:
            total, i = total + weight_of(data, rows[i]), i + 1
        scratch.channels[n_channels], scratch.totals[label] = label, total
        n_channels, weight = n_channels + 1, weight + total
    for output in range(data.y.shape[1]):
        weight, total = 0.0, 0.0
        for i in range(len(rows)):
            weight += weight_of(data, rows[i])
            total += weight_of(data, rows[i]) * deviation(data, rows, rows[i], output)
        scratch.channels[output], scratch.totals[output] = output, total
    return max(n_channels, data.y.shape[1]), weight


@step
def node_score(n_channels: int, weight: float, entropy: bool, scratch: Scratch) -> float:
    """The score of no cut at all, from what `add_up` gives."""
    terms = full(0.0)
    for k in range(n_channels):
        terms += channel_term(full(scratch.totals[scratch.channels[k]]), entropy)
    return pick(child_score(terms, full(weight), entropy), 0)


@step
def score_cuts(
    data: Data, rows: NDArray, values: NDArray, cuts: Lanes, sides: NDArray, entropy: bool
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Score one cut per lane. Also return how many rows go left, and each child's weight.

    Each row's side of the eight cuts is noted in ``sides``, a bit to a lane.
    """

    def side(i: int) -> Mask:
        goes_left = at_most(values, i, cuts)
        sides[i] = to_bits(goes_left)
        return goes_left

    n_left = w_left = w_right = terms_left = terms_right = full(0.0)
    i, n, weighted = 0, len(rows), len(data.weight) > 0
    while data.y.shape[1] == 0 and i < n:  # one class at a time
        start, end = i, data.class_end[data.label[rows[i]]]
        count = other = left = right = full(0.0)
        if weighted:
            while i < n and rows[i] < end:
                goes_left = side(i)
                count = where(goes_left, count + 1.0, count)
                left, right = _add_to_side(goes_left, data.weight[rows[i]], left, right)
                i += 1
        else:
            while i + 3 < n and rows[i + 3] < end:  # four at a time
                count = where(side(i), count + 1.0, count)
                other = where(side(i + 1), other + 1.0, other)
                count = where(side(i + 2), count + 1.0, count)
                other = where(side(i + 3), other + 1.0, other)
                i += 4
            while i < n and rows[i] < end:
                count = where(side(i), count + 1.0, count)
                i += 1
            count = left = count + other
            right = i - start - left
        n_left, w_left, w_right = n_left + count, w_left + left, w_right + right
        terms_left += channel_term(left, entropy)
        terms_right += channel_term(right, entropy)
    for output in range(data.y.shape[1]):
        n_left = w_left = w_right = left = right = full(0.0)
        y = data.y[:, output]
        first = y[rows[0]]
        for j in range(n):
            goes_left, amount = side(j), y[rows[j]] - first
            n_left = where(goes_left, n_left + 1.0, n_left)
            if weighted:
                amount *= data.weight[rows[j]]
                w_left, w_right = _add_to_side(goes_left, data.weight[rows[j]], w_left, w_right)
            left, right = _add_to_side(goes_left, amount, left, right)
        if not weighted:
            w_left, w_right = n_left, n - n_left
        terms_left, terms_right = terms_left + left * left, terms_right + right * right
    score = child_score(terms_left, w_left, entropy) + child_score(terms_right, w_right, entropy)
    return score, n_left, w_left, w_right


@step
def _add_to_side(goes_left: Mask, amount: float, left: Lanes, right: Lanes) -> tuple[Lanes, Lanes]:
    # Summing both sides, rather than subtracting one from a total, keeps tiny weights exact.
    part = where(goes_left, amount, 0.0)
    return left + part, right + (amount - part)


@step
def is_perfect(score: float, data: Data, rows: NDArray, entropy: bool, weight: float) -> bool:
    """Whether this is the score of two pure children, which no other cut can beat."""
    if data.y.shape[1] == 0:
        return (_BITS if entropy else 1.0) * weight <= score * (1.0 + TIE)
    if len(rows) > 2:  # three different targets rule it out
        a, b = deviation(data, rows, rows[1], 0), deviation(data, rows, rows[2], 0)
        if (a != 0) & (b != 0) & (a != b):
            return False
    squares = 0.0
    for i in range(len(rows)):
        for output in range(data.y.shape[1]):
            squares += weight_of(data, rows[i]) * deviation(data, rows, rows[i], output) ** 2
        if squares > score * (1.0 + TIE):
            return False
    return True


@step
def too_small(n_rows: Lanes, weight: Lanes, rules: Rules) -> Mask:
    """The lanes in which a child breaks a leaf-size limit."""
    return (n_rows < rules.min_samples_leaf) | (weight < rules.min_weight_leaf)
