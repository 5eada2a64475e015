"""What a pickled forest holds: plain arrays, each in the smallest type that loses nothing.

Format 1 is a dict of the attributes. Format 2 seals the forest's own under a checksum, and keeps
beside them any that a user has added.
"""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mini_et.engine.grow.sampling import Sampling
from mini_et.engine.layout import Packed
from mini_et.engine.machine.arrays import in_one_piece
from mini_et.engine.trees import DTYPES, Trees

from . import format_1
from .checksum import checksum, seal, unseal

FORMAT = 2
_DAMAGED = "This forest's pickle is damaged. Load another copy of it, or fit the forest again."


def to_plain(state: dict[str, Any], parameters: list[str]) -> dict[str, Any]:
    """A forest's attributes, with mini_et's own classes taken apart."""
    own = {k: v for k, v in state.items() if k in parameters or "_" in (k[:1], k[-1:])}
    added = {k: v for k, v in state.items() if k not in own}
    if "_trees" in own:
        trees = own.pop("_trees")
        own["_ensemble"] = vars(trees) | {"arrays": _pack(trees)}
        own["_history"] = [(keys, dataclasses.asdict(s)) for keys, s in own["_history"]]
    sealed = seal(own)
    return {"_format": FORMAT, "sealed": sealed, "checksum": checksum(sealed), "added": added}


def from_plain(plain: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `to_plain`, for any format so far."""
    version = plain.get("_format")
    if type(version) is int and version > FORMAT:
        raise ValueError(
            f"This forest was saved in format {version} by a newer mini_et, or is damaged; this "
            f"one reads up to format {FORMAT}. Upgrade mini_et to open it."
        )
    try:
        if version == 1 and "n_estimators" in plain:
            return _from_format_1(plain)
        if version != 2 or checksum(plain["sealed"]) != plain["checksum"]:
            raise ValueError("The checksum does not match.")
        state = {k: unseal(v, copy=k != "_ensemble") for k, v in plain["sealed"].items()}
        return _put_together(state) | plain["added"]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(_DAMAGED) from error


def _from_format_1(plain: dict[str, Any]) -> dict[str, Any]:
    state = _put_together({k: v for k, v in plain.items() if k != "_format"})
    if state.keys() & {"_trees", "_levels"}:
        if not all(format_1.checks(state)):
            raise ValueError("The trees do not hold together.")
        n_rows = state["_history"][0][1].n_rows  # it did not record which levels repeat
        sizes = enumerate(len(known or ()) for known in state["_levels"])
        state["_repeating"] = [j for j, n_levels in sizes if 0 < n_levels < n_rows / 4]
        state["_ordered"] = []
    return state


def _put_together(state: dict[str, Any]) -> dict[str, Any]:
    if "_ensemble" in state:
        fields = state.pop("_ensemble")
        fields = fields | {name: np.array(fields[name]) for name in ("starts", "categorical")}
        state["_trees"] = Trees(**fields | {"arrays": _unpack(fields["arrays"], fields["starts"])})
        state["_history"] = [(keys, Sampling(**s)) for keys, s in state["_history"]]
    return state


def _pack(trees: Trees) -> dict[str, NDArray]:
    arrays = trees.arrays._asdict()
    nodes = arrays.pop("nodes")
    offset = _narrow(nodes["left"] - _place_in_tree(trees.starts))  # 0 at a leaf
    splits, leaves = np.flatnonzero(offset != 0), np.flatnonzero(offset == 0)
    arrays |= {
        "offset": offset,
        "threshold": nodes["threshold"][splits],
        "feature": nodes["feature"][splits],
        "leaf": ~nodes["threshold"][leaves],
    }
    return {name: _narrow(array) for name, array in arrays.items()}


def _unpack(stored: dict[str, NDArray], starts: NDArray) -> Packed:
    offset, rest = stored["offset"], [stored[name] for name in Packed._fields[1:]]
    if np.abs(np.diff(starts[:, 0], prepend=0)).sum() != len(offset):  # before it sizes an array
        raise ValueError("The trees do not add up to their nodes.")
    nodes, *arrays = in_one_piece([*map(len, [offset, *rest])], [*map(np.dtype, DTYPES.values())])
    nodes["left"], nodes["feature"] = offset + _place_in_tree(starts), 0
    nodes["threshold"][np.flatnonzero(offset == 0)] = np.invert(stored["leaf"], dtype="u8")
    splits = np.flatnonzero(offset != 0)
    nodes["threshold"][splits], nodes["feature"][splits] = stored["threshold"], stored["feature"]
    for array, narrow in zip(arrays, rest, strict=True):
        array[:] = narrow
    return Packed(nodes, *arrays)


def _place_in_tree(starts: NDArray) -> NDArray:
    sizes = np.diff(starts[:, 0])
    places = np.arange(sizes.max(), dtype=np.min_scalar_type(sizes.max()))
    return np.concatenate([places[:size] for size in sizes.tolist()])


def _narrow(array: NDArray) -> NDArray:
    largest = array.max(initial=0)
    if largest < 2**32 and 0 <= array.min(initial=0):
        narrow = array.astype(np.min_scalar_type(int(largest)), copy=False)
        if array.dtype.kind != "f" or (narrow == array).all():
            return narrow
    return array
