"""Operations that numba lacks, for compiled code, through its interface for extensions."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def _memory(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    """The address and byte count of a record or a contiguous array."""
    if isinstance(kind, types.Record):
        return value, context.get_constant(types.intp, kind.size)
    if kind.layout != "C":
        raise TypeError("only contiguous arrays can be moved as one block")
    array = context.make_array(kind)(context, builder, value)
    return array.data, builder.mul(array.nitems, array.itemsize)


def _start(context: Any, builder: Any, kind: Any, value: Any, item: Any) -> Any:
    """The address of a record or a contiguous array, as a pointer to another type of item."""
    return builder.bitcast(_memory(context, builder, kind, value)[0], item.as_pointer())


def _clear(typing_context: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.memset(builder, *_memory(context, builder, target, arguments[0]), 0)

    return types.void(target), generate


def _copy_to(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, room = _memory(context, builder, target, arguments[0])
        origin, size = _memory(context, builder, source, arguments[1])
        count = builder.select(builder.icmp_signed("<", room, size), room, size)
        cgutils.raw_memcpy(builder, to, origin, count, 1)

    return types.void(target, source), generate


def _mark_both(typing_context: Any, marks: Any, first: Any, second: Any, size: Any) -> Any:
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(8), size.literal_value)
        to, *sources = (
            _start(context, builder, kind, value, vector)
            for kind, value in zip((marks, first, second), arguments, strict=False)
        )
        held = [builder.icmp_signed(">", builder.load(s, align=1), vector(None)) for s in sources]
        builder.store(builder.zext(builder.and_(*held), vector), to, align=1)

    return types.void(marks, first, second, size), generate


def _prefetch(typing_context: Any, target: Any, size: Any) -> Any:
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = _start(context, builder, target, arguments[0], ir.IntType(8))
        hints = [cgutils.int32_t(hint) for hint in (0, 2, 1)]  # to read, into L2, as data
        form = ir.FunctionType(ir.VoidType(), [start.type, *(hint.type for hint in hints)])
        fetch = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
        for offset in range(0, size.literal_value, 64):
            builder.call(fetch, [builder.gep(start, [cgutils.int32_t(offset)]), *hints])

    return types.void(target, size), generate


def _bits_of(typing_context: Any, marks: Any, blank: Any, size: Any) -> Any:
    if not all(isinstance(constant, types.IntegerLiteral) for constant in (blank, size)):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = size.literal_value
        vector = ir.VectorType(ir.IntType(marks.dtype.bitwidth), count)
        values = builder.load(_start(context, builder, marks, arguments[0], vector), align=1)
        marked = builder.icmp_signed("!=", values, vector([blank.literal_value] * count))
        return builder.zext(builder.bitcast(marked, ir.IntType(count)), ir.IntType(64))

    return types.int64(marks, blank, size), generate


def _any_above(typing_context: Any, values: Any, limits: Any, size: Any) -> Any:
    if not isinstance(size, types.IntegerLiteral):
        return None
    count, line = size.literal_value, ir.VectorType(ir.IntType(8), 64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def line_of(kind: Any, value: Any, offset: int) -> Any:
            start = _start(context, builder, kind, value, ir.IntType(8))
            place = builder.gep(start, [cgutils.int32_t(offset)])
            return builder.load(builder.bitcast(place, line.as_pointer()), align=1)

        above = ir.VectorType(ir.IntType(1), 64)(None)
        # The last line overlaps the one before, so that nothing beyond the end is read.
        for offset in (*range(0, count - 64, 64), count - 64):
            pair = line_of(values, arguments[0], offset), line_of(limits, arguments[1], offset)
            above = builder.or_(above, builder.icmp_unsigned(">", *pair))
        return cgutils.is_true(builder, builder.bitcast(above, ir.IntType(64)))

    return types.boolean(values, limits, size), generate


def _bit_count(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return bits(bits), generate


def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return bits(bits), generate


# Slice assignment is slow to compile and to run; these become a few vector moves.
clear: Callable[[Any], None] = intrinsic(_clear)
copy_to: Callable[[Any, Any], None] = intrinsic(_copy_to)
# `marks[i] = first[i] > 0 and second[i] > 0` for a constant number of bytes. LLVM would unroll the
# loop and not vectorise it.
mark_both: Callable[[Any, Any, Any, int], None] = intrinsic(prefer_literal=True)(_mark_both)
# Start loading a block's first bytes, a constant number of them, into the processor's cache.
prefetch: Callable[[Any, int], None] = intrinsic(prefer_literal=True)(_prefetch)
# The place of the lowest bit that is set.
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
# Bit `i` is set where `marks[i]` is not `blank`, for a constant number of integers, up to 64.
bits_of: Callable[[Any, int, int], int] = intrinsic(prefer_literal=True)(_bits_of)
bit_count: Callable[[int], int] = intrinsic(_bit_count)
# Whether any of a constant number of bytes, 64 or more, is above its limit when read as unsigned.
any_above: Callable[[Any, Any, int], bool] = intrinsic(prefer_literal=True)(_any_above)
