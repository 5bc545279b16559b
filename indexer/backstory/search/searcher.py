"""Answer queries for one scope."""

from collections.abc import Collection
from enum import StrEnum

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from backstory.config.settings import Config
from backstory.library.library import Library
from backstory.models.embedder import Embedder
from backstory.models.pool import Models
from backstory.projects.scope import Scope
from backstory.search.commit_hashes import behind_hash
from backstory.search.index.passages import OF_A_WHOLE_SESSION, Field, plain_words
from backstory.search.index.snapshots import KeywordIndex, Snapshot
from backstory.search.index.texts import Passage, load_passages
from backstory.search.index.vector_store import VectorStore
from backstory.search.invocations import invocations, subject_of_how
from backstory.search.query.filters import Mask, eligible
from backstory.search.query.parsing import Query
from backstory.search.query.spelling import Lexicon, Word, corrected, query_words
from backstory.search.query.vocabulary import Vocabulary
from backstory.search.rank import fusion, same_error
from backstory.search.rank.bm25 import KeywordScorer
from backstory.search.rank.cosines import MeaningScorer

_RECENCY_BONUS, _RECENCY_SECONDS = 0.1, 30 * 86400
_OPEN_FILE_BONUS = 0.3
_SAME_ERROR, _COMMIT = "same error", "commit"
_INVOCATIONS_AMONG_SESSIONS = 3


class Method(StrEnum):
    KEYWORDS = "keywords"
    VECTORS = "vectors"
    BOTH = "both"
    LITERAL = "literal"
    """Keywords as they are spelled, with no floor on relevance: candidates for a caller with a bar of its own."""


class Hit(Struct, frozen=True):
    passage: Passage
    """Its turn is never None."""
    relevance: float
    """From 0 to 1, and comparable between queries."""
    words: tuple[Word, ...] = ()
    """How the query was read."""
    signals: dict[str, float] = {}
    """What adds up to its rank."""
    uses: int = 0
    """If the query asks how something was run: how often this command succeeded."""

    @property
    def quotes_error(self) -> bool:
        """Whether the query is an error that the session met. The passage is then that line."""
        return bool(self.signals.get(_SAME_ERROR))

    @property
    def led_to_commit(self) -> bool:
        return _COMMIT in self.signals

    @property
    def is_weak(self) -> bool:
        return bool(self.words) and self.relevance < fusion.WEAK

    @property
    def terms(self) -> frozenset[str]:
        return frozenset(term for word in self.words for term in (*word.terms, *word.related))


class Listing(Struct, frozen=True):
    hits: list[Hit]
    total: int
    """How many there would be without a limit."""
    words: tuple[Word, ...] = ()


