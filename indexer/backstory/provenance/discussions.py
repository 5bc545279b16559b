"""The sessions that spoke of some code."""

from typing import TYPE_CHECKING

from backstory.provenance.names import compound_names, names_in
from backstory.search.index.passages import PROSE
from backstory.search.query.parsing import Query

if TYPE_CHECKING:
    from backstory.search.index.texts import Passage
    from backstory.search.searcher import Searcher

_MOST_NAMES = 6
_LONGEST_CODE = 20_000


def discussions(searcher: "Searcher", code: str, limit: int) -> list["Passage"]:
    """One passage a session, best first. Each spells out one of the code's names: a likeness is not enough."""
    # An ordinary word says nothing of the code, unless it is all that was selected.
    names = {code.strip()} if code.strip().isidentifier() else compound_names(code[:_LONGEST_CODE])
    chosen = sorted(names, key=lambda name: (-len(name), name))[:_MOST_NAMES]
    hits = searcher.search(Query(" ".join(chosen)), 2 * limit, PROSE) if chosen else []
    wanted = {name.lower() for name in chosen}
    return [hit.passage for hit in hits if wanted & names_in(hit.passage.text)][:limit]
