"""Which decisions a list or a search covers."""

import re
from collections.abc import Callable
from typing import Self

from msgspec import Struct

from backstory.domain import Session
from backstory.domain.decisions import Decider, Decision, Mark
from backstory.errors import BadRequestError
from backstory.library.library import Library
from backstory.library.touches import path_matcher, sessions_touching
from backstory.search.query.parsing import Query, parse_query

Sieve = Callable[[Session, Decision], bool]

_SOMEONE_ELSE = re.compile(r"(?<!\S)by:(?!//)\S+", re.IGNORECASE)


class Criteria(Struct, frozen=True):
    query: Query = Query("")
    """Only its filters count here."""
    minor: bool = False
    """The minor ones too."""
    dismissed: bool = False
    """The dismissed ones, instead of the others."""

    @classmethod
    def parse(cls, typed: str, *, minor: bool = False, dismissed: bool = False) -> Self:
        query = parse_query(typed)
        for found in _SOMEONE_ELSE.findall(query.text):
            if not any(found in phrase for phrase in query.phrases):
                raise BadRequestError(f"{found} is not a filter. Use by:me for the decisions that you made.")
        if query.within:
            raise BadRequestError(f"in:{query.within[0]} narrows a search of sessions, and not of decisions.")
        if query.since is not None and query.before is not None and query.since >= query.before:
            raise BadRequestError("No time fits those dates. since: must be earlier than before:.")
        return cls(query, minor, dismissed)

    def admits(self, decision: Decision) -> bool:
        """By its rank and its mark, whatever the filters."""
        return (decision.mark is Mark.DISMISSED) == self.dismissed and (self.minor or not decision.is_minor)

    def sieve(self, library: Library) -> Sieve:
        """For the filters. All but `agent:` and `branch:` go by the decision itself, and not by its session."""
        query = self.query
        if not query.is_filtered:
            return lambda *_: True
        from backstory.search.query.filters import fits, holds_phrase  # They bring numpy and Whoosh.

        touchers = {path_matcher(pattern): sessions_touching(library, pattern) for pattern in query.files}

        def concerns(session: Session, decision: Decision, matches: Callable[[str], bool]) -> bool:
            # A pattern may also spell out the folders above the checkout.
            paths = (f"{session.directory}/{file}" for file in decision.files)
            return session.key in touchers[matches] and (not decision.files or any(map(matches, paths)))

        def passes(session: Session, decision: Decision) -> bool:
            text = f"{decision.statement} {decision.context} {decision.reason} {decision.alternative}"
            return (
                (query.since is None or decision.time >= query.since)
                and (query.before is None or decision.time < query.before)
                and (decision.by is Decider.USER or not query.only_mine)
                and fits(session, query)
                and all(concerns(session, decision, matches) for matches in touchers)
                and all(holds_phrase(text, phrase) for phrase in query.phrases if any(map(str.isalnum, phrase)))
                and not any(holds_phrase(text, phrase) for phrase in query.excluded)
            )

        return passes


MAJOR = Criteria()
