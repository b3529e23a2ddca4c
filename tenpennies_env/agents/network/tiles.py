"""A tile of a matrix product that stays in the processor's registers, for compiled code.

numba would keep the sums in memory, and a BLAS call costs more than a network's small layers do.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

# Weights are stored in panels of this many outputs, with a row for each input.
PANEL = 32


def _rows_at_once(columns: int, features: str) -> int:
    """How many rows' sums fit in the registers, beside a row of weights. Both divide 14."""
    return 7 if "+avx512f" in features or columns < PANEL else 2


def _multiply_tile(
    typing_context: Any,
    outputs: Any,
    inputs: Any,
    panel: Any,
    start: Any,
    floor: Any,
    rows: Any,
    columns: Any,
) -> Any:
    if not isinstance(columns, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kinds = (outputs, inputs, panel, start)
        to, given, weights, first = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(kinds, arguments, strict=False)
        )
        width = columns.literal_value
        vector = ir.VectorType(ir.FloatType(), width)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{width}f32"
        )

        def address(array: Any, row: Any, column: Any, kind: Any = vector) -> Any:
            row, column = (
                cgutils.intp_t(at) if isinstance(at, int) else at for at in (row, column)
            )
            offset = builder.mul(row, builder.extract_value(array.strides, 0))
            line = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
            place = builder.gep(builder.bitcast(line, ir.FloatType().as_pointer()), [column])
            return builder.bitcast(place, kind.as_pointer())

        def repeated(value: Any) -> Any:
            one = builder.insert_element(vector(ir.Undefined), value, cgutils.int32_t(0))
            return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, width)(None))

        def multiply(rows: list[Any]) -> None:
            begin = builder.load(address(first, 0, 0), align=4)
            sums = [cgutils.alloca_once_value(builder, begin) for _ in rows]
            with cgutils.for_range(builder, builder.extract_value(weights.shape, 0)) as loop:
                weight = builder.load(address(weights, loop.index, 0), align=4)
                for row, total in zip(rows, sums, strict=True):
                    value = repeated(builder.load(address(given, row, loop.index, ir.FloatType())))
                    builder.store(
                        builder.call(multiply_add, [value, weight, builder.load(total)]), total
                    )
            least = repeated(arguments[4])
            for row, total in zip(rows, sums, strict=True):
                found = builder.load(total)
                kept = builder.select(builder.fcmp_ordered("<", found, least), least, found)
                builder.store(kept, address(to, row, 0), align=4)

        count, whole = arguments[5], cgutils.intp_t
        at_once = _rows_at_once(width, context.codegen().magic_tuple()[2])
        with builder.if_else(builder.icmp_signed("==", count, whole(1))) as (alone, together):
            with alone:
                multiply([0])
            with together, cgutils.for_range_slice(builder, whole(0), count, whole(at_once)) as at:
                multiply([builder.add(at[0], whole(row)) for row in range(at_once)])

    return types.void(outputs, inputs, panel, start, types.float32, types.intp, columns), generate


# `outputs[:rows, :columns] = maximum(floor, start[:columns] + inputs[:rows] @ panel[:, :columns])`,
# for float32 arrays whose rows are contiguous, and constant `columns`. Unless there is one row, it
# may go on to the next multiple of 14.
multiply_tile: Callable[[Any, Any, Any, Any, float, int, int], None] = intrinsic(
    prefer_literal=True
)(_multiply_tile)
