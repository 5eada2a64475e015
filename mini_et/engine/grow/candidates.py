"""Drawing a node's candidate columns, eight at a time."""

import numpy as np

from mini_et.engine.layout import Record
from mini_et.engine.machine.jit import step

from .chance import COLUMN, below
from .records import Rules, Scratch


@step
def forget_columns(scratch: Scratch) -> None:
    """Before each tree: no place of a shuffle is written, and no column is known to be constant."""
    for column in range(len(scratch.shuffle)):
        scratch.shuffle[column], scratch.constant_until[column] = 0, 0


@step
def draw_columns(node: Record, place: np.uint64, count: int, scratch: Scratch) -> np.uint64:
    """Fill the batch from the node's shuffle, from ``place`` on. Return the next place.

    Columns that an ancestor found constant are passed over. The shuffle's entries carry the node's
    stamp, and one without it stands for its own place. So each node starts afresh at no cost.
    """
    key, start, until = node.key, node.start, scratch.constant_until
    shuffle, batch, p = scratch.shuffle, scratch.batch, np.uint64(len(scratch.shuffle))
    stamp, lane = np.uint64(node.index + 1) * p, np.uint64(0)

    def at(i: np.uint64) -> np.uint64:
        return shuffle[i] - stamp if shuffle[i] - stamp < p else i

    def swap(place: np.uint64) -> np.uint64:
        other = place + below(p - place, key, COLUMN, place)
        column = at(other)
        shuffle[other] = at(place) + stamp
        return column

    if node.n_constant == 0:  # no lane need wait to learn whether the last was filled
        for k in range(count):
            batch[k] = batch[k + 1] = swap(place + np.uint64(k))
        return place + np.uint64(count)
    while lane < np.uint64(count):
        column = batch[lane] = swap(place)
        lane += np.uint64(until[column] <= start)
        place += np.uint64(1)
    batch[lane] = column  # an idle lane repeats its neighbour
    return place


@step
def keep_varying(
    node: Record, count: int, varying: int, n_wanted: int, rules: Rules, scratch: Scratch
) -> tuple[int, int]:
    """Return the bits of the first ``n_wanted`` lanes that vary, and how many are still wanted.

    The others are marked as constant up to the node's last row. Nodes are split from left to
    right, so only its descendants are still to come there. Under ``max_leaves`` that is not so.
    """
    drawn = (1 << count) - 1
    if varying & drawn == drawn and count <= n_wanted:
        return drawn, n_wanted - count
    kept, until = 0, 0 if rules.max_leaves else np.int64(node.stop)
    for lane in range(count):
        varies = varying >> lane & 1
        keep = varies & (n_wanted > 0)
        kept, n_wanted = kept | keep << lane, n_wanted - keep
        scratch.constant_until[scratch.batch[lane]] = until * (1 - varies)
        node.n_constant += 1 - varies
    return kept, n_wanted