class Searcher:
    def __init__(self, config: Config, scope: Scope, library: Library, models: Models) -> None:
        self.models = models
        self._library, self._scope = library, scope
        self.index = KeywordIndex(config.folders.indexes / scope.name, library)
        self.store = VectorStore(config.folders, models.embedding_identity)
        self._vocabulary = Vocabulary()
        self._keywords: KeywordScorer | None = None
        self._meaning = MeaningScorer(self.store)
        self._last_quotable: tuple[Mask, tuple[Field, ...], Mask, NDArray[np.uint32]] | None = None
        self._health = (False, 0)

    def search(
        self,
        query: Query,
        limit: int,
        fields: Collection[Field] = tuple(Field),
        *,
        method: Method = Method.BOTH,
        favoured: Collection[int] = (),
    ) -> list[Hit]:
        """One hit per session, best first, each with its best passage among `fields`.

        A query without words lists the latest sessions. `favoured` sessions, given by key, win near ties.
        """
        return self._sessions(query, limit, tuple(fields), method, favoured).hits

    def listing(self, query: Query, limit: int, *, favoured: Collection[int] = ()) -> Listing:
        """As `search`, after the commands for a question of how something was run, or the sessions behind a hash."""
        sessions = self._sessions(query, limit, tuple(Field), Method.BOTH, favoured)
        if authors := self._behind_hash(query):
            keys = {hit.passage.session.key for hit in authors}
            others = [hit for hit in sessions.hits if hit.passage.session.key not in keys and not hit.is_weak]
            return Listing([*authors, *others][:limit], len(authors) + len(others))
        if not (subject := subject_of_how(query.text)):
            return sessions
        snapshot = self.index.snapshot()
        found = invocations(self._library, snapshot, self._eligible(snapshot, query), subject)
        words = tuple(Word(term, {term: 1}) for term in subject)
        commands = [Hit(each.passage, 1, words, uses=each.uses) for each in found]
        if commands and query.within:
            return Listing(commands[:limit], len(commands))
        commands = commands[:_INVOCATIONS_AMONG_SESSIONS]
        return Listing([*commands, *sessions.hits][:limit], len(commands) + sessions.total, sessions.words)

    def failures(self, query: Query) -> list[same_error.MetError]:
        """Those that the query quotes, the most alike first. It needs no model."""
        snapshot = self.index.snapshot()
        return same_error.failures_quoted(self._library, snapshot, self._eligible(snapshot, query), query)

    def has_passages(self) -> bool:
        return len(self.index.snapshot()) > 0

    def join_vectors(self) -> None:
        """It needs no model, and so can be done while that loads."""
        snapshot = self.index.snapshot()
        self.store.refresh()
        self._meaning.update(snapshot, snapshot.alive)

    def warm_up(self) -> None:
        """Do now what the first search after a change would have to: join the vectors, and load the vocabulary."""
        self.search(Query("xyzzyx quux"), 1)

    def rarity(self, term: str) -> float:
        """From near 0 for a term that every session holds to 1 for one that a single session holds, or none."""
        snapshot = self.index.snapshot()
        return self._scorer(snapshot, snapshot.alive).rarity(term)

    def lost_files(self) -> bool:
        """Whether an index that was in use has been removed or damaged since the last call."""
        self.index.snapshot()
        self.store.refresh()
        before, self._health = self._health, (self.index.is_usable, self.store.epoch)
        return before[0] > self._health[0] or before[1] != self._health[1]

    def _sessions(
        self, query: Query, limit: int, fields: tuple[Field, ...], method: Method, favoured: Collection[int]
    ) -> Listing:
        snapshot = self.index.snapshot()
        mask = self._eligible(snapshot, query)
        shown, latest = self._quotable(snapshot, mask, fields)
        if not query.text:
            return Listing(self._latest(snapshot, shown, latest, limit), int(np.count_nonzero(latest)))
        words, fused = self._rank(snapshot, mask, query, method)
        quoted = [] if method is Method.VECTORS else same_error.failures_quoted(self._library, snapshot, shown, query)
        met = {each.passage.session.key: each for each in reversed(quoted)}
        bonuses = {
            "recency": _RECENCY_BONUS * np.exp((latest - float(latest.max())) / _RECENCY_SECONDS),
            "open file": _OPEN_FILE_BONUS * np.isin(np.arange(len(latest)), list(favoured)),
            **fusion.topic_signal(snapshot, mask, fused),
        }
        is_hit = (latest > 0) & (fused.total > 0)
        if not query.phrases and method is not Method.LITERAL:
            is_hit = fusion.worth_listing(fused, is_hit)
        if met:
            bonuses[_SAME_ERROR] = np.zeros(len(latest))
            bonuses[_SAME_ERROR][list(met)] = [same_error.WEIGHT * each.likeness for each in met.values()]
            is_hit[list(met)] = True
        keys = np.flatnonzero(is_hit)
        keys = keys[np.argsort(-(fused.total + sum(bonuses.values()))[keys], kind="stable")[:limit]]
        passages = load_passages(self._library, snapshot, fusion.best_passages(snapshot, fused.passages, shown, keys))
        signals = fused.signals | bonuses

        def hit(passage: Passage, key: int) -> Hit:
            own = {name: float(values[key]) for name, values in signals.items()}
            if key in met:
                return Hit(met[key].passage, max(met[key].likeness, fused.relevance(key)), tuple(words), own)
            return Hit(passage, fused.relevance(key), tuple(words), own)

        return Listing([hit(each, each.session.key) for each in passages.values()], int(is_hit.sum()), tuple(words))

    def _behind_hash(self, query: Query) -> list[Hit]:
        if not (passages := list(behind_hash(self._library, self._scope, query))):
            return []
        snapshot = self.index.snapshot()
        allowed = snapshot.session[self._eligible(snapshot, query)]
        return [Hit(each, 1, signals={_COMMIT: 1}) for each in passages if each.session.key in allowed]

    def _eligible(self, snapshot: Snapshot, query: Query) -> Mask:
        return eligible(self._library, snapshot, self._visible(snapshot), query)

    def _visible(self, snapshot: Snapshot) -> Mask:
        """The index holds a newly excluded session until a writer comes to it."""
        is_hidden = snapshot.of_sessions(keys) if (keys := self._library.hidden_sessions(self._scope)) else None
        return snapshot.alive if is_hidden is None or not is_hidden.any() else snapshot.alive & ~is_hidden

    def _rank(self, snapshot: Snapshot, mask: Mask, query: Query, method: Method) -> tuple[list[Word], fusion.Ranking]:
        scorer = self._scorer(snapshot, mask)
        is_literal = method is Method.LITERAL or query.pasted
        lexicon = Lexicon(list if is_literal else lambda: snapshot.words, scorer.frequency, is_spoken=scorer.is_spoken)
        model, meaning = self.models.embedder if method in (Method.BOTH, Method.VECTORS) else None, self._meaning
        if model:
            self.store.refresh()
            # The sums of a search of the past must not hold what came later.
            meaning = MeaningScorer(self.store) if query.before else meaning
            meaning.update(snapshot, mask if query.before else snapshot.alive)
        if not model or not meaning.has_vectors or not any(map(str.isalnum, query.text)):
            words = query_words(query.text, lexicon, is_finished=query.is_finished)
            return words, fusion.fuse(snapshot, mask, scorer.score(words), None)

        words = query_words(query.text, replace(lexicon, is_real=model.knows), is_finished=query.is_finished)
        # ONNX Runtime lets go of the interpreter, so the query is embedded while its keywords are scored.
        vector = self.models.lane.submit(model.query, plain_words(corrected(query.text, words)))
        words = [
            self._with_related(snapshot, model, word) if word.is_foreign and not query.pasted else word
            for word in words
        ]
        keywords = scorer.score(words) if method is Method.BOTH else None
        return words, fusion.fuse(snapshot, mask, keywords, meaning.score(vector.result()))

    def _with_related(self, snapshot: Snapshot, model: Embedder, word: Word) -> Word:
        self._vocabulary.update(snapshot)
        return replace(word, related=self._vocabulary.related(self.store, model.query(word.typed)))

    def _quotable(self, snapshot: Snapshot, mask: Mask, fields: tuple[Field, ...]) -> tuple[Mask, NDArray[np.uint32]]:
        """The passages that a hit may show, and by session key the time of the latest, or 0 if there is none."""
        if self._last_quotable is None or self._last_quotable[0] is not mask or self._last_quotable[1] != fields:
            is_wanted = np.isin(np.arange(len(Field)), [field for field in fields if field not in OF_A_WHOLE_SESSION])
            shown, latest = mask & is_wanted[snapshot.field], np.zeros(snapshot.session_slots, np.uint32)
            np.maximum.at(latest, snapshot.session[shown], snapshot.time[shown].clip(min=1))
            self._last_quotable = mask, fields, shown, latest
        return self._last_quotable[2:]

    def _scorer(self, snapshot: Snapshot, mask: Mask) -> KeywordScorer:
        if self._keywords is None or self._keywords.eligible is not mask:
            self._keywords = KeywordScorer(snapshot, mask)
        return self._keywords

    def _latest(self, snapshot: Snapshot, shown: Mask, latest: NDArray[np.uint32], limit: int) -> list[Hit]:
        keys = np.argsort(-latest.astype(np.int64), kind="stable")[: min(limit, int(np.count_nonzero(latest)))]
        is_request = np.isin(snapshot.field, (Field.PROMPT, Field.PLAN))
        openings = fusion.best_passages(snapshot, is_request.astype(np.float32), shown, keys)
        return [Hit(passage, 0) for passage in load_passages(self._library, snapshot, openings).values()]
