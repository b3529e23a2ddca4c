"""A tile of a matrix product that stays in the processor's registers, for compiled code.

numba would keep the sums in memory, and a BLAS call costs more than a network's small layers do.
Most of a layer's inputs are zero, after a ReLU or as flags, so a wide tile leaves those out.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

# Weights are stored in panels of this many outputs, with a row for each input.
PANEL = 64
# A wide tile looks for zeros in this many inputs at once: a bit of a whole number for each.
INPUTS_AT_ONCE = 64
# The floors of a layer's outputs.
RELU, LINEAR = 0.0, float("-inf")
# One narrow sum would leave the processor waiting for it, so narrow tiles take rows together.
_NARROW_ROWS, _NARROW_COLUMNS = 7, 8

_WHOLE, _SINGLE = ir.IntType(64), ir.FloatType()


class _Tile:
    """Writes the instructions of a tile."""

    def __init__(self, builder: Any, arrays: list[Any], floor: Any, columns: int) -> None:
        self._builder, self._floor = builder, floor
        self._outputs, self._inputs, self._panel, self._start = arrays
        self._vector = ir.VectorType(_SINGLE, columns)
        self._depth = builder.extract_value(self._panel.shape, 0)

    def multiply_sparse(self, rows: Any) -> None:
        builder, at_once = self._builder, _WHOLE(INPUTS_AT_ONCE)
        with cgutils.for_range(builder, rows) as row:
            total = self._new_sum()
            with (
                cgutils.for_range_slice(builder, _WHOLE(0), self._depth, at_once) as (at, _),
                _each_bit(builder, self._nonzero_inputs(row.index, at)) as bit,
            ):
                self._add_product(total, row.index, builder.add(at, bit))
            self._store(total, row.index)

    def multiply_dense(self, rows: Any) -> None:
        builder, at_once = self._builder, _NARROW_ROWS
        with cgutils.for_range_slice(builder, _WHOLE(0), rows, _WHOLE(at_once)) as (first, _):
            sums = [(self._new_sum(), builder.add(first, _WHOLE(row))) for row in range(at_once)]
            with cgutils.for_range(builder, self._depth) as place:
                for total, row in sums:
                    self._add_product(total, row, place.index)
            for total, row in sums:
                self._store(total, row)

    def _nonzero_inputs(self, row: Any, first: Any) -> Any:
        """A bit for each of up to 64 inputs."""
        builder, line = self._builder, ir.VectorType(_SINGLE, INPUTS_AT_ONCE)
        values = builder.load(self._address(self._inputs, row, first, line), align=4)
        bits = builder.bitcast(builder.fcmp_unordered("!=", values, line(None)), _WHOLE)
        beyond = builder.sub(builder.add(first, _WHOLE(INPUTS_AT_ONCE)), self._depth)
        beyond = builder.select(builder.icmp_signed(">", beyond, _WHOLE(0)), beyond, _WHOLE(0))
        return builder.and_(bits, builder.lshr(_WHOLE(-1), beyond))

    def _new_sum(self) -> Any:
        start = self._address(self._start, _WHOLE(0), _WHOLE(0), self._vector)
        return cgutils.alloca_once_value(self._builder, self._builder.load(start, align=4))

    def _add_product(self, total: Any, row: Any, place: Any) -> None:
        builder, vector = self._builder, self._vector
        form, name = ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{vector.count}f32"
        multiply_add = cgutils.get_or_insert_function(builder.module, form, name)
        value = self._repeated(builder.load(self._address(self._inputs, row, place, _SINGLE)))
        weights = builder.load(self._address(self._panel, place, _WHOLE(0), vector), align=4)
        builder.store(builder.call(multiply_add, [value, weights, builder.load(total)]), total)

    def _store(self, total: Any, row: Any) -> None:
        builder = self._builder
        found, least = builder.load(total), self._repeated(self._floor)
        kept = builder.select(builder.fcmp_ordered("<", found, least), least, found)
        builder.store(kept, self._address(self._outputs, row, _WHOLE(0), self._vector), align=4)

    def _address(self, array: Any, row: Any, column: Any, kind: Any) -> Any:
        builder = self._builder
        offset = builder.mul(row, builder.extract_value(array.strides, 0))
        line = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
        place = builder.gep(builder.bitcast(line, _SINGLE.as_pointer()), [column])
        return builder.bitcast(place, kind.as_pointer())

    def _repeated(self, value: Any) -> Any:
        one = self._builder.insert_element(self._vector(ir.Undefined), value, cgutils.int32_t(0))
        everywhere = ir.VectorType(cgutils.int32_t, self._vector.count)(None)
        return self._builder.shuffle_vector(one, one, everywhere)


@contextmanager
def _each_bit(builder: Any, bits: Any) -> Iterator[Any]:
    """A loop over the places of the bits that are set, lowest first.

    LLVM would unroll a counted loop, and add branches that the processor cannot foresee.
    """
    left = cgutils.alloca_once_value(builder, bits)
    test, body, end = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    now = builder.load(left)
    builder.cbranch(builder.icmp_unsigned("!=", now, _WHOLE(0)), body, end)
    builder.position_at_end(body)
    yield builder.cttz(now, cgutils.true_bit)
    builder.store(builder.and_(now, builder.sub(now, _WHOLE(1))), left)
    builder.branch(test)
    builder.position_at_end(end)


def _tile_operation(
    columns: int, write: Callable[[_Tile, Any], None]
) -> Callable[[Any, Any, Any, Any, float, int], None]:
    def multiply(
        typing_context: Any,
        outputs: Any,
        inputs: Any,
        panel: Any,
        start: Any,
        floor: Any,
        rows: Any,
    ) -> Any:
        kinds = outputs, inputs, panel, start

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            arrays = [
                context.make_array(kind)(context, builder, value)
                for kind, value in zip(kinds, arguments, strict=False)
            ]
            write(_Tile(builder, arrays, arguments[4], columns), arguments[5])

        return types.void(*kinds, types.float32, types.int64), generate

    return cast(Callable[..., None], intrinsic(multiply))


# Both do `outputs[:rows] = maximum(floor, start + inputs[:rows] @ panel)` for their first columns,
# on float32 arrays whose rows are contiguous.
# For a whole panel. It reads each row of inputs on to a multiple of `INPUTS_AT_ONCE`.
multiply_wide = _tile_operation(PANEL, _Tile.multiply_sparse)
# For eight columns. It goes on to a multiple of seven rows.
multiply_narrow = _tile_operation(_NARROW_COLUMNS, _Tile.multiply_dense)
