"""Teaches numba a vector type, and functions that are single LLVM instructions."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

INT = ir.IntType(32)
Context: TypeAlias = Any  # numba's, for typing or for lowering.
# The types that we have added, by the name or the class that stands for each in an annotation.
NAMED_TYPES: dict[object, types.Type] = {}


def vector_type(name: str, vector: ir.VectorType) -> Any:
    """Return the one instance of a new numba type that is held as this LLVM vector."""
    kind = type(name, (types.Type,), {"vector": vector, "__module__": __name__})
    globals()[name] = kind  # Where the cache's pickles look for it.
    register_model(kind)(lambda manager, each: models.PrimitiveModel(manager, each, vector))
    NAMED_TYPES[name] = kind(name)
    return NAMED_TYPES[name]


def define(
    function: Callable[..., Any],
    result: types.Type,
    patterns: list[tuple[Any, ...]],
    emit: Callable[..., Any],
) -> None:
    """Make `function` compile to `emit(builder, *values)` for arguments of the classes in a pattern.

    Arrays become pointers and indices 64-bit integers. Other numbers fill all lanes of the result's type, or
    of the vector that they are compared with.
    """

    def typer(*kinds: types.Type) -> Any:
        contiguous = all(getattr(kind, "layout", "C") == "C" for kind in kinds)
        return result if contiguous and any(all(map(isinstance, kinds, each)) for each in patterns) else None

    by_count = (
        lambda: typer(),
        lambda a: typer(a),
        lambda a, b: typer(a, b),
        lambda a, b, c: typer(a, b, c),
        lambda a, b, c, d: typer(a, b, c, d),
    )
    type_callable(function)(lambda context: by_count[len(patterns[0])])
    for pattern in patterns:

        def lower(
            context: Context,
            builder: ir.IRBuilder,
            signature: Any,
            values: Sequence[ir.Value],
            pattern: tuple[type, ...] = pattern,
        ) -> Any:
            operands = []
            for expected, kind, value in zip(pattern, signature.args, values, strict=True):
                if expected is types.Array:
                    value = context.make_array(kind)(context, builder, value).data
                elif expected is types.Integer:
                    value = context.cast(builder, value, kind, types.int64)
                elif expected is types.Number:
                    number = context.cast(builder, value, kind, types.float64)
                    value = broadcast(builder, number, _float_vector((result, *pattern)))
                operands.append(value)
            outcome = emit(builder, *operands)
            return context.get_dummy_value() if result is types.none else outcome

        lower_builtin(function, *pattern)(lower)


def define_arithmetic(kind: types.Type, instructions: dict[str, str]) -> list[tuple[Any, ...]]:
    """Define operators, by name, on two vectors or a vector and a number. Return those patterns."""
    own = type(kind)
    pairs: list[tuple[Any, ...]] = [(own, own), (own, types.Number), (types.Number, own)]
    for name, instruction in instructions.items():
        for function in (getattr(operator, name), getattr(operator, f"i{name}")):
            define(
                function, kind, pairs, lambda b, x, y, i=instruction: getattr(b, i)(x, y, flags=["contract"])
            )
    define(operator.neg, kind, [(own,)], lambda b, x: b.fneg(x))
    return pairs


def broadcast(builder: ir.IRBuilder, number: ir.Value, vector: ir.VectorType) -> ir.Value:
    if number.type != vector.element:
        number = builder.fptrunc(number, vector.element)
    return shuffle(builder, builder.insert_element(vector(ir.Undefined), number, INT(0)), [0] * vector.count)


def shuffle(builder: ir.IRBuilder, value: ir.Value, order: list[int]) -> ir.Value:
    return builder.shuffle_vector(value, value, ir.VectorType(INT, len(order))(order))


def row_address(builder: ir.IRBuilder, data: ir.Value, row: ir.Value, vector: ir.VectorType) -> ir.Value:
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


def _float_vector(kinds: tuple[Any, ...]) -> Any:
    vectors = [kind.vector for kind in kinds if hasattr(kind, "vector")]
    return next(vector for vector in vectors if not isinstance(vector.element, ir.IntType))


def contiguous_array(
    context: Context, builder: ir.IRBuilder, kind: types.Array, data: ir.Value, shape: Sequence[ir.Value]
) -> ir.Value:
    """Return numba's value for a C-ordered array at this address, which nothing owns."""
    array = context.make_array(kind)(context, builder)
    strides = [shape[0].type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(length, strides[0]))
    data = builder.bitcast(data, array.data.type)
    context.populate_array(
        array, data=data, shape=list(shape), strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()
