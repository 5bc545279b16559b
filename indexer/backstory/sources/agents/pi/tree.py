"""Each entry names its parent, and the last one is where the user is now. Going back deletes nothing."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from backstory.sources.toolkit.values import as_text


class Link(Struct, rename="camel"):
    type: Any = None
    id: Any = None
    parent_id: Any = UNSET


decode_link = msgspec.json.Decoder(Link).decode


class Tree(Struct, frozen=True):
    abandoned: set[str]
    """The entries that do not lead to the last one."""
    straight_end: set[str]
    """The last entries, of which each follows the one before it in the file."""
    is_straight: bool


def tree_of(links: Iterable[Link]) -> Tree:
    parents: dict[str, str] = {}
    straight_end: set[str] = set()
    last = ""
    for link in links:
        id, parent = as_text(link.id), as_text(link.parent_id)
        if not id or id in parents or link.type == "session":
            continue
        if link.parent_id is not UNSET and parent != last:
            straight_end.clear()
        # The parent may have been on a damaged line, which is no reason to give up all before it.
        parents[id] = parent if parent in parents or link.parent_id is None else last
        straight_end.add(id)
        last = id
    abandoned = set(parents)
    while last:
        abandoned.remove(last)
        last = parents[last]
    return Tree(abandoned, straight_end, len(straight_end) == len(parents))
