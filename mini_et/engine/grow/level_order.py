"""The order in which a random forest lines up a column's levels, to search for a cut among them.

Ordered by their mean target, the levels offer the best of all their subsets. But L levels have
2**(L - 1) of those, and where that is more than the node's rows, the best can be pure luck: an
identifier would part any target perfectly. So there we ask how far the rows of one level agree,
and shrink and blur the means to match. A column that tells nothing gets a random order, and
competes like a column of random numbers. One that tells much keeps the order of its means.
"""

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.machine.jit import step
from mini_et.engine.machine.lanes import full, store
from mini_et.engine.machine.sort import POSITION, sort_keys

from .chance import SUBSET, below, uniform
from .records import Data, Scratch, Search
from .score import deviation, weight_of

MEAN, INVERSE = range(2)  # in `Search.level_sums`, once added up: a level's mean, and 1 / weight
MANY_LEVELS = 31  # more than this have more subsets than any table has rows
_TRUSTED = 0.3  # levels that explain this share of the variance keep the order of their means
_JITTER = 1e-6  # the least blur, beside the target's spread: enough to order equal means by chance


@step
def order_levels(
    key: np.uint64,
    data: Data,
    search: Search,
    rows: NDArray,
    column: int,
    present: NDArray,
    stand_in: NDArray,
    scratch: Scratch,
) -> float:
    """Give each level that is present its place in the order, and return the last place."""
    if len(present) <= 2:  # any order offers the same cuts
        for k in range(len(present)):
            stand_in[present[k]] = present[k] > present[len(present) - 1 - k]
        return max(0.0, len(present) - 1.0)
    target = _choose_target(key, data, rows)
    mean, span = _find_means(target, data, search, rows, present, scratch)
    share, sd, row_weight = 1.0, 1.0, 1.0
    if len(present) > MANY_LEVELS or 1 << len(present) - 1 > len(rows):
        share, errors, sd, row_weight = _agreement(
            target, mean, span, data, search, rows, column, present, scratch
        )
        # A small node has too few rows to tell, so what the root showed counts too.
        share = max(share if errors > 2.0 else 0.0, search.explained[column])
    doubt = max(0.0, 1.0 - share / _TRUSTED)
    for k in range(len(present)):
        sums = search.level_sums[present[k]]
        noise = doubt * row_weight * sums[INVERSE]  # the variance that luck gives its mean
        trust = 1.0 / (share + noise)
        blur = max(np.sqrt(12.0 * noise * trust), _JITTER) * (sd or 1.0) * span
        luck = uniform(key, SUBSET, present[k] + 1) - 0.5
        stand_in[present[k]] = np.sqrt(share) * trust * (sums[MEAN] - mean) + blur * luck
    return _rank(present, stand_in, search)


@step
def explained(
    key: np.uint64,
    data: Data,
    search: Search,
    rows: NDArray,
    column: int,
    present: NDArray,
    scratch: Scratch,
) -> float:
    """The share for a whole tree. A false alarm here would spoil it all, so the test is strict."""
    target = _choose_target(key, data, rows)
    mean, span = _find_means(target, data, search, rows, present, scratch)
    share, errors, _, _ = _agreement(
        target, mean, span, data, search, rows, column, present, scratch
    )
    return share if errors > 3.0 else 0.0


@step
def _choose_target(key: np.uint64, data: Data, rows: NDArray) -> np.uint64:
    """One random output, or the class of one random row."""
    if data.y.shape[1]:
        return below(data.y.shape[1], key, SUBSET, 0)
    return np.uint64(data.label[rows[below(len(rows), key, SUBSET, 0)]])


@step
def _target(target: int, data: Data, rows: NDArray, row: int) -> float:
    return deviation(data, rows, row, target) if data.y.shape[1] else data.label[row] == target


@step
def _find_means(
    target: int, data: Data, search: Search, rows: NDArray, present: NDArray, scratch: Scratch
) -> tuple[float, float]:
    """Fill in each level's sums. Return the mean of the levels' rows, and the target's range."""
    sums, low, high = search.level_sums, np.inf, -np.inf
    for k in range(len(present)):
        store(sums, present[k], full(0.0))
    for i in range(len(rows)):  # four sums a level take turns, so that none waits for the last
        level, row, turn = scratch.row_levels[i], rows[i], np.uint64(i & 3)
        y = _target(target, data, rows, row)
        sums[level, turn] += weight_of(data, row) * y
        sums[level, turn + np.uint64(4)] += weight_of(data, row)
        low, high = y if y < low else low, y if y > high else high
    total, weight = 0.0, 0.0
    for k in range(len(present)):
        s = sums[present[k]]
        amount, w = s[0] + s[1] + s[2] + s[3], s[4] + s[5] + s[6] + s[7]
        s[MEAN], s[INVERSE] = amount / w, 1.0 / w
        total, weight = total + amount, weight + w
    return total / weight, high - low if high > low else 1.0


@step
def _agreement(
    target: int,
    mean: float,
    span: float,
    data: Data,
    search: Search,
    rows: NDArray,
    column: int,
    present: NDArray,
    scratch: Scratch,
) -> tuple[float, float, float, float]:
    """The share of the target's variance that the levels explain, and that in standard errors.

    The share is the correlation between *different* rows of one level, so a row cannot vouch for
    itself, however often the bootstrap drew it. Also return the target's standard deviation as a
    share of its ``span``, and the weight of a typical row.
    """
    unit = 1.0 / span  # or fourth powers of the target could overflow
    n, weight, squared_weight, squares, pairs, products, scatter = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(rows)):
        if scratch.row_levels[i] != data.n_levels[column]:
            sums, w = search.level_sums[scratch.row_levels[i]], weight_of(data, rows[i])
            error, own = (_target(target, data, rows, rows[i]) - mean) * unit, w * sums[INVERSE]
            n, weight, squared_weight = n + 1, weight + w, squared_weight + w * w
            squares, pairs = squares + w * error * error, pairs + w * (1.0 - own)
            product = w * error * ((sums[MEAN] - mean) * unit - own * error)  # with the other rows
            products, scatter = products + product, scatter + product * product
    variance, row_weight = squares / weight, squared_weight / weight
    if n == len(present) or not (pairs > 0.0 and variance > 0.0):
        return 0.0, 0.0, np.sqrt(variance), row_weight
    # The standard error if levels tell nothing, unless a few extreme rows make it larger.
    chance = variance * row_weight * np.sqrt(2.0 * min(len(present), n - len(present)))
    errors = products / max(chance, np.sqrt(2.0 * scatter))
    return min(1.0, products / (variance * pairs)), errors, np.sqrt(variance), row_weight


@step
def _rank(present: NDArray, stand_in: NDArray, search: Search) -> float:
    """Replace the stand-ins by their ranks. Those that agree to nine digits share one."""
    low, high = np.inf, -np.inf
    for k in range(len(present)):
        low, high = min(low, stand_in[present[k]]), max(high, stand_in[present[k]])
    for k in range(len(present)):
        share = (stand_in[present[k]] - low) / (high - low)
        search.keys[0, k] = np.int64(share * 2**30 if share >= 0.0 else 0) << 32 | present[k]
    keys, rank = search.keys[sort_keys(search.keys, len(present), 2**30, search.digits)], 0
    for k in range(len(present)):
        rank += k > 0 and keys[k] >> 32 > keys[k - 1] >> 32
        stand_in[keys[k] & POSITION] = rank
    return float(rank)
