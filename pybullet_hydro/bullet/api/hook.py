"""Wraps a few of PyBullet's functions, so that a client's listener hears of each call."""

import contextlib
import functools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import pybullet as p

from pybullet_hydro.bullet.api.listener import TOLD, Listener

Painter = Callable[[tuple[Any, ...], dict[str, Any]], tuple[Any, ...]]
_Swap = tuple[str, Callable[..., Any], Callable[..., Any]]  # A function's name, its old and its new value.


class _Wrapper(functools.partial):
    """`BulletClient` passes its id only to what `inspect.isbuiltin` accepts, so this claims to be one."""

    __class__ = types.BuiltinFunctionType  # type: ignore[assignment]


_listeners: dict[int, Listener] = {}
_awaited: dict[int, Callable[[], None]] = {}  # Called once, after the client's next step.
_watchers: dict[int, tuple[Callable[[], None], ...]] = {}  # Called after each of the client's steps.
_painters: dict[int, Painter] = {}
_guards: list[Callable[..., Any]] = []  # The guard that `guarded` has set, if any.
_originals: dict[str, Callable[..., Any]] = {}  # PyBullet's own function for each wrapped name.


def original(name: str) -> Callable[..., Any]:
    """Return PyBullet's function, for calls that no listener should hear of."""
    return _originals.get(name) or getattr(p, name)


def listen(client: int, listener: Listener) -> None:
    _listeners[client] = listener
    _wrap_what_is_needed()


def stop_listening(client: int) -> None:
    """Remove a client's listener, step callbacks and image painter."""
    for waiting in (_listeners, _awaited, _watchers, _painters):
        waiting.pop(client, None)
    _unwrap_the_rest()


def await_step(client: int, callback: Callable[[], None]) -> None:
    """Call `callback` after the client's next step only, then unwrap `stepSimulation` if it is unused."""
    _awaited[client] = callback
    _install("stepSimulation")


def watch(client: int, callback: Callable[[], None]) -> None:
    """Have `callback` called after each of the client's steps, with or without a listener."""
    _watchers[client] = (*_watchers.get(client, ()), callback)
    _wrap_what_is_needed()


def stop_watching(client: int, callback: Callable[[], None]) -> None:
    if others := tuple(each for each in _watchers.pop(client, ()) if each != callback):
        _watchers[client] = others
    _unwrap_the_rest()


def paint_images(client: int, painter: Painter) -> None:
    """Have what `getCameraImage` returns passed through `painter`, with the call's arguments by name."""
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
    _rebind([_uninstall(name) for name in list(_originals)])
    _guards[:] = guards
    _wrap_what_is_needed()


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


def _install(name: str) -> _Swap:
    if name not in _originals:
        function = getattr(p, name)
        # Other code that patched over our wrapper may have restored it after we uninstalled; unwrap it.
        _originals[name] = function.args[0] if type(function) is _Wrapper else function
        setattr(p, name, _wrapper(name, _originals[name], *_guards))
    return name, _originals[name], _wrapper(name, _originals[name], *_guards)


def _uninstall(name: str) -> _Swap:
    function = _originals[name]
    wrapper = _wrapper(name, function, *_guards)
    if getattr(p, name) is wrapper:
        setattr(p, name, function)
    del _originals[name]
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
    listener = _listeners.get(client)
    take = None if listener is None else listener.before_step()
    result = (
        function(*args, **options) if take is None else take(functools.partial(function, *args, **options))
    )
    if listener is not None:
        listener.after_step()
    elif (callback := _awaited.get(client)) is not None:
        del _awaited[client]
        if "stepSimulation" in _originals.keys() - _needed():
            _uninstall("stepSimulation")
        callback()
    if _watchers and _originals.get("stepSimulation") is function:
        for watcher in _watchers.get(client, ()):
            watcher()
    return result


def _shoot(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    image = function(*args, **options)
    options.update(zip(_CAMERA_PARAMETERS, args, strict=False))
    painter = _painters.get(options.get("physicsClientId", 0))
    return painter(image, options) if painter and _originals.get("getCameraImage") is function else image


def _connect(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Detect a missed disconnection: `connect` returns an id for which callbacks are still registered.

    That happens when the user calls a reference to `disconnect` that was stored before it was wrapped.
    """
    client = function(*args, **options)
    if (listener := _listeners.get(client)) is not None:
        listener.disconnected()
    if client in _watchers or client in _painters:
        stop_listening(client)
    return client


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
_HANDLERS = {"stepSimulation": _step, "connect": _connect, "getCameraImage": _shoot}
_HANDLERS |= dict(map(_handler, TOLD, TOLD.values()))
