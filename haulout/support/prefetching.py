"""A hint that lets compiled code ask for memory before it needs it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64  # bytes
WORD = 8
READ_DATA_INTO_ALL_CACHES = 0, 3, 1  # as LLVM spells it


@intrinsic
def prefetch(typing: object, array: types.Array, row: types.Integer) -> object:
    """Start to fetch the first item of an array's row, all of it if it is a record. No such row need exist."""

    def build(context: Any, builder: Any, signature: object, arguments: tuple[object, object]) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        row_bytes = builder.extract_value(view.strides, 0)
        start = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [builder.mul(arguments[1], row_bytes)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        size = context.get_abi_sizeof(context.get_data_type(array.dtype))
        last_word = max(size - WORD, 0)  # A record may end on a further line.
        for offset in sorted({*range(0, size, CACHE_LINE), last_word}):
            address = builder.gep(start, [cgutils.int32_t(offset)])
            builder.call(hint, [address, *map(cgutils.int32_t, READ_DATA_INTO_ALL_CACHES)])

    return types.void(array, types.intp), build
