"""The sessions that spoke of some code."""

import re
from typing import TYPE_CHECKING

from backstory.search.passages import PROSE
from backstory.search.query import Query

if TYPE_CHECKING:
    from backstory.search.searcher import Searcher
    from backstory.search.texts import Passage

_NAME = re.compile(r"[^\W\d]\w{3,}")
_COMPOUND = re.compile(r"[^\W_]_[^\W_]|[a-z\d][A-Z]")
_MOST_NAMES = 6
_LONGEST_CODE = 20_000


def discussions(searcher: "Searcher", code: str, limit: int) -> list["Passage"]:
    """One passage a session, best first. Each spells out one of the code's names: a likeness is not enough."""
    names = set(_NAME.findall(code[:_LONGEST_CODE]))
    # An ordinary word says nothing of the code, unless it is all that was selected.
    telling = names if len(names) == 1 else filter(_COMPOUND.search, names)
    chosen = sorted(telling, key=lambda name: (-len(name), name))[:_MOST_NAMES]
    hits = searcher.search(Query(" ".join(chosen)), 2 * limit, PROSE) if chosen else []
    return [hit.passage for hit in hits if not set(chosen).isdisjoint(_NAME.findall(hit.passage.text))][:limit]
