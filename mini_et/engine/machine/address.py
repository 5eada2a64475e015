"""Handing a NamedTuple from step to step by its address.

numba spells out every field of every array at each call. That costs nothing once the steps are
merged, but an eighth of the time that it takes to compile them.
"""

from typing import Any

from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

from .lanes import intrinsic


class _Address(types.CPointer):
    """numba's name for the address of a NamedTuple."""


@extending.register_model(_Address)
class _AddressModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Address) -> None:
        super().__init__(manager, kind, manager[kind.dtype].get_value_type().as_pointer())


@extending.infer_getattr
class _Fields(AttributeTemplate):
    key = _Address

    def generic_resolve(self, kind: _Address, name: str) -> Any:  # type: ignore[override]
        return kind.dtype[kind.dtype.fields.index(name)]


@extending.lower_getattr_generic(_Address)
def _field(context: Any, builder: Any, kind: _Address, address: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, address, 0, kind.dtype.fields.index(name)))


@intrinsic
def by_address(typing: Any, fields: Any) -> Any:
    """The same fields, for the steps that this kernel calls. None stays None."""
    if fields == types.none:
        return fields(fields), lambda context, builder, signature, values: values[0]
    return _Address(fields)(
        fields
    ), lambda context, builder, signature, values: cgutils.alloca_once_value(builder, values[0])
