"""How compiled code calls a unit: through its address, with the arguments and the result in one frame.

A compiled function that is passed or closed over would miss numba's cache, and one that is called by name is
compiled into its caller. An address is neither. The frame is a struct on the caller's stack.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from pybullet_hydro.core.compiler.intrinsics import INT, Context, contiguous_array

_BYTES = ir.IntType(8).as_pointer()
_CALLEE = ir.FunctionType(ir.VoidType(), [_BYTES]).as_pointer()


class Signature(NamedTuple):
    result: types.Type
    arguments: tuple[types.Type, ...]


def define_direct_call(function: Callable[..., Any], symbol: str, signature: Callable[[], Signature]) -> None:
    """Compile calls of `function` as calls through the pointer that has this symbol."""

    def lower(context: Context, builder: ir.IRBuilder, _: object, values: Sequence[ir.Value]) -> ir.Value:
        module = builder.module
        slot = module.globals.get(symbol) or ir.GlobalVariable(module, _CALLEE, symbol)
        return _call(context, builder, slot, signature(), values)

    _define(function, signature, lower)


def define_indirect_call(function: Callable[..., Any], signature: Callable[[], Signature]) -> None:
    """Likewise, through the pointer whose address is the first argument."""

    def lower(context: Context, builder: ir.IRBuilder, _: object, values: Sequence[ir.Value]) -> ir.Value:
        result, arguments = signature()
        slot = builder.inttoptr(values[0], _CALLEE.as_pointer())
        return _call(context, builder, slot, Signature(result, arguments[1:]), values[1:])

    _define(function, signature, lower)


def frame_accessors(signature: Signature) -> dict[str, object]:
    """Return the callee's side: `arguments_in(frame)` and `put_result(frame, value)`."""
    arguments = types.BaseTuple.from_types(signature.arguments)

    def read(context: Context, builder: ir.IRBuilder, _: object, values: Sequence[ir.Value]) -> ir.Value:
        return _load(context, builder, arguments, _fields(context, builder, signature, values[0], 1))

    def write(context: Context, builder: ir.IRBuilder, _: object, values: Sequence[ir.Value]) -> ir.Value:
        _store(
            context, builder, signature.result, values[1], _fields(context, builder, signature, values[0], 0)
        )
        return context.get_dummy_value()

    return {
        "arguments_in": intrinsic(lambda _, frame: (arguments(frame), read)),
        "put_result": intrinsic(lambda _, frame, value: (types.none(frame, signature.result), write)),
    }


def _define(
    function: Callable[..., Any], signature: Callable[[], Signature], lower: Callable[..., ir.Value]
) -> None:
    def typer(*given: types.Type) -> object:
        result, arguments = signature()
        return result(*arguments) if len(given) == len(arguments) else None

    typer.__wrapped__ = function  # type: ignore[attr-defined]  # From which numba takes the parameters.
    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(lower)


def _call(
    context: Context, builder: ir.IRBuilder, slot: ir.Value, signature: Signature, values: Sequence[ir.Value]
) -> ir.Value:
    with builder.goto_entry_block():
        frame = builder.alloca(_frame_type(context, signature))
    fields = _fields(context, builder, signature, frame, 1)
    for kind, value in zip(signature.arguments, values, strict=True):
        _store(context, builder, kind, value, fields)
    builder.call(builder.load(slot), [builder.bitcast(frame, _BYTES)])
    return _load(context, builder, signature.result, _fields(context, builder, signature, frame, 0))


def _frame_type(context: Context, signature: Signature) -> ir.Type:
    """The result's scalars, then the arguments'. Moved singly, those that nothing reads cost nothing."""
    halves = signature.result, types.Tuple(signature.arguments)
    return ir.LiteralStructType([ir.LiteralStructType(_scalar_types(context, each)) for each in halves])


def _fields(
    context: Context, builder: ir.IRBuilder, signature: Signature, frame: ir.Value, half: int
) -> Iterator[ir.Value]:
    kind = _frame_type(context, signature)
    frame = builder.bitcast(frame, kind.as_pointer())
    return (builder.gep(frame, [INT(0), INT(half), INT(k)]) for k in range(len(kind.elements[half])))


def _scalar_types(context: Context, kind: types.Type) -> list[ir.Type]:
    """Of numba's seven words for an array, only its address and its shape are passed."""
    if isinstance(kind, types.BaseTuple):
        return [scalar for each in kind for scalar in _scalar_types(context, each)]
    if isinstance(kind, types.Array):
        return [
            context.get_data_type(kind.dtype).as_pointer(),
            *[context.get_value_type(types.intp)] * kind.ndim,
        ]
    return [context.get_value_type(kind)]


def _store(
    context: Context, builder: ir.IRBuilder, kind: types.Type, value: ir.Value, fields: Iterator[ir.Value]
) -> None:
    if isinstance(kind, types.BaseTuple):
        for k, each in enumerate(kind):
            _store(context, builder, each, builder.extract_value(value, k), fields)
    elif isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        for scalar in (array.data, *(builder.extract_value(array.shape, k) for k in range(kind.ndim))):
            builder.store(scalar, next(fields))
    else:
        builder.store(value, next(fields))


def _load(context: Context, builder: ir.IRBuilder, kind: types.Type, fields: Iterator[ir.Value]) -> ir.Value:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_load(context, builder, each, fields) for each in kind])
    if isinstance(kind, types.Array):
        data, *shape = (builder.load(next(fields)) for _ in range(1 + kind.ndim))
        return contiguous_array(context, builder, kind, data, shape)
    return builder.load(next(fields))
