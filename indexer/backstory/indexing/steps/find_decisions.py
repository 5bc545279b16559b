"""Extract the decisions of every session, and link those that restate or reverse others."""

from collections.abc import Iterator

from backstory.decisions.catalog import Decisions
from backstory.decisions.extract.findings import FINDINGS, extract
from backstory.decisions.links import linking
from backstory.decisions.upkeep import linked_by_words
from backstory.domain import Session
from backstory.history import History
from backstory.indexing.steps.step import Step, Task
from backstory.library.shelf import Shelf


class FindDecisions(Step):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self._linked = linked_by_words(history.models.embedding_identity)

    def pending(self, task: Task) -> int:
        return sum(len(shelf.outdated(self._library, self._scope)) for shelf in (FINDINGS, self._linked))

    def run(self, task: Task) -> Iterator[None]:
        unlinked = self._linked.outdated(self._library, self._scope)
        for session, stamp in FINDINGS.outdated(self._library, self._scope):
            FINDINGS.put(self._library, session, stamp, extract(self._library, session))
            yield
        yield from link(self._history.decisions, self._linked, unlinked)


def link(decisions: Decisions, done: Shelf[bool], sessions: list[tuple[Session, int]]) -> Iterator[None]:
    decisions.register.refresh()
    for session, stamp in sessions:
        linking.relink(decisions, session)
        done.put(decisions.library, session, stamp, True)
        yield
