"""Build a segment's postings from turns, and describe what it holds."""

from collections.abc import Iterator
from itertools import chain

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backstory.domain import Session
from backstory.library.changes import Derived, Input, Revision
from backstory.library.following import SessionState
from backstory.library.library import StoredTurn
from backstory.search.analysis import tokens
from backstory.search.index import passages
from backstory.search.index.passages import EMBEDDED, PASSAGE, Field
from backstory.search.index.postings import Postings, Segment, Store

KEYWORD_INDEX = Derived("keyword index", 5, Input.TURNS)


class Contents(Struct, frozen=True):
    """Stored with the postings, so that an index and its progress are committed together."""

    recipe: str
    revision: Revision
    """Of the library, once all that the segment holds had been read from it."""
    passages: memoryview
    sessions: dict[int, SessionState]
    words: str
    """The unstemmed vocabulary, a word a line, for correcting and completing queries."""
    word_hashes: bytes
    """They name the vectors of `embedded_words`."""

    @property
    def embedded_words(self) -> list[str]:
        return passages.words_worth_embedding(self.words.split())

    @property
    def table(self) -> NDArray[np.void]:
        return np.frombuffer(self.passages, PASSAGE)


def contents_of(segment: Segment) -> Contents:
    return msgspec.msgpack.decode(segment.attachment, type=Contents)


class SegmentBuilder:
    def __init__(self) -> None:
        self.sessions: dict[int, SessionState] = {}
        self._rows: list[tuple[int, int, int, int, int, int, int, int, bool]] = []
        self._chunks = _ChunkNumbers()
        self._passage_chunks: list[list[int]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add_title(self, session: Session) -> None:
        for start, end in passages.spans(session.title):
            self._add(session, -session.key, Field.TITLE, session.title[start:end], start, session.started)
        topics = passages.topics_text(session)
        # Topics tell of all the session, so a search of the time before its end must not see them.
        for start, end in passages.line_spans(topics):
            self._add(session, -session.key, Field.TOPIC, topics[start:end], start, session.updated)

    def add_turn(self, session: Session, stored: StoredTurn) -> None:
        if not stored.inherited:
            turn = stored.turn
            text, time = passages.searchable_text(turn), turn.time or session.started
            for field, start, end in passages.passages_of(turn):
                self._add(session, stored.key, field, text[start:end], start, time, rewound=turn.rewound)

    def write(self, store: Store, revision: Revision) -> Segment:
        analysed = [list(tokens(chunk)) for chunk in self._chunks]
        chunk_terms = [[term for token in found for term in token.terms()] for found in analysed]
        vocabulary = sorted(set(chain.from_iterable(chunk_terms)))
        term_numbers, passage_numbers = self._occurrences(chunk_terms, vocabulary)
        table = np.array(self._rows, PASSAGE)
        table["length"] = np.bincount(passage_numbers, minlength=len(table)).clip(max=0xFFFF)
        words = sorted({word for found in analysed for token in found for word in token.spellings()})
        hashes = passages.text_hashes(passages.words_worth_embedding(words)).tobytes()
        contents = Contents(
            KEYWORD_INDEX.recipe, revision, memoryview(table.tobytes()), self.sessions, "\n".join(words), hashes
        )
        postings = _invert(vocabulary, term_numbers, passage_numbers)
        return store.write_segment(len(table), postings, msgspec.msgpack.encode(contents))

    def _add(
        self, session: Session, turn: int, field: Field, text: str, start: int, time: float, *, rewound: bool = False
    ) -> None:
        text_hash, end = passages.text_hash(text) if field in EMBEDDED else 0, start + len(text)
        self._rows.append((turn, text_hash, session.key, start, end, min(int(time), 2**32 - 1), 0, field, rewound))
        self._passage_chunks.append(list(map(self._chunks.__getitem__, text.split())))

    def _occurrences(
        self, chunk_terms: list[list[str]], vocabulary: list[str]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The term number and the passage number of every occurrence of a term."""
        number_of = {term: number for number, term in enumerate(vocabulary)}
        flat_terms = np.fromiter((number_of[term] for terms in chunk_terms for term in terms), np.int64)
        term_counts = np.fromiter(map(len, chunk_terms), np.int64)
        chunks = np.fromiter(chain.from_iterable(self._passage_chunks), np.int64)
        chunk_passages = np.repeat(np.arange(len(self)), [len(numbers) for numbers in self._passage_chunks])
        sizes = term_counts[chunks]
        shifts = (term_counts.cumsum() - term_counts)[chunks] - (sizes.cumsum() - sizes)
        return flat_terms[np.arange(sizes.sum()) + np.repeat(shifts, sizes)], np.repeat(chunk_passages, sizes)


class _ChunkNumbers(dict[str, int]):
    """Numbers the distinct runs of non-space characters, so that each is analysed once however often it occurs."""

    def __missing__(self, chunk: str) -> int:
        number = self[chunk] = len(self)
        return number


def _invert(
    vocabulary: list[str], term_numbers: NDArray[np.int64], passage_numbers: NDArray[np.int64]
) -> Iterator[tuple[str, Postings]]:
    pairs, counts = np.unique(term_numbers << 32 | passage_numbers, return_counts=True)
    holders, frequencies = (pairs & 0xFFFFFFFF).astype("<i4"), counts.clip(max=255).astype(np.uint8)
    bounds = np.searchsorted(pairs >> 32, np.arange(len(vocabulary) + 1)).tolist()
    for term, first, last in zip(vocabulary, bounds, bounds[1:], strict=False):
        yield term, (holders[first:last], frequencies[first:last])
