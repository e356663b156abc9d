"""The decorators of functions that are compiled and cached by themselves.

| Decorator | Called from | Compiled |
|---|---|---|
| `unit` | Compiled code, through its address | When a world that can reach it is packed |
| `entry` | Python | At its first call |

Both are compiled for the types in their annotations. A caller of a unit depends only on those types, so an
edit to a unit's body compiles that unit alone, as long as nothing else is imported from its module.
"""

import ctypes
import functools
import inspect
import os
import traceback
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, cast, overload

import numba
from llvmlite import binding

from pybullet_hydro.core.compiler.build import load, needed_by
from pybullet_hydro.core.compiler.calls import (
    Signature,
    define_direct_call,
    define_indirect_call,
    frame_accessors,
)
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import ARITHMETIC, Function, kernel
from pybullet_hydro.core.compiler.link_time_optimisation import WHOLE_OPTIONS
from pybullet_hydro.core.compiler.records import Record
from pybullet_hydro.core.compiler.sources import PACKAGE
from pybullet_hydro.core.compiler.targets import TARGETS, Target, signature_of

_CALLEE = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_BODY = compile("def body(frame): put_result(frame, function(*arguments_in(frame)))", "", "exec").co_consts[0]
_by_slot: dict[int, "Unit"] = {}


class Unit(Target):
    """Its `slot` is the address of the pointer through which it is called."""

    def __init__(self, function: Callable[..., Any], when: Feature) -> None:
        super().__init__(function, when)
        self._stand_in = _CALLEE(self._load_and_call)
        self._pointer = ctypes.cast(self._stand_in, ctypes.c_void_p)
        self.slot, self._symbol = ctypes.addressof(self._pointer), f"{self.module}.{self.name}.slot"
        _by_slot[self.slot] = self
        binding.add_symbol(self._symbol, self.slot)
        define_direct_call(function, self._symbol, lambda: self.signature)

    @functools.cached_property
    def interface(self) -> str:
        return f"{self._symbol} {self.signature}"

    @functools.cached_property
    def _body(self) -> Callable[..., Any]:
        """The function that numba compiles: it unpacks the frame, and calls a twin of ours by name."""
        own, copy = self.function, self.source_copy
        twin = kernel(FunctionType(own.__code__, own.__globals__))
        names = {"__name__": self.module, "function": twin, **frame_accessors(self.signature)}
        body = FunctionType(_BODY.replace(co_filename=str(copy or own.__code__.co_filename)), names)
        body.__qualname__ = self.name
        return body

    def _load_or_compile(self) -> None:
        options = {"cache": self.source_copy is not None, "_nrt": False, **ARITHMETIC, **WHOLE_OPTIONS}
        self._compiled = numba.cfunc(numba.void(numba.types.voidptr), **options)(self._body)
        self._pointer.value = self._compiled.address

    def _load_and_call(self, frame: int) -> None:
        """Serve a call that nothing foresaw. Compiled code can neither catch an error nor do without us."""
        try:
            load([self])
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        self._compiled.ctypes(frame)


class Entry(Target):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, Feature.NONE)
        if (copy := self.source_copy) is not None:
            function.__code__ = function.__code__.replace(co_filename=str(copy))
        self.dispatcher = numba.njit(cache=copy is not None, **ARITHMETIC, **WHOLE_OPTIONS)(function)
        self._compile = self.dispatcher.compile
        if self.module.startswith(
            f"{PACKAGE}."
        ):  # Others, as in tests, are compiled for what they are given.
            self.dispatcher.compile = self._first_call

    def _load_or_compile(self) -> None:
        self._compiled = self._compile(self.signature.arguments)

    def _first_call(self, given: tuple[numba.types.Type, ...]) -> Callable[..., Any]:
        """Two processes that store different signatures at once can spoil numba's cache, so there is one."""
        writable = (
            each.copy(readonly=False) if isinstance(each, numba.types.Array) else each for each in given
        )
        if tuple(writable) != self.signature.arguments:
            raise TypeError(f"{self.name} takes {self.signature.arguments}, not {given}.")
        load(needed_by(frozenset([self]), Feature.NONE))
        return self._compiled


@overload
def unit(function: Function, /) -> Function: ...


@overload
def unit(*, when: Feature) -> Callable[[Function], Function]: ...


def unit(function: Function | None = None, /, *, when: Feature = Feature.NONE) -> object:
    """Like `kernel`, but compiled by itself. With `when`, only worlds with one of those features call it."""
    if function is None:
        return functools.partial(_register_unit, when=when)
    return _register_unit(function, when)


def _register_unit(function: Function, when: Feature) -> Function:
    TARGETS[function] = Unit(function, when)
    return function


def entry(function: Function) -> Function:
    """Compile `function` for calls from Python. It may allocate."""
    if numba.config.DISABLE_JIT:
        return function
    made = Entry(function)
    TARGETS[made.dispatcher] = made
    return cast(Function, made.dispatcher)


def virtual(prototype: Function) -> Function:
    """Declare a call of the unit whose slot is the first argument. The second is a row of a shared table.

    The unit takes the same arguments less the slot, and may read that row as a subclass. See `slot_of`.
    """

    @functools.wraps(prototype)
    def call(slot: int, row: Record, *others: object) -> object:
        function = _by_slot[slot].function
        return function(row.view(_row_type(function).dtype), *others)

    define_indirect_call(call, functools.cache(lambda: signature_of(prototype)))
    return cast(Function, call)


def slot_of(function: Callable[..., Any] | None, prototype: Callable[..., Any], row: type[Record]) -> int:
    """Return what a `virtual` call needs to reach this unit with such a row; 0 for none."""
    if function is None:
        return 0
    if not issubclass(row, _row_type(function)):
        raise TypeError(
            f"{function.__name__} takes a {_row_type(function).__name__}, but `_row` is {row.__name__}."
        )
    return _checked_slot(function, prototype)


@functools.cache
def _checked_slot(function: Callable[..., Any], prototype: Callable[..., Any]) -> int:
    if not isinstance(found := TARGETS.get(function), Unit):
        raise TypeError(f"{function.__name__} must be decorated with @unit.")
    result, arguments = signature_of(inspect.unwrap(prototype))
    own = Signature(found.signature.result, found.signature.arguments[1:])
    if own != (result, arguments[2:]):
        raise TypeError(
            f"{function.__name__} must have the parameters and the result of {prototype.__module__}."
            f"{prototype.__name__}, less the slot."
        )
    return found.slot


def prepare(function: Callable[..., Any], features: Feature, slots: Iterable[int] = ()) -> None:
    """Load or compile an entry, the units in these slots, and all that they can call with these features."""
    if not numba.config.DISABLE_JIT:
        load(needed_by(frozenset([TARGETS[function], *(_by_slot[slot] for slot in slots if slot)]), features))


@functools.cache
def _row_type(function: Callable[..., Any]) -> type[Record]:
    return next(iter(inspect.get_annotations(function).values()))
