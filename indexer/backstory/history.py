"""One workspace's history: what every front opens, and hands to the features."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from backstory.config import Config
from backstory.library.library import Library
from backstory.projects import Scope

if TYPE_CHECKING:
    from backstory.decisions.catalog import Decisions
    from backstory.provenance.why import Provenance
    from backstory.search.searcher import Searcher
    from backstory.transcripts.files import Transcripts


class History:
    """For one thread at a time. With `folders=None` it covers every project.

    Its parts are imported on first use: numpy and Whoosh take longer to import than most commands take to run.
    """

    def __init__(self, config: Config, folders: Iterable[str | Path] | None) -> None:
        self.config = config
        self.scope = Scope(folders, config.settings)
        self.library = Library(config.folders.library)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.library.close()

    @cached_property
    def searcher(self) -> "Searcher":
        from backstory.search.searcher import Searcher

        return Searcher(self.config, self.scope, self.library)

    @cached_property
    def decisions(self) -> "Decisions":
        from backstory.decisions.catalog import Decisions

        return Decisions(self.library, self.scope, lambda: self.searcher)

    @cached_property
    def provenance(self) -> "Provenance":
        from backstory.provenance.why import Provenance

        return Provenance(self.library, self.scope, self.config.settings.redact)

    @cached_property
    def transcripts(self) -> "Transcripts":
        from backstory.transcripts.files import Transcripts

        return Transcripts(self.config.folders, self.library, lambda session: self.decisions.of_session(session))
