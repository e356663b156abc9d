"""XML files as trees of nodes, each of which knows where it stands and checks the numbers that it holds."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError

# A humanoid with all its sensors takes some 200 kB and 5,000 elements, 15 deep.
MAX_BYTES, MAX_ELEMENTS, _MAX_DEPTH = 16 * 2**20, 100_000, 200
_LARGEST = 1e15  # A supertanker's moment of inertia is 1e12.
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(eq=False)
class Node:
    """An element. A `key` is a path of children, as "limit/lower", or ends in an attribute, as "mass@value".

    The empty key is the element's own text.
    """

    tag: str
    attributes: dict[str, str]
    file: Path
    place: str  # For messages, such as "line 12".
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    is_read: bool = False

    def all(self, *tags: str) -> list["Node"]:
        found = [child for child in self.children if child.tag in tags]
        for child in found:
            child.is_read = True
        return found

    def find(self, path: str) -> "Node | None":
        node = self
        for tag in filter(None, path.split("/")):
            if not (found := node.all(tag)):
                return None
            node = found[0]
        return node

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def mark_read(self, is_read: bool = True) -> None:
        for each in self.descendants():
            each.is_read = is_read

    def get(self, key: str, default: str = "") -> str:
        path, _, attribute = key.partition("@")
        if (node := self.find(path)) is None:
            return default
        return (node.attributes.get(attribute, "") if attribute else node.text).strip() or default

    def require(self, key: str) -> str:
        if not (text := self.get(key)):
            raise self.error(f"lacks {_spelt(key)}. Add it.")
        return text

    def flag(self, key: str, default: bool = False) -> bool:
        text = self.get(key, str(default))
        if text.lower() not in _FLAGS:
            raise self._bad_value(key, "true or false")
        return _FLAGS[text.lower()]

    def numbers(self, key: str, *counts: int, default: ArrayLike | None = None) -> Floats:
        """Return one of `counts` of finite numbers, or any count if none is given."""
        if default is not None and not self.get(key):
            return np.array(default, np.float64)
        values = self._parsed(key, counts)
        if not (np.abs(values) <= _LARGEST).all():
            raise self._bad_value(key, f"finite, and no more than {_LARGEST:g}")
        return values

    def number(self, key: str, default: float | None = None) -> float:
        return float(self.numbers(key, 1, default=None if default is None else [default])[0])

    def sizes(self, key: str, *counts: int, default: ArrayLike | None = None) -> Floats:
        values = self.numbers(key, *counts, default=default)
        if (values < 0.0).any():
            raise self._bad_value(key, "zero or more")
        return values

    def size(self, key: str, default: float | None = None) -> float:
        return float(self.sizes(key, 1, default=None if default is None else [default])[0])

    def bound(self, key: str, default: float) -> float:
        """Return a limit, which may be infinite."""
        value = float(self._parsed(key, (1,))[0]) if self.get(key) else default
        if math.isnan(value):
            raise self._bad_value(key, "a number")
        return value

    def direction(self, key: str, default: ArrayLike | None = None) -> Floats:
        vector = self.numbers(key, 3, default=default)
        if not (length := np.linalg.norm(vector)):
            raise self._bad_value(key, "a direction, not zero")
        return vector / length

    def error(self, problem: str) -> InputError:
        name = f' name="{self.attributes["name"]:.80}"' if "name" in self.attributes else ""
        return InputError(f'"{self.file}", {self.place}: <{self.tag}{name}> {problem}')

    def _parsed(self, key: str, counts: tuple[int, ...]) -> Floats:
        text = self.require(key)
        # A comma between digits may be a decimal mark, unless nothing else parts several numbers.
        is_listed = len(text.split()) == 1 and text.count(",") >= 2
        try:
            values = np.array(re.sub("," if is_listed else r",(?!\d)", " ", text).split(), np.float64)
        except ValueError:
            values = np.zeros(0)
        if not len(values) or (counts and len(values) not in counts):
            wanted = "a number" if counts == (1,) else f"{' or '.join(map(str, counts))} numbers".strip()
            if "," in text:
                wanted += ", with decimal points and spaces, not commas"
            raise self._bad_value(key, wanted)
        return values

    def _bad_value(self, key: str, wanted: str) -> InputError:
        path, at, attribute = key.partition("@")
        node = self.find(path) or self
        return node.error(f'has {_spelt(at + attribute)} "{self.get(key):.80}", which must be {wanted}.')


def _spelt(key: str) -> str:
    path, _, attribute = key.partition("@")
    element = "".join(f"<{tag}>" for tag in path.split("/") if tag)
    if attribute:
        return f"the attribute {attribute}" + (f" of {element}" if element else "")
    return element or "the value"


def read_document(path: Path) -> Node:
    return parse(file_bytes(path), path)


def file_bytes(path: Path) -> bytes:
    """Return a file less its comments, in which Gazebo's parser allows what XML does not, such as "--"."""
    try:
        if not path.is_file():
            raise InputError(f'There is no file "{path}". Check the path.')
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f'"{path}" is over the limit of {MAX_BYTES // 2**20} MiB for a model. If it is a mesh, '
                "use spawn."
            )
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f'"{path}" cannot be opened: {error.strerror or error}.') from None
    if not content.strip():
        raise InputError(f'"{path}" is empty. Copy or export it again.')
    if content.startswith(b"version https://git-lfs"):
        raise InputError(f'"{path}" is a Git LFS pointer, not the model itself. Run "git lfs pull".')
    content = re.sub(rb"(?<=\w>)\s*\0[\0\s]*\Z", b"", content)  # Some exporters end it as C ends a string.
    content = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), content)
    # The declaration must come first, so blank lines before it go behind it.
    return re.sub(rb"\A(\s+)(<\?xml[^>]*>)", rb"\2\1", content)


def parse(content: bytes, path: Path, *, is_expanded: bool = False) -> Node:
    """Return the root. Prefixes stay part of a name, since Gazebo's files do not declare theirs.

    The lines of a file that xacro has expanded mean nothing, so its nodes are placed by their parents' names.
    """
    parser, top = expat.ParserCreate(), Node("", {}, path, "once expanded")
    stack, texts, count = [top], [list[str]()], 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count, parent = count + 1, stack[-1]
        if count > MAX_ELEMENTS or len(stack) > _MAX_DEPTH:
            raise InputError(
                f'"{path}" is over the limit of {MAX_ELEMENTS:,} elements, nested {_MAX_DEPTH} deep. '
                "Load one robot, not a whole scene."
            )
        place = f"line {parser.CurrentLineNumber}"
        if is_expanded:
            name = parent.attributes.get("name")
            place = f'in the {parent.tag} "{name:.80}"' if name else parent.place
        stack.append(Node(tag, attributes, path, place))
        texts.append([])
        parent.children.append(stack[-1])

    def end(_: str) -> None:
        stack.pop().text = "".join(texts.pop())

    def refuse_entity(name: str, *_: object) -> None:
        raise InputError(f'"{path}" declares the XML entity "{name:.80}", which no model may. Write it out.')

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: texts[-1].append(text)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(content, True)
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:  # The last two are for unknown encodings.
        if b"<%" in content or b"{%" in content:
            raise InputError(f'"{path}" is an ERB or Jinja template. Generate the model first.') from None
        raise InputError(f'"{path}" is not well-formed XML: {error}. Mend it there.') from None
    return top.children[0]
