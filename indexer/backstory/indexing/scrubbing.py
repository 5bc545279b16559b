"""After an erasure, remove its traces from every file. If this is cut short, the next indexer finishes it."""

from collections.abc import Iterator

import numpy as np
from filelock import FileLock

from backstory.history import History
from backstory.library import erasure
from backstory.library.library import Library
from backstory.library.redaction import Redactor
from backstory.search.analysis import tokens
from backstory.search.passages import EMBEDDED, field_of, searchable_text, spans, text_hash
from backstory.search.vectors import erase_vectors
from backstory.system import make_private_folder, remove


def keep_clean(history: History) -> None:
    """Apply new redaction patterns to what is stored, and scrub. The caller holds no index lock."""
    library, folders = history.library, history.config.folders
    if history.config.may_save:
        erasure.apply_new_patterns(library, Redactor(history.config.settings.redact))
    as_of, since = library.database.stamp(), erasure.traces_since(library)
    if not since:
        return
    make_private_folder(folders.locks)
    for index in folders.indexes.iterdir() if folders.indexes.exists() else ():
        with FileLock(folders.locks / f"{index.name}.keywords"):
            remove(index)
    history.transcripts.remove_all_but(library.unchanged_since(since))
    if folders.vectors.exists():
        erase_vectors(folders, keep=np.fromiter(set(map(text_hash, _embedded_texts(library))), np.uint64))
    if erasure.scrub_file(library):
        erasure.note_scrubbed(library, as_of)


def _embedded_texts(library: Library) -> Iterator[str]:
    """The passages and words that are left. Decisions are few, and are embedded again."""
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
