"""One workspace's history: what every front opens, and hands to the features."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from backstory.config.settings import Config
from backstory.domain import Session
from backstory.domain.decisions import DecisionId, Mark
from backstory.library import repositories
from backstory.library.recovery.replacement import close_library, open_library
from backstory.models.pool import Models
from backstory.projects.scope import Scope

if TYPE_CHECKING:
    from backstory.decisions.catalog import Decisions
    from backstory.provenance.why import Provenance
    from backstory.redaction.redactor import Redactor
    from backstory.search.searcher import Searcher
    from backstory.transcripts.files import Transcripts


class History:
    """For one thread at a time. With `folders=None` it covers every project.

    Its parts are imported on first use: numpy and Whoosh take longer to import than most commands take to run.
    """

    def __init__(self, config: Config, folders: Iterable[str | Path] | None, models: Models | None = None) -> None:
        self.config, self.models = config, models or Models(config)
        self.scope = Scope(folders, config.settings)
        self.library = open_library(config.folders)
        self._imports = repositories.import_count(self.library)
        if self._imports and (clones := repositories.matches(self.library, self.scope.roots())):
            self.scope = Scope(self.scope.folders, config.settings, clones)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        close_library(self.library)

    def is_current(self) -> bool:
        """If not, open another."""
        return self.library.is_current() and repositories.import_count(self.library) == self._imports

    def mark(self, id: DecisionId, mark: Mark, successor: DecisionId | None = None) -> None:
        with self.transcripts.following_decisions():
            self.decisions.mark(id, mark, successor)

    def restore(self, id: DecisionId) -> None:
        with self.transcripts.following_decisions():
            self.decisions.restore(id)

    def rename(self, session: Session, title: str) -> None:
        from backstory.library.writing.saving import rename

        with self.library.writing():
            rename(self.library, session, self.redactor(title))
        self.transcripts.refresh(self.library.session(session.id) or session)

    def hidden(self, text: str) -> str:
        redact = self.redactor_of_unapplied()
        return redact(text) if redact else text

    def redactor_of_unapplied(self) -> Callable[[str], str] | None:
        """It hides what the `redact` patterns match that have yet to clean the library, if there are any."""
        if not self.config.settings.redact:
            return None
        from backstory.library.erasure.patterns import unapplied
        from backstory.redaction.redactor import Redactor

        patterns = unapplied(self.library, self.config.settings.redact)
        return Redactor(patterns.values()) if patterns else None

    @cached_property
    def redactor(self) -> "Redactor":
        """For what is shown without having passed through the library, such as commits' messages."""
        from backstory.redaction.redactor import Redactor

        return Redactor(self.config.settings.redact)

    @cached_property
    def searcher(self) -> "Searcher":
        from backstory.search.searcher import Searcher

        return Searcher(self.config, self.scope, self.library, self.models)

    @cached_property
    def decisions(self) -> "Decisions":
        from backstory.decisions.catalog import Decisions

        infers_reversals = self.config.settings.infer_reversals
        return Decisions(self.library, self.scope, lambda: self.searcher, infers_reversals=infers_reversals)

    @cached_property
    def provenance(self) -> "Provenance":
        from backstory.provenance.why import Provenance

        return Provenance(self.library, self.scope, self.redactor)

    @cached_property
    def transcripts(self) -> "Transcripts":
        from backstory.transcripts.files import Transcripts

        return Transcripts(self.config, self.library, lambda: self.decisions)
