"""Which of the models in a file the user means."""

from collections.abc import Iterable, Mapping

from pybullet_hydro.models.documents import Node

_MOST_LISTED = 12


def named(root: Node, candidates: Mapping[str, Node], name: str | None) -> Node | None:
    """Return the candidate of that name; None if no name is given."""
    if name is not None and name not in candidates:
        raise root.error(f'holds no model "{name:.80}". {how_to_choose(candidates)}')
    return None if name is None else candidates[name]


def how_to_choose(names: Iterable[str]) -> str:
    quoted = [f'"{name:.80}"' for name in names]
    more = ", ..." * (len(quoted) > _MOST_LISTED)
    return f"Name one with model= (--model): {', '.join(quoted[:_MOST_LISTED]) or 'it has none'}{more}."
