"""After an erasure, remove its traces from every file. If this is cut short, the next indexer finishes it."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from backstory.config.settings import Settings
from backstory.decisions.catalog import Decisions
from backstory.errors import BusyError
from backstory.history import History
from backstory.library.erasure import forgetting, patterns
from backstory.library.library import Library
from backstory.processes.locks import locked
from backstory.projects.scope import Scope
from backstory.search.analysis import tokens
from backstory.search.index.passages import EMBEDDED, field_of, searchable_text, spans, text_hash
from backstory.search.index.snapshots import KeywordIndex
from backstory.search.index.vector_store import erase_vectors
from backstory.system import remove

_PATIENCE_SECONDS, _PATIENCE_FOR_INDEXERS_SECONDS = 2, 60


def keep_clean(history: History, *, wait: bool) -> None:
    """Apply the redaction that is due to what is stored, and scrub. The caller holds no index lock."""
    library, config = history.library, history.config
    forgetting.scrub_copies(library)
    if config.may_save:
        patterns.survey_new(library, config.settings.redact)
        forgetting.apply_new_patterns(library, config.settings.redact)
    as_of = library.database.stamp()
    if since := forgetting.traces_since(library):
        forgetting.scrub_copies(library)
        with suppress(BusyError):
            _scrub_caches(history, library.unchanged_since(since), wait=wait)
            forgetting.scrub_file(library, as_of)
    forgetting.empty_log(library, _PATIENCE_SECONDS * wait)


def _scrub_caches(history: History, unchanged: dict[int, str], *, wait: bool) -> None:
    library, folders = history.library, history.config.folders
    known = {session.id for session in library.every_session()} | forgetting.forgettings(library).sessions
    history.transcripts.remove(known - set(unchanged.values()))
    for folder in folders.indexes.iterdir() if folders.indexes.exists() else ():
        with locked(folders, f"{folder.name}.keywords", _PATIENCE_FOR_INDEXERS_SECONDS * wait):
            index = KeywordIndex(folder, library)
            snapshot = index.snapshot()
            if index.is_usable and snapshot.session_states().keys() <= unchanged.keys():
                # Committing it as it is drops any segment that a killed writer left behind.
                index.store.commit([segment for segment, _ in snapshot.parts])
            else:
                del index, snapshot  # Windows cannot remove an open file.
                remove(folder)
    if folders.vectors.exists():
        decisions = Decisions(library, Scope(None, Settings()), lambda: history.searcher).texts_to_embed()
        hashes = np.fromiter(set(map(text_hash, _embedded_texts(library))), np.uint64)
        erase_vectors(folders, keep=np.concatenate([hashes, *(hashes for _, hashes in decisions)]))


def _embedded_texts(library: Library) -> Iterator[str]:
    """The passages and words that are left."""
    chunks: set[str] = set()
    for session in library.every_session():
        yield session.title
        chunks.update(session.title.split())
        for turn in library.turns(session):
            text = searchable_text(turn)
            chunks.update(text.split())
            if field_of(turn) in EMBEDDED:
                yield from (text[start:end] for start, end in spans(text))
    yield from (word for chunk in chunks for token in tokens(chunk) for word in token.spellings())
