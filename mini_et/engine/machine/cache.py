"""Bringing memory into the processor's cache before it is needed."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .lanes import _address, intrinsic

_LINE = 64  # bytes that reach the cache together


@intrinsic
def prefetch(typing: Any, array: Any, i: Any) -> Any:
    """Ask for ``array[i]``, and go on without waiting."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        given = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, again and again, as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), given)

    return types.void(array, types.intp), lower


@intrinsic
def bring_near(typing: Any, arrays: Any) -> Any:
    """Read a tuple of arrays in order, which is quick. A prefetch is too often ignored."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for kind, value in zip(arrays, cgutils.unpack_tuple(builder, values[0]), strict=True):
            array = context.make_array(kind)(context, builder, value)
            data, line = builder.bitcast(array.data, cgutils.voidptr_t), cgutils.intp_t(_LINE)
            size = builder.mul(array.nitems, array.itemsize)
            with cgutils.for_range_slice(builder, line.type(0), size, line) as (byte, _):
                builder.load_atomic(builder.gep(data, [byte]), "monotonic", 1)  # not optimised out

    return types.void(arrays), lower
