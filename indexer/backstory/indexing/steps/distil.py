"""Distil in the background, if the user turned that on: newest first, and within the daily budget."""

import time
from collections.abc import Iterator
from contextlib import suppress

from backstory.domain import Session
from backstory.indexing.steps.find_decisions import FindDecisions
from backstory.indexing.steps.step import Step, Task
from backstory.library.changes import Derived, Input
from backstory.library.distilled import failed_sessions
from backstory.library.shelf import Shelf
from backstory.progress import Progress, Stage

QUIET_SECONDS = 30 * 60
"""A session that is still going on would be paid for exchange by exchange, each with the instructions again."""
_DONE = Shelf(Derived("distilled and compared", 1, Input.TURNS), bool)


class Distil(Step):
    def pending(self, task: Task) -> int:
        settings = self._config.settings.distil
        return len(self._due()) if settings and settings.background else 0

    def lock(self, task: Task) -> str:
        return "distil"

    def run(self, task: Task) -> Iterator[Progress | None]:
        # Every server asks what is pending, and few get here.
        from backstory.distillation.asking import Asker, OverBudgetError
        from backstory.distillation.distiller import Distiller

        library, due = self._library, self._due()
        distiller = Distiller(self._config, self._history.decisions, Asker(self._config, library, in_background=True))
        with suppress(OverBudgetError):
            for done, session in enumerate(due):
                yield from (Progress(Stage.DISTILLING, done, len(due)) for _ in distiller.distil(session))
            yield from FindDecisions(self._history).run(task)
            for comparison in distiller.comparisons({session.id for session in due}):
                distiller.compare(comparison)
                yield Progress(Stage.COMPARING)
            for session in library.sessions_by_key(session.key for session in due).values():
                if not distiller.unread(session):
                    _DONE.put(library, session, session.stamp, True)

    def _due(self) -> list[Session]:
        """One that failed waits for `backstory distil`, since the same prompt would fail again every day."""
        failed, quiet_since = failed_sessions(self._library), time.time() - QUIET_SECONDS
        outdated = (session for session, _ in _DONE.outdated(self._library, self._scope))
        return [session for session in outdated if session.key not in failed and session.updated < quiet_since]
