"""Sets that are kept as one bit a member, 64 to a word, and the ways to make and read them."""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from .jit import step
from .lanes import LANES, _address, _eight, _keys, _pack, intrinsic

WORD = 64
PLACES = 11  # the binary digits that `join` puts together

_SHORTS, _FLAGS = ir.VectorType(ir.IntType(16), WORD), ir.VectorType(ir.IntType(1), WORD)


def _shorts(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    """Where ``array[start : start + 64]`` lies."""
    _address(context, builder, kind, array, builder.add(start, start.type(WORD - 1)))
    return builder.bitcast(_address(context, builder, kind, array, start), _SHORTS.as_pointer())


@intrinsic
def below(typing: Any, numbers: Any, mask: Any, limit: Any) -> Any:
    """``numbers[:512] & mask < limit`` for int16, as eight lanes of 64 bits."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one, everywhere = _SHORTS(None), ir.VectorType(cgutils.int32_t, WORD)(None)
        mask, limit = (
            builder.shuffle_vector(builder.insert_element(one, x, x.type(0)), one, everywhere)
            for x in values[1:]
        )
        words = []
        for start in map(cgutils.intp_t, range(0, LANES * WORD, WORD)):
            given = builder.load(_shorts(context, builder, numbers, values[0], start), align=2)
            below = builder.icmp_signed("<", builder.and_(given, mask), limit)
            words.append(builder.bitcast(below, ir.IntType(WORD)))
        return _pack(builder, words)

    return _keys(numbers, types.int16, types.int16), lower


@intrinsic
def join(typing: Any, words: Any, numbers: Any, start: Any) -> Any:
    """Bit ``i`` of ``words[k]`` becomes binary digit ``k`` of ``numbers[start + i]``."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        total = _SHORTS(None)
        for k in range(PLACES):
            word = builder.load(_address(context, builder, words, values[0], cgutils.intp_t(k)))
            total = builder.select(
                builder.bitcast(word, _FLAGS), builder.add(total, _SHORTS(1 << k)), total
            )
        builder.store(total, _shorts(context, builder, numbers, *values[1:]), align=2)

    return types.void(words, numbers, types.intp), lower


@intrinsic
def count(typing: Any, words: Any) -> Any:
    """The number of bits that are set in eight lanes of uint64."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        each = (builder.extract_element(values[0], cgutils.int32_t(i)) for i in range(LANES))
        return functools.reduce(builder.add, map(builder.ctpop, each))

    return types.int64(words), lower


@intrinsic
def _whole_word(typing: Any, array: Any, start: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        eight = builder.load(_eight(context, builder, array, *values), align=1)
        return builder.bitcast(eight, ir.IntType(WORD))

    return types.int64(array, types.intp), lower


@step
def word_at(array: NDArray, start: int) -> np.int64:
    """Eight bytes of an array as one word, with zeros past the array's end."""
    if start + 8 <= len(array):
        return _whole_word(array, start)
    word = np.int64(0)
    for k in range(len(array) - start):
        word |= np.int64(array[start + k]) << 8 * k
    return word
