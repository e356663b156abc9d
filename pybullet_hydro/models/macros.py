"""Expands a xacro file with the `xacro` package, which is told where packages lie in place of asking ROS."""

import re
import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from unittest import mock
from xml.dom import expatbuilder, minidom

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.models.documents import MAX_BYTES, Node, file_bytes, parse
from pybullet_hydro.models.resources import Resources, missing_package

# Some ten times what a body of the most links takes.
_LIMITS = {"elements": 30_000, "macro calls and includes": 5_000}
_expanding = threading.Lock()  # The package keeps its state in globals.


class _Arguments(dict[str, str]):
    """Notes which arguments the file declares or reads."""

    def __init__(self, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self.asked: set[object] = set()

    def __contains__(self, name: object) -> bool:
        self.asked.add(name)
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.asked.add(name)
        return super().__getitem__(name)


def has_macros(root: Node) -> bool:
    return root.file.suffix.lower() == ".xacro" or any(
        node.tag.startswith("xacro:")
        or ("xmlns:xacro" in root.attributes and re.search(r"\$[{(]", f"{node.text}{node.attributes}"))
        for node in root.descendants()
    )


def expand(path: Path, resources: Resources, arguments: Mapping[str, str]) -> tuple[Node, list[str]]:
    """Return the expanded document, and the arguments of which it knows nothing."""
    import xacro
    from xacro import substitution_args

    steps, mappings, call_macro = Counter[str](), _Arguments(arguments), xacro.handle_macro_call

    def count(kind: str) -> None:
        steps[kind] += 1
        if steps[kind] > _LIMITS[kind]:
            raise InputError(f"it grows past the limit of {_LIMITS[kind]:,} {kind}. Check its recursion.")

    def find(name: str) -> str:
        # A package that is missing matters only if a file in it is needed.
        return str(resources.package(name) or f"package://{name}")

    def read(_: None, name: str) -> minidom.Document:
        count("macro calls and includes")
        if xacro.filestack.count(name) > 8:  # A few times may be recursion that ends.
            raise InputError(f'"{name}" includes itself, directly or through others. Remove the cycle.')
        if not Path(name).is_file():
            xacro.filestack.pop()
            package = re.search(r"package://?([^/]+)", name)
            cause = missing_package(package[1]) if package else f'There is no file "{name}".'
            raise xacro.XacroException(cause, exc=FileNotFoundError())  # An optional include passes this.
        parse(content := file_bytes(Path(name)), Path(name))  # It has the limits, and the better messages.
        return expatbuilder.parseString(content, namespaces=False)

    def visit(node: minidom.Element, *scopes: object) -> bool:
        count("macro calls and includes" if node.tagName.startswith("xacro:") else "elements")
        return bool(call_macro(node, *scopes))

    with (
        _expanding,
        mock.patch.multiple(xacro, parse=read, handle_macro_call=visit, verbosity=0),
        mock.patch.multiple(xacro, warning=_ignore, print_location=_ignore),  # Remarks on the file's style.
        mock.patch.object(substitution_args, "_eval_find", find),
        mock.patch.dict(substitution_args._eval_dict, find=find),
    ):
        try:
            content = xacro.process_file(str(path), mappings=mappings).toxml("utf-8")
        except Exception as error:  # An expression can raise anything.
            raise InputError(
                f'xacro cannot expand "{(xacro.filestack or [path])[-1]}": {_cause(error)}'
            ) from None
    if len(content) > MAX_BYTES:
        raise InputError(f'"{path}" expands past the limit of {MAX_BYTES // 2**20} MiB. Check its recursion.')
    return parse(content, path, is_expanded=True), [name for name in arguments if name not in mappings.asked]


def _ignore(*_: object, **__: object) -> None:
    pass


def _cause(error: Exception) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, RecursionError) or "maximum recursion" in text:
        return "a macro calls itself without end. Remove the cycle."
    if package := re.search(r"package://?([^/]+)", text):
        return missing_package(package[1])
    if "Undefined substitution argument" in text:
        return f"{text:.300}. Give it in arguments= (--argument)."
    return f"{text:.500}"
