"""The turns of one reading, named by their records."""

from collections.abc import Iterator

from msgspec.structs import replace

from backstory.domain import Turn
from backstory.sources.agents.claude_code.facts import Facts
from backstory.sources.agents.claude_code.records import Record
from backstory.sources.toolkit import turns
from backstory.sources.toolkit.values import as_object, as_text, as_time


class TurnLog:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._turns: dict[str, Turn] = {}
        self.rewound_since: list[str] = []

    def __iter__(self) -> Iterator[Turn]:
        return iter(self._turns.values())

    def id_for(self, record: Record, part: str, content: str = "") -> str:
        if uuid := as_text(as_object(record.forked_from).get("messageUuid")) or as_text(record.uuid):
            return turns.turn_id(uuid, part)
        id = turns.turn_id(as_time(record.timestamp) or self._facts.session, part, content)
        while id in self._turns:
            id = turns.turn_id(id, "again")
        return id

    def put(self, turn: Turn | None) -> None:
        if turn is not None:
            self._turns[turn.id] = turn

    def rewind(self, first: str) -> None:
        reached = first not in self._turns
        if reached:
            self.rewound_since.append(first)
        for turn in list(self._turns.values()):
            reached |= turn.id == first
            if reached and not turn.subagent:
                self.put(replace(turn, rewound=True))
