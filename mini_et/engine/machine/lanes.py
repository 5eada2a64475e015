"""Eight numbers that the processor handles as one: a short NumPy array that lives in a register.

The grower gives each candidate column a *lane*, so one pass over a node's rows serves eight
candidates. Lanes take ``+ - * /`` and comparisons, and mix with plain numbers. Comparisons give
masks, which take ``& | ~``. Each lane does ordinary float64 arithmetic in the order written, so a
processor with narrower vectors gives the same bits, only later.

This file teaches numba the type. Nothing in it is about trees.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8
Lanes = Any
Mask = Any
intrinsic: Any = extending.intrinsic  # its own annotations count the `typing` argument

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)
_SHORTS = ir.VectorType(ir.IntType(16), LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class _Vector(types.Type):
    """numba's name for an LLVM vector."""


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, {_lanes: _FLOATS, _keys: _INTEGERS, _mask: _FLAGS}[kind])


_lanes, _keys, _mask = _Vector("lanes"), _Vector("keys"), _Vector("mask")


def _pack(builder: Any, numbers: list[Any]) -> Any:
    vector = ir.VectorType(numbers[0].type, LANES)(None)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, cgutils.int32_t(lane))
    return vector


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Call ``emit(builder, *vectors)``, with each plain number copied into every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = types.uint64 if _keys in signature.args else types.float64
        vectors = [
            value
            if isinstance(kind, _Vector)
            else _pack(builder, [context.cast(builder, value, kind, number)] * LANES)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *vectors)

    return lower


def _operator(function: Any, operand: _Vector, result: _Vector, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda context: lambda a, b: result if operand in (a, b) else None)
    for pair in (operand, operand), (operand, types.Number), (types.Number, operand):
        lower_builtin(function, *pair)(_lowering(emit))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in getattr(operator, _name), getattr(operator, f"i{_name}"):
        _operator(_function, _lanes, _lanes, getattr(ir.IRBuilder, _emit))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _operator(getattr(operator, _name), _lanes, _mask, _comparison(_symbol))
for _name, _emit in {"add": "add", "mul": "mul", "xor": "xor", "rshift": "lshr"}.items():
    _operator(getattr(operator, _name), _keys, _keys, getattr(ir.IRBuilder, _emit))
for _name in "and_", "or_":
    for _kind in _mask, _keys:
        _operator(getattr(operator, _name), _kind, _kind, getattr(ir.IRBuilder, _name))
type_callable(operator.invert)(lambda context: lambda a: _mask if a == _mask else None)
lower_builtin(operator.invert, _mask)(_lowering(ir.IRBuilder.not_))


@intrinsic
def full(typing: Any, number: Any) -> Any:
    """One number in every lane."""
    return _lanes(number), _lowering(lambda builder, vector: vector)


@intrinsic
def integers(typing: Any, array: Any, start: Any) -> Any:
    """Eight elements of a uint32 array, as lanes of uint64 for hashing. They take ``+ * ^ >>``."""
    return _keys(array, types.intp), lambda context, builder, signature, values: builder.zext(
        builder.load(_eight(context, builder, array, *values), align=4), _INTEGERS
    )


@intrinsic
def unsigned(typing: Any, a: Any) -> Any:
    """An integer as uint64. Lanes of integers already are."""
    kind = _keys if a == _keys else types.uint64
    return kind(kind), lambda context, builder, signature, values: values[0]


@intrinsic
def to_float(typing: Any, a: Any) -> Any:
    """An integer below 2**63, or lanes of them, as floats."""
    kind, floats = (_lanes, _FLOATS) if a == _keys else (types.float64, ir.DoubleType())
    return kind(a), lambda context, builder, signature, values: builder.sitofp(values[0], floats)


@intrinsic
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """``a`` in the lanes of the mask and ``b`` in the others."""
    return _lanes(mask, a, b), _lowering(ir.IRBuilder.select)


@intrinsic
def greater(typing: Any, a: Any, b: Any) -> Any:
    """The greater of the two in each lane; ``b`` if ``a`` is NaN."""
    return _lanes(a, b), _lowering(_greater)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def largest(typing: Any, a: Any) -> Any:
    """The largest lane, copied into every lane."""

    def emit(builder: Any, a: Any) -> Any:
        for distance in 4, 2, 1:
            partners = ir.VectorType(cgutils.int32_t, LANES)([i ^ distance for i in range(LANES)])
            a = _greater(builder, a, builder.shuffle_vector(a, a, partners))
        return a

    return _lanes(a), _lowering(emit)


@intrinsic
def frexp(typing: Any, a: Any) -> Any:
    """Write positive lanes as ``m * 2**e`` with ``1 <= m < 2``, and return ``m, e``."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        raw = builder.bitcast(values[0], _INTEGERS)
        digits = builder.or_(builder.and_(raw, _INTEGERS(2**52 - 1)), _INTEGERS(1023 << 52))
        power = builder.sub(builder.lshr(raw, _INTEGERS(52)), _INTEGERS(1023))
        power = builder.trunc(power, ir.VectorType(cgutils.int32_t, LANES))
        parts = [builder.bitcast(digits, _FLOATS), builder.sitofp(power, _FLOATS)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_lanes, 2)(a), lower


@intrinsic
def to_bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, with bit ``i`` for lane ``i``."""
    return types.int64(mask), _lowering(
        lambda builder, mask: builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))
    )


