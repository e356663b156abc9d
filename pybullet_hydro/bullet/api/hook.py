"""Wraps a few of PyBullet's functions, so that a client's listener hears of each call."""

import contextlib
import functools
import os
import sys
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

import pybullet as p

from pybullet_hydro.bullet.api import origins
from pybullet_hydro.bullet.api.listener import TOLD, Listener

Painter = Callable[[tuple[Any, ...], dict[str, Any]], tuple[Any, ...]]
_Swap = tuple[str, Callable[..., Any], Callable[..., Any]]  # A function's name, its old and its new value.


class _Wrapper(functools.partial):
    """`BulletClient` passes its id only to what `inspect.isbuiltin` accepts, so this claims to be one."""

    __class__ = types.BuiltinFunctionType  # type: ignore[assignment]


# Held to change what is wrapped or who is told, and while a client's id changes hands. A hooked step takes no
# lock, since each client belongs to one thread at a time.
lock = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child must not inherit it from a thread that it lacks.
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)

_listeners: dict[int, Listener] = {}
_awaited: dict[int, Callable[[], None]] = {}  # Called once, after the client's next step.
_watchers: dict[int, tuple[Callable[[], None], ...]] = {}  # Called after each of the client's steps.
_painters: dict[int, Painter] = {}
_guards: list[Callable[..., Any]] = []  # The guard that `guarded` has set, if any.
_originals: dict[str, Callable[..., Any]] = {}  # PyBullet's own function for each wrapped name.


def original(name: str) -> Callable[..., Any]:
    """Return PyBullet's function, for calls that no listener should hear of."""
    return _originals.get(name) or _unwrapped(getattr(p, name))


def is_wrapper(function: Callable[..., Any]) -> bool:
    return type(function) is _Wrapper


def _unwrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    return function.args[0] if type(function) is _Wrapper else function


def listen(client: int, listener: Listener) -> None:
    with lock:
        _listeners[client] = listener
        _wrap_what_is_needed()


def stop_listening(client: int) -> None:
    """Remove a client's listener, step callbacks and image painter."""
    with lock:
        for waiting in (_listeners, _awaited, _watchers, _painters):
            waiting.pop(client, None)
        _unwrap_the_rest()


def await_step(client: int, callback: Callable[[], None]) -> None:
    """Call `callback` after the client's next step only, then unwrap `stepSimulation` if it is unused."""
    with lock:
        _awaited[client] = callback
        if "stepSimulation" not in _originals:
            _install("stepSimulation")


def watch(client: int, callback: Callable[[], None]) -> None:
    """Have `callback` called after each of the client's steps, with or without a listener."""
    with lock:
        _watchers[client] = (*_watchers.get(client, ()), callback)
        _wrap_what_is_needed()


def stop_watching(client: int, callback: Callable[[], None]) -> None:
    with lock:
        if others := tuple(each for each in _watchers.pop(client, ()) if each != callback):
            _watchers[client] = others
        _unwrap_the_rest()


def paint_images(client: int, painter: Painter) -> None:
    """Have what `getCameraImage` returns passed through `painter`, with the call's arguments by name."""
    with lock:
        _painters[client] = painter
        _wrap_what_is_needed()


@contextlib.contextmanager
def guarded(guard: Callable[..., Any]) -> Iterator[None]:
    """Send each call that can be wrapped, for any client, through `guard(name, proceed, args, options)`."""
    try:
        _set_guards([guard])
        yield
    finally:
        _set_guards([])


def _set_guards(guards: list[Callable[..., Any]]) -> None:
    with lock:
        _rebind([_uninstall(name) for name in list(_originals)])
        _guards[:] = guards
        _wrap_what_is_needed()
        _unwrap_the_rest()


def _needed() -> set[str]:
    names = set(_HANDLERS) if _guards else set(_HANDLERS) - {"getCameraImage"} if _listeners else set()
    if _awaited:
        names.add("stepSimulation")
    if _watchers:
        names |= {"stepSimulation", "connect"}
    if _painters:
        names |= {"getCameraImage", "connect"}
    return names


def _wrap_what_is_needed() -> None:
    _rebind([_install(name) for name in _needed()])


def _unwrap_the_rest() -> None:
    _rebind([_uninstall(name) for name in _originals.keys() - _needed()])
    if not origins.HANDLERS.keys() <= _originals.keys():
        origins.forget()


def _install(name: str) -> _Swap:
    if name not in _originals:
        # Other code that patched over our wrapper may have restored it after we uninstalled; unwrap it.
        function = _unwrapped(getattr(p, name))
        wrapper = _wrapper(name, function, *_guards)
        _originals[name] = function  # No call lies between this and the next line, so no Ctrl-C can.
        setattr(p, name, wrapper)
    return name, _originals[name], _wrapper(name, _originals[name], *_guards)


def _uninstall(name: str) -> _Swap:
    function = _originals[name]
    wrapper = _wrapper(name, function, *_guards)
    is_on_top = getattr(p, name) is wrapper
    del _originals[name]
    if is_on_top:
        setattr(p, name, function)
    return name, wrapper, function


