"""The documents that `<include>` brings in."""

from dataclasses import dataclass, field
from pathlib import Path

from pybullet_hydro.core.errors import InputError
from pybullet_hydro.models.documents import Node, read_document
from pybullet_hydro.models.files import model_file
from pybullet_hydro.models.macros import expand, has_macros
from pybullet_hydro.models.resources import Resources

_MOST_INCLUDES, _DEEPEST = 256, 32  # Each brings a link at least, and a body holds half as many.


@dataclass
class Includes:
    resources: Resources
    open_files: list[Path] = field(default_factory=list)  # From the outermost to the one being read.
    count: int = 0

    def open(self, include: Node) -> Node:
        """Return the root of the included file. The caller pops `open_files` when it has been read."""
        uri, self.count = include.require("uri"), self.count + 1
        if self.count > _MOST_INCLUDES or len(self.open_files) > _DEEPEST:
            raise include.error(
                f"is past the limit of {_MOST_INCLUDES} includes, {_DEEPEST} deep. Load one robot."
            )
        try:
            file = model_file(self.resources.locate(uri, include.file))
        except InputError as error:
            raise include.error(f"cannot be read: {error}") from None
        if file.resolve() in self.open_files:
            raise include.error(f'makes "{file}" include itself. Remove the cycle.')
        self.open_files.append(file.resolve())
        root = read_document(file)
        return expand(file, self.resources, {})[0] if has_macros(root) else root


def apply_changes(include: Node, model: Node) -> None:
    """Edit an included model as the include's `<experimental:params>` say."""
    for change in (each for params in include.all("experimental:params") for each in params.children):
        action, names = change.get("@action"), list(filter(None, change.get("@element_id").split("::")))
        parent = model
        for name in names if action == "add" else names[:-1]:
            parent = _named(change, parent, name)
        if action == "add" or not names:
            _edit(parent, change, action, None if action == "add" else _counterpart(parent, change))
        else:
            _edit(parent, change, action, _named(change, parent, names[-1], change.tag))


def _named(change: Node, parent: Node, name: str, tag: str = "") -> Node:
    for child in parent.children:
        if child.get("@name") == name and tag in ("", child.tag):
            return child
    raise change.error(
        f'names "{name:.80}" in its element_id, which the included model lacks. Check the name.'
    )


def _counterpart(parent: Node, change: Node) -> Node | None:
    alike = (each for each in parent.children if each.tag == change.tag)
    return next((each for each in alike if change.get("@name") in ("", each.get("@name"))), None)


def _edit(parent: Node, change: Node, action: str, target: Node | None) -> None:
    if action == "add" or (target is None and action != "remove"):
        parent.children.append(change)
    elif target is None:
        return
    elif action == "replace":
        change.attributes = {"name": target.get("@name")} | change.attributes
        parent.children[parent.children.index(target)] = change
    elif action == "remove" and not change.children:
        parent.children.remove(target)
    else:
        if action == "modify":
            target.text = change.text if change.text.strip() else target.text
            target.attributes |= change.attributes
        for child in change.children:
            _edit(target, child, child.get("@action", action), _counterpart(target, child))
