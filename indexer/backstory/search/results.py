"""A search as a person is answered: the hits, how many there are, and what to know about them."""

from msgspec import Struct
from msgspec.structs import replace

from backstory.search.query.parsing import Query
from backstory.search.query.reading import filters_of, remarks_on
from backstory.search.searcher import Hit, Searcher
from backstory.text.plain import counted

_NOTHING = "Nothing in this history seems to be about that."


class Results(Struct, frozen=True):
    hits: list[Hit]
    total: int
    remarks: list[str]
    """Sentences for the user: how the query was read, and why there is nothing, or nothing close."""

    @property
    def shown(self) -> str:
        """Empty unless the list is cut."""
        return f"{len(self.hits):,} of {self.total:,}" if len(self.hits) < self.total else ""


def results_of(searcher: Searcher, query: Query, limit: int, favoured: frozenset[int] = frozenset()) -> Results:
    listing = searcher.listing(query, limit, favoured=favoured)
    hits, remarks = listing.hits, list(remarks_on(query, listing.words))
    if not listing.total:
        remarks.append(_blame(searcher, query) or _NOTHING)
    elif hits and hits[0].led_to_commit:
        remarks.append("Read as a commit's hash. The sessions that seem to have led to it come first.")
    elif hits and hits[0].is_weak:
        remarks.append("Nothing matches closely. This may never have been discussed; the nearest sessions follow.")
    elif hits and query.pasted and not hits[0].quotes_error:
        remarks.append("No saved command printed just that. The nearest sessions follow.")
    return Results(hits, listing.total, remarks)


def _blame(searcher: Searcher, query: Query) -> str:
    """Empty unless it is the filters that left nothing."""
    filters = filters_of(query)

    def count_without(*names: str) -> int:
        return searcher.listing(replace(query, **{name: getattr(Query(""), name) for name in names}), 0).total

    if not filters or not (unfiltered := count_without(*filters)):
        return ""
    for name, wording in filters.items():
        if count := count_without(name):
            return f"Nothing matches {wording}. Without that filter, there would be {counted(count, 'session')}."
    return f"Nothing passes those filters together. Without them, there would be {counted(unfiltered, 'session')}."
