"""The decorators of inner functions, which are compiled into each unit or entry that calls them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import register_jitable

from pybullet_hydro.core.compiler.link_time_optimisation import INLINE_OPTIONS, INNER_OPTIONS

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-add is the only liberty taken, so NaN and infinity keep their meaning.
ARITHMETIC: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
# Without the runtime a kernel cannot allocate, and passing an array costs no atomic reference count.
_INNER: dict[str, Any] = {**ARITHMETIC, "_nrt": False, "no_cfunc_wrapper": True}

KERNELS: set[Callable[..., Any]] = set()


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. It must not allocate. Called from Python, it runs as Python."""
    KERNELS.add(function)
    return cast(Function, register_jitable(**_INNER, **INNER_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Like `kernel`, for a small function that is always inlined."""
    KERNELS.add(function)
    return cast(Function, register_jitable(**_INNER, **INLINE_OPTIONS)(function))
