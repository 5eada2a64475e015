"""Sealing a value, so that damage to its pickle is noticed before any of it is used."""

from typing import Any
from zlib import crc32

import numpy as np

_ARRAY, _SCALAR = "numpy array", "numpy scalar"
_ATOMS = {str, int, float, bool, type(None)}


def seal(value: Any) -> Any:
    """Spell arrays out in Python's own types. NumPy trusts its pickles, and can crash on them."""
    tag = _ARRAY if type(value) is np.ndarray else _SCALAR
    if (tag == _ARRAY or isinstance(value, np.number | np.bool_)) and value.dtype.kind in "biufUO":
        data = value.ravel().tolist() if value.dtype == object else value.tobytes()
        return tag, value.dtype.str, value.shape, data
    return _each(seal, value)


def unseal(value: Any, copy: bool = True) -> Any:
    """The reverse of `seal`. Without a ``copy``, arrays are read-only."""
    if type(value) is tuple and len(value) == 4 and str(value[0]) in (_ARRAY, _SCALAR):
        tag, dtype, shape, data = value
        flat = np.frombuffer(data, dtype) if type(data) is bytes else np.fromiter(data, dtype)
        array = flat.astype(flat.dtype.newbyteorder("="), copy=copy).reshape(shape)
        return array if tag == _ARRAY else array[()]
    return _each(unseal, value, copy)


def checksum(value: Any, crc: int = 0) -> int:
    """The CRC-32 of a sealed value. Other objects, such as functions, count only as being there."""
    if (kind := type(value)) not in (dict, list, tuple):
        value = ascii(value).encode() if kind in _ATOMS else value if kind is bytes else b"?"
        return crc32(value, crc)
    for item in value.items() if kind is dict else value:
        crc = crc32(ascii(item).encode(), crc) if type(item) in _ATOMS else checksum(item, crc)
    return crc32(f"{kind.__name__} of {len(value)}".encode(), crc)


def _each(function: Any, value: Any, *args: Any) -> Any:
    if (kind := type(value)) is dict:
        return dict(zip(value, _each(function, [*value.values()], *args), strict=True))
    if kind in (list, tuple):
        return kind([item if type(item) in _ATOMS else function(item, *args) for item in value])
    return value
