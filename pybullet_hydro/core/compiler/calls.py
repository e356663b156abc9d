"""How compiled code calls a unit: through its address, with the arguments and the result in one frame.

A compiled function that is passed or closed over would miss numba's cache, and one that is called by name is
compiled into its caller. An address is neither. The frame is a struct on the caller's stack.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from pybullet_hydro.core.compiler.intrinsics import INT, Context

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

    def fields(context: Context, builder: ir.IRBuilder, frame: ir.Value) -> list[ir.Value]:
        return _fields(builder, builder.bitcast(frame, _frame_type(context, signature).as_pointer()))

    def read(context: Context, builder: ir.IRBuilder, typed: Any, values: Sequence[ir.Value]) -> ir.Value:
        arguments = [_load(builder, each) for each in fields(context, builder, values[0])[1:]]
        return context.make_tuple(builder, typed.return_type, arguments)

    def write(context: Context, builder: ir.IRBuilder, _: object, values: Sequence[ir.Value]) -> ir.Value:
        _store(builder, values[1], fields(context, builder, values[0])[0])
        return context.get_dummy_value()

    arguments = types.BaseTuple.from_types(signature.arguments)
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
    result, *places = _fields(builder, frame)
    for value, place in zip(values, places, strict=True):
        _store(builder, value, place)
    builder.call(builder.load(slot), [builder.bitcast(frame, _BYTES)])
    return _load(builder, result)


def _frame_type(context: Context, signature: Signature) -> ir.Type:
    return ir.LiteralStructType(
        [context.get_value_type(each) for each in (signature.result, *signature.arguments)]
    )


def _fields(builder: ir.IRBuilder, pointer: ir.Value) -> list[ir.Value]:
    return [builder.gep(pointer, [INT(0), INT(k)]) for k in range(len(pointer.type.pointee))]


def _scalars(kind: ir.Type, path: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
    """Yield the place of each scalar in a value. Moved one by one, those that nothing reads cost nothing."""
    if isinstance(kind, ir.Aggregate):
        for k, element in enumerate(kind.elements):
            yield from _scalars(element, (*path, k))
    else:
        yield path


def _store(builder: ir.IRBuilder, value: ir.Value, pointer: ir.Value) -> None:
    for path in _scalars(value.type):
        scalar = builder.extract_value(value, path) if path else value
        builder.store(scalar, builder.gep(pointer, [INT(k) for k in (0, *path)]))


def _load(builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
    value = pointer.type.pointee(ir.Undefined)
    for path in _scalars(value.type):
        scalar = builder.load(builder.gep(pointer, [INT(k) for k in (0, *path)]))
        value = builder.insert_value(value, scalar, path) if path else scalar
    return value
