"""Say how a query was read, where that is not as plain words."""

import re
from collections.abc import Iterator, Sequence

from backstory.search.query.parsing import FILTER_FIELDS, Query
from backstory.search.query.spelling import Word
from backstory.sources import agent_name, readers
from backstory.text.dates import local_time

_FILTER_NAMES = "agent:, branch:, file:, since:, before:, by:me, in:errors and in:commands"


def remarks_on(query: Query, words: Sequence[Word]) -> Iterator[str]:
    parts = [*filters_of(query).values(), *(f"“{w.typed}” as “{w.read_as}”" for w in words if w.read_as)]
    if query.pasted:
        parts.insert(0, "as a program’s output")
    elif flags := re.findall(r"(?<!\S)-[^\W\d]\S*(?<!:)", query.text):
        parts += [f"{flag} as a word" for flag in flags if flag not in query.false_filters]
    if parts:
        yield f"Read {'; '.join(parts)}."
    for false in query.false_filters:
        yield f"“{false}” is no filter, and was searched for as words. The filters are {_FILTER_NAMES}."
    for unknown in (agent for agent in query.agents if agent not in readers()):
        yield f"No agent is called “{unknown}”. The agents are {', '.join(readers())}."


def filters_of(query: Query) -> dict[str, str]:
    """In words, by the query's field."""
    wordings = {
        "phrases": f"with exactly {_quoted(query.phrases, 'and')}",
        "excluded": f"without {_quoted(query.excluded, 'or')}",
        "agents": f"in sessions of {' or '.join(map(agent_name, query.agents))}",
        "branches": f"on the branch {_quoted(query.branches, 'or')}",
        "files": f"in sessions that touched {_quoted(query.files, 'and')}",
        "since": f"since {_moment(query.since)}",
        "before": f"before {_moment(query.before)}",
        "only_mine": "in your own words",
        "within": f"in {' and '.join(query.within)}",
    }
    return {name: wordings[name] for name in FILTER_FIELDS if getattr(query, name) != getattr(Query(""), name)}


def _quoted(texts: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(f"“{text}”" for text in texts)


def _moment(time: float | None) -> str:
    return f"{local_time(max(time or 0, 86400)):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