@functools.lru_cache(maxsize=64)
def _wrapper(name: str, function: Callable[..., Any], guard: Callable[..., Any] | None = None) -> _Wrapper:
    """The same function gets the same wrapper, so a reference kept from an earlier `attach` still works."""
    handler = _HANDLERS[name]

    def handle_guarded(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        assert guard is not None
        return guard(name, functools.partial(handler, function), args, options)

    wrapper = _Wrapper(handle_guarded if guard else handler, function)
    vars(wrapper).update(__name__=name, __doc__=function.__doc__)
    return wrapper


def _rebind(swaps: list[_Swap]) -> None:
    """Replace functions that were bound by `from pybullet import ...`.

    In every loaded module they are found by name; in the modules on the call stack, under any alias too.
    """
    if not swaps:
        return
    callers, frame = {}, sys._getframe()
    while frame.f_back is not None:
        frame = frame.f_back
        callers[id(frame.f_globals)] = frame.f_globals
    replacements = {id(old): new for _, old, new in swaps}
    for names in callers.values():
        for name, value in list(names.items()):
            if id(value) in replacements:
                names[name] = replacements[id(value)]
    for module in list(sys.modules.values()):
        if type(module) is types.ModuleType and module is not p:
            names = vars(module)
            for name, old, new in swaps:
                if names.get(name) is old:
                    names[name] = new


def _step(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    client = args[0] if args else options.get("physicsClientId", 0)
    listener, is_taken = _listeners.get(client), False
    try:
        if listener is not None and (take_step := listener.before_step()) is not None:
            result = take_step(functools.partial(function, *args, **options))
        else:
            is_taken = True  # See `signals` for why this can be trusted.
            result = function(*args, **options) if options else function(*args)  # Which copies no dict.
            if listener is not None:
                listener.after_step()
            elif client in _awaited:
                _end_wait(client)
    except BaseException as error:
        # Forces that are left waiting would act on whatever the user does next, so the step is completed.
        if is_taken and is_refusal(function, error):
            raise
        if listener is None:
            if is_taken:
                _end_wait(client)
        elif is_taken:
            listener.after_step()
        elif listener.interrupted(error):
            function(*args, **options)
            listener.after_step()
        raise
    if _watchers and _originals.get("stepSimulation") is function:
        for watcher in _watchers.get(client, ()):
            watcher()
    return result


def is_refusal(function: Callable[..., Any], error: BaseException) -> bool:
    """Return whether a step that raised this was not taken. If not, a signal's handler raised it after."""
    is_pybullets = type(function) is types.BuiltinFunctionType
    return isinstance(error, (TypeError, OverflowError, p.error) if is_pybullets else Exception)


def _end_wait(client: int) -> None:
    if (callback := _awaited.get(client)) is not None:
        callback()
    with lock:
        _awaited.pop(client, None)
        if "stepSimulation" in _originals and not (_listeners or _awaited or _watchers or _guards):
            _uninstall("stepSimulation")


def _shoot(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    image = function(*args, **options)
    options.update(zip(_CAMERA_PARAMETERS, args, strict=False))
    painter = _painters.get(options.get("physicsClientId", 0))
    return painter(image, options) if painter and _originals.get("getCameraImage") is function else image


def _connect(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Detect a missed disconnection: `connect` returns an id for which callbacks are still registered.

    That happens when the user calls a reference to `disconnect` that was stored before it was wrapped.
    """
    with lock:
        client = function(*args, **options)
        if (listener := _listeners.get(client)) is not None:
            listener.disconnected()
        if client in _watchers or client in _painters:
            stop_listening(client)
    return client


def _disconnect(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """The listener goes first, since another thread may be given the id as soon as it is free."""
    client = args[0] if args else options.get("physicsClientId", 0)
    with lock:
        listener = _listeners.pop(client, None)
        try:
            return function(*args, **options)
        except Exception:
            if listener is not None and p.isConnected(client):
                _listeners[client], listener = listener, None
            raise
        finally:
            if listener is not None:
                listener.disconnected()


def _handler(signature: str, tell: Callable[..., None]) -> tuple[str, Callable[..., Any]]:
    """Return a function's name, and a handler that calls it and then tells the listener its arguments.

    `signature` is the name, then the parameters in order, so far as they can be given by position.
    """
    name, *parameters = signature.split()

    def handle(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        result = function(*args, **options)
        options.update(zip(parameters, args, strict=False))
        listener = _listeners.get(options.get("physicsClientId", 0))
        # An old wrapper may survive inside a third party's patch. Only the newest notifies the listener.
        if listener is not None and _originals.get(name) is function:
            tell(listener, options)
        return result

    return name, handle


_CAMERA_PARAMETERS = (
    *("width", "height", "viewMatrix", "projectionMatrix", "lightDirection", "lightColor", "lightDistance"),
    *("shadow", "lightAmbientCoeff", "lightDiffuseCoeff", "lightSpecularCoeff", "renderer", "flags"),
    *("projectiveTextureView", "projectiveTextureProj", "physicsClientId"),
)
_HANDLERS = {
    "stepSimulation": _step,
    "connect": _connect,
    "disconnect": _disconnect,
    "getCameraImage": _shoot,
}
_HANDLERS |= dict(map(_handler, TOLD, TOLD.values())) | origins.HANDLERS