@intrinsic
def to_mask(typing: Any, bits: Any) -> Any:
    """The reverse of `to_bits`."""
    return _mask(types.int64), lambda context, builder, signature, values: builder.bitcast(
        builder.trunc(values[0], ir.IntType(LANES)), _FLAGS
    )


@intrinsic
def pick(typing: Any, a: Any, lane: Any) -> Any:
    """The number in one lane."""
    return types.float64(
        a, types.int64
    ), lambda context, builder, signature, values: builder.extract_element(*values)


@intrinsic
def put(typing: Any, a: Any, lane: Any, number: Any) -> Any:
    """A copy of ``a`` with another number in one lane."""
    return _lanes(
        a, types.int64, types.float64
    ), lambda context, builder, signature, values: builder.insert_element(
        values[0], values[2], values[1]
    )


def _address(context: Any, builder: Any, kind: Any, array: Any, *index: Any) -> Any:
    """Where an element lies. Under NUMBA_BOUNDSCHECK this also checks the index."""
    array = context.make_array(kind)(context, builder, array)
    checked = context.enable_boundscheck
    return cgutils.get_item_pointer(context, builder, kind, array, index, boundscheck=checked)


def _eight(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    """Where ``array[start : start + 8]`` lies."""
    _address(context, builder, kind, array, builder.add(start, start.type(LANES - 1)))
    first = _address(context, builder, kind, array, start)
    return builder.bitcast(
        first, ir.VectorType(ir.IntType(kind.dtype.bitwidth), LANES).as_pointer()
    )


def _row(context: Any, builder: Any, kind: Any, table: Any, i: Any) -> Any:
    """Where ``table[i]`` lies."""
    _address(context, builder, kind, table, i, cgutils.intp_t(LANES - 1))
    first = context.make_array(kind)(context, builder, table).data
    row = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.gep(builder.bitcast(first, row.as_pointer()), [i])


def _widen(builder: Any, a: Any) -> Any:
    if a.type.element == ir.FloatType():
        return builder.fpext(a, _FLOATS)
    return builder.uitofp(a, _FLOATS) if a.type == _SHORTS else a


def _narrow(builder: Any, kind: Any, a: Any) -> Any:
    return builder.fptoui(a, _SHORTS) if kind.dtype == types.uint16 else a


@intrinsic
def load(typing: Any, table: Any, i: Any) -> Any:
    """Row ``i`` of a table with one column per lane: as floats, or as `integers` if uint64."""
    kind = _keys if table.dtype == types.uint64 else _lanes
    return kind(table, types.intp), lambda context, builder, signature, values: _widen(
        builder, builder.load(_row(context, builder, table, *values), align=2)
    )


@intrinsic
def store(typing: Any, table: Any, i: Any, a: Any) -> Any:
    """The reverse of `load`. Into uint16, it rounds down."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _row(context, builder, table, *values[:2])
        builder.store(_narrow(builder, table, values[2]), address, align=2)

    return types.void(table, types.intp, a), lower


@intrinsic
def at_most(typing: Any, table: Any, i: Any, limits: Any) -> Any:
    """``load(table, i) <= limits``, but compared in the table's own type."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = builder.load(_row(context, builder, table, *values[:2]), align=2)
        compare = builder.icmp_unsigned if row.type == _SHORTS else builder.fcmp_ordered
        return compare("<=", row, _narrow(builder, table, values[2]))

    return _mask(table, types.intp, limits), lower


@intrinsic
def gather(typing: Any, array: Any, i: Any, offsets: Any) -> Any:
    """``array[i + offsets]``, for a tuple of up to eight offsets. Other lanes hold zero."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = (builder.add(k, values[1]) for k in cgutils.unpack_tuple(builder, values[2]))
        cells = [builder.load(_address(context, builder, array, values[0], k)) for k in places]
        return _widen(builder, _pack(builder, cells))

    return _lanes(array, types.intp, types.UniTuple(types.intp, len(offsets))), lower


@intrinsic
def first_lane(typing: Any, bits: Any) -> Any:
    """The lowest lane in a mask's bits."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.cttz(
        values[0], cgutils.false_bit
    )


@intrinsic
def lane_bits(typing: Any, masks: Any, start: Any, lane: Any) -> Any:
    """One lane's bit from each of eight masks that are stored as bytes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        eight = builder.load(_eight(context, builder, masks, *values[:2]), align=1)
        word = builder.lshr(builder.bitcast(eight, ir.IntType(64)), values[2])
        lowest = builder.and_(word, word.type(0x0101010101010101))
        return builder.lshr(builder.mul(lowest, word.type(0x0102040810204080)), word.type(56))

    return types.int64(masks, types.intp, types.int64), lower


@intrinsic
def store_integers(typing: Any, array: Any, start: Any, a: Any) -> Any:
    """The reverse of `integers`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _eight(context, builder, array, *values[:2])
        builder.store(builder.trunc(values[2], _INDICES), address, align=4)

    return types.void(array, types.intp, a), lower


@intrinsic
def shuffle(typing: Any, a: Any, order: Any) -> Any:
    """Rearrange lanes of `integers`. The eight bytes of ``order`` say which to take for each."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items, lanes = builder.trunc(values[0], _INDICES), map(cgutils.int32_t, range(LANES))
        order = builder.bitcast(values[1], ir.VectorType(ir.IntType(8), LANES))
        order = builder.zext(order, _INDICES)
        chosen = [builder.extract_element(items, builder.extract_element(order, i)) for i in lanes]
        return builder.zext(_pack(builder, chosen), _INTEGERS)

    return _keys(a, types.uint64), lower
