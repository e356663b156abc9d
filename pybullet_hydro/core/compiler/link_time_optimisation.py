"""Has numba optimise a unit or an entry once, as a whole.

Left alone, numba optimises each inner function and turns it into machine code, with all that it calls. Our
calls run a dozen deep, so that does the work a dozen times. This leans on numba's internals; where they are
not as expected, its usual way is taken, which only compiles more slowly.
"""

from typing import Any

from llvmlite import binding, ir
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary

_NEEDED = (
    "add_ir_module",
    "_optimize_functions",
    "_optimize_final_module",
    "_get_module_for_linking",
    "finalize",
)


class _NoMachineCode:
    def __init__(self, real: object) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def set_env(self, name: str, environment: object) -> None:
        """An inner function has no address to keep one at, and uses no Python objects."""


class _Inner(JITCodeLibrary):
    """Holds one function as it was lowered."""

    @property
    def codegen(self) -> Any:
        return _NoMachineCode(self._codegen)

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Inlined(_Inner):
    """numba's own `forceinline` would do, but it recompiles a function for each set of callers' options."""

    def add_ir_module(self, module: ir.Module) -> None:
        # Before it is parsed: after that, the llvmlite of numba 0.60 would give the attribute to the result.
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.add("alwaysinline")
        super().add_ir_module(module)


class _Whole(JITCodeLibrary):
    def finalize(self) -> None:
        found: dict[Any, None] = {}
        waiting = self._linking_libraries[::-1]
        while waiting:
            if (library := waiting.pop()) not in found:
                found[library] = None
                waiting += library._linking_libraries[::-1] if isinstance(library, _Inner) else []
        self._linking_libraries: list[Any] = list(found)
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            # Private functions can lose the arguments that they do not use, which is most of a world's.
            # Nor can they clash with those of a unit that another process compiled.
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = binding.Linkage.internal
        super()._optimize_final_module()


def _pipeline(library: type) -> dict[str, Any]:
    class Pipeline(compiler.Compiler):
        def define_pipelines(self) -> Any:
            if self.state.library is None:
                self.state.library = library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
                self.state.library.enable_object_caching()
            return super().define_pipelines()

    return {"pipeline_class": Pipeline} if all(hasattr(JITCodeLibrary, name) for name in _NEEDED) else {}


INNER_OPTIONS, WHOLE_OPTIONS = _pipeline(_Inner), _pipeline(_Whole)
INLINE_OPTIONS = _pipeline(_Inlined) or {"forceinline": True}
