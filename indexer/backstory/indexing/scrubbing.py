"""After an erasure, remove its traces from every file. If this is cut short, the next indexer finishes it."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from filelock import FileLock, Timeout

from backstory.config import Settings
from backstory.decisions.catalog import Decisions
from backstory.history import History
from backstory.library import erasure
from backstory.library.library import Library
from backstory.projects import Scope
from backstory.redaction.redactor import Redactor
from backstory.search.analysis import tokens
from backstory.search.keywords import KeywordIndex
from backstory.search.passages import EMBEDDED, field_of, searchable_text, spans, text_hash
from backstory.search.vectors import erase_vectors
from backstory.system import make_private_folder, remove

_PATIENCE_SECONDS = 2


def keep_clean(history: History, *, wait: bool) -> None:
    """Apply new redaction patterns to what is stored, and scrub. The caller holds no index lock."""
    library = history.library
    if history.config.may_save:
        erasure.apply_new_patterns(library, Redactor(history.config.settings.redact))
    as_of = library.database.stamp()
    if since := erasure.traces_since(library):
        with suppress(Timeout):
            _scrub_caches(history, library.unchanged_since(since), wait=wait)
            erasure.scrub_file(library, as_of)
    erasure.empty_log(library, _PATIENCE_SECONDS * wait)


def _scrub_caches(history: History, unchanged: dict[int, str], *, wait: bool) -> None:
    library, folders = history.library, history.config.folders
    make_private_folder(folders.locks)
    for folder in folders.indexes.iterdir() if folders.indexes.exists() else ():
        with FileLock(folders.locks / f"{folder.name}.keywords", timeout=-1 if wait else 0):
            index = KeywordIndex(folder, library)
            snapshot = index.snapshot()
            if index.is_usable and snapshot.session_states().keys() <= unchanged.keys():
                # Committing it as it is drops any segment that a killed writer left behind.
                index.store.commit([segment for segment, _ in snapshot.parts])
            else:
                del index, snapshot  # Windows cannot remove an open file.
                remove(folder)
    history.transcripts.remove_all_but(unchanged.values())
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
