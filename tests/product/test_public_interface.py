"""What has been released is kept."""

import public_interface
import pytest


def test_the_public_names_and_signatures_are_those_of_the_listing():
    pinned, found = public_interface.read(), public_interface.listing()
    changes = [f"removed  {name}: {pinned[name]}" for name in pinned if name not in found]
    changes += [
        f"changed  {name}\n    was  {pinned[name]}\n    is   {found[name]}"
        for name in pinned
        if found.get(name, pinned[name]) != pinned[name]
    ]
    changes += [f"added    {name}: {found[name]}" for name in found if name not in pinned]
    if changes:
        pytest.fail(
            "\n".join(["The public interface differs from its listing:", *changes])
            + "\nRemoving, renaming or reordering anything, or changing a default, breaks users: undo that."
            + "\nA new name, or a new keyword with a default, is fine, and is then kept for good."
            + "\nDescribe it in docs/, and run `python tests/product/public_interface.py`.",
            pytrace=False,
        )
