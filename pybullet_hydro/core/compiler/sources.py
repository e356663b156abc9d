"""A hash of all the source files that a module's code can depend on."""

import ast
import functools
import hashlib
import importlib.util
import re
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

PACKAGE = "pybullet_hydro"
ROOT = Path(__file__).parents[2]
_IMPORTED = time.time()
# Imports come before the first definition, as ruff checks. To parse whole files would slow every start.
_FIRST_DEFINITION = re.compile(rb"^(?:@|def \w+\(|class \w+[(:])", re.MULTILINE)

# Given a module and a name that is imported from it, returns a text that stands for all that the importer
# can depend on; or None, if it depends on the module's source.
Interface: TypeAlias = Callable[[str, str], str | None]


def source_digest(module: str, interface: Interface = lambda module, name: None) -> str:
    """Return a hash of a module of ours and of all that it imports from the package at its top level."""
    modules, interfaces = dependencies(module, interface)
    parts = [*(read_source(each) for each in modules), *(each.encode() for each in interfaces)]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:20]


@functools.cache
def method_digest(module: str) -> str:
    """Return `source_digest` for the key of a cached result, which is asked for with each new shape."""
    return source_digest(module)


def dependencies(module: str, interface: Interface) -> tuple[list[str], list[str]]:
    """Return the modules whose sources count, and the interfaces that stand for the others."""
    modules, interfaces, waiting = set(), set(), [module]
    while waiting:
        if (importer := waiting.pop()) in modules:
            continue
        modules.add(importer)
        for source, name in _imports(importer):
            if (text := interface(source, name)) is None:
                waiting.append(source)
            else:
                interfaces.add(text)
    return sorted(modules), sorted(interfaces)


def are_as_imported(modules: Iterable[str]) -> bool:
    """After an upgrade under a running program, or with no source files, their hash names other code."""
    return all(map(_is_as_imported, modules))


@functools.cache
def read_source(module: str) -> bytes:
    path = _path(module)
    return path.read_bytes() if path.is_file() else b""


@functools.cache
def _is_as_imported(module: str) -> bool:
    """This holds for the text that `read_source` keeps, whatever becomes of the file later."""
    read_source(module)
    return _path(module).is_file() and not _IMPORTED < _path(module).stat().st_mtime <= time.time()


@functools.cache
def _path(module: str) -> Path:
    path = ROOT.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@functools.cache
def _imports(module: str) -> list[tuple[str, str]]:
    """Return the module and the name of each import from the package. A whole module has no name."""
    package = module if _path(module).stem == "__init__" else module.rpartition(".")[0]
    found = []
    for node in _import_statements(ast.parse(_FIRST_DEFINITION.split(read_source(module), 1)[0])):
        if isinstance(node, ast.Import):
            found += [(each.name, "") for each in node.names]
            continue
        source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        is_package = source.partition(".")[0] == PACKAGE and _path(source).stem == "__init__"
        for each in node.names:
            is_module = is_package and _path(f"{source}.{each.name}").is_file()
            found.append((f"{source}.{each.name}", "") if is_module else (source, each.name))
    return [each for each in found if each[0].partition(".")[0] == PACKAGE]


def _import_statements(parent: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node
        elif (
            not isinstance(node, ast.expr)
            and getattr(getattr(node, "test", None), "id", "") != "TYPE_CHECKING"
        ):
            yield from _import_statements(node)
