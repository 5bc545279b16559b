"""What a language model wrote of a session, part by part."""

import hashlib
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from backstory.domain import Distillate
from backstory.domain.decisions import Decider, Paraphrase, Verdict
from backstory.library.library import Library
from backstory.projects.scope import Scope

MOST_TOPICS = 6
_OUTCOMES, _SHARE_OF_SUBSTANCE = 2, 0.1
_NEGLIGIBLE_CHARACTERS = 80
"""Redaction makes a turn a little longer or shorter, which does not make it unread."""


class Piece(Struct, frozen=True, array_like=True):
    """A turn's text, or some of a long one."""

    turn: str
    start: int
    end: int


class DistilledDecision(Struct, frozen=True):
    turn: str
    quote: str
    """It is in the turn, letter for letter."""
    paraphrase: Paraphrase
    kind: Verdict
    by: Decider
    is_minor: bool


class Part(Struct, frozen=True, kw_only=True):
    """The checked answer to one prompt."""

    pieces: tuple[Piece, ...]
    position: int
    """Of its first turn in the main thread."""
    context: tuple[str, ...] = ()
    """The ids of the earlier turns that the model was shown too."""
    model: str
    time: float
    title: str
    wanted: str
    outcome: str
    open: str
    topics: tuple[str, ...]
    decisions: tuple[DistilledDecision, ...]
    dropped: int = 0
    """How many more decisions the answer held, which failed their check."""

    @property
    def id(self) -> str:
        return hashlib.blake2b(msgspec.json.encode(self.pieces), digest_size=8).hexdigest()

    @property
    def has_failed_every_check(self) -> bool:
        return self.dropped > 0 and not self.decisions

    @property
    def size(self) -> int:
        return sum(piece.end - piece.start for piece in self.pieces)

    def own_words(self) -> list[str]:
        paraphrases = (decision.paraphrase.text for decision in self.decisions)
        return [self.title, self.wanted, self.outcome, self.open, *self.topics, *paraphrases]


class DistilCounts(Struct, frozen=True):
    sessions: int = 0
    failed: int = 0
    """Sessions about which a prompt got no usable answer."""
    dropped: int = 0
    """Decisions that failed their check."""


class Coverage:
    """Which text some parts have read."""

    def __init__(self, parts: Iterable[Part] = ()) -> None:
        self._read: dict[str, list[Piece]] = {}
        for part in parts:
            self.add(part)

    def add(self, part: Part) -> None:
        for piece in part.pieces:
            self._read.setdefault(piece.turn, []).append(piece)

    def holds(self, turn: str, offset: int) -> bool:
        return any(piece.start <= offset < piece.end + _NEGLIGIBLE_CHARACTERS for piece in self._read.get(turn, ()))

    def unread(self, whole: Piece) -> list[Piece]:
        if whole.turn not in self._read:
            return [whole]
        gaps, start = [], whole.start
        for piece in sorted(self._read[whole.turn], key=lambda piece: piece.start):
            gaps.append(Piece(whole.turn, start, min(piece.start, whole.end)))
            start = max(start, piece.end)
        gaps.append(Piece(whole.turn, start, whole.end))
        return [gap for gap in gaps if gap.end - gap.start > _NEGLIGIBLE_CHARACTERS]


def parts_of(library: Library, session_key: int) -> list[Part]:
    """In the order of the conversation. Two libraries may have cut it differently, and then the larger parts count."""
    coverage, standing = Coverage(), []
    for part in sorted(every_part(library, session_key), key=lambda part: (-part.size, part.id)):
        if any(map(coverage.unread, part.pieces)):
            coverage.add(part)
            standing.append(part)
    return sorted(standing, key=lambda part: (part.position, part.pieces[0].start))


def every_part(library: Library, session_key: int) -> list[Part]:
    rows = library.database.execute("SELECT body FROM distilled_parts WHERE session = ? ORDER BY id", (session_key,))
    return [msgspec.json.decode(body, type=Part) for (body,) in rows]


def one_per_quote(decisions: Iterable[DistilledDecision]) -> list[DistilledDecision]:
    """A quote is a decision's identity. The last that rests on it stands, but no minor one displaces a major one."""
    major_last = sorted(decisions, key=lambda each: not each.is_minor)
    return list({(each.turn, each.quote): each for each in major_last}.values())


def distillate_of(parts: Sequence[Part]) -> Distillate:
    """The first substantial part names it, the largest tell what came of it, and the last what is open."""
    largest = sorted(parts, key=lambda part: -part.size)[:_OUTCOMES]
    opening = next(part for part in parts if part.size >= _SHARE_OF_SUBSTANCE * largest[0].size)
    topics = sorted((rank, -part.size, topic) for part in parts for rank, topic in enumerate(part.topics))
    return Distillate(
        model=", ".join(dict.fromkeys(part.model for part in parts)),
        title=opening.title,
        wanted=opening.wanted,
        outcome=" ".join(dict.fromkeys(part.outcome for part in parts if part in largest)).strip(),
        open=parts[-1].open,
        topics=tuple(dict.fromkeys(topic for _, _, topic in topics)),
    )


def failed_sessions(library: Library) -> set[int]:
    """The keys of those about which a prompt got no usable answer when it was last asked."""
    return {key for (key,) in library.database.execute("SELECT session FROM distil_failures")}


def distil_counts(library: Library, scope: Scope) -> DistilCounts:
    condition, parameters = library.places.membership(scope)
    keys = f"(SELECT key FROM sessions WHERE {condition})"
    parts = "SELECT count(DISTINCT session), total(json_extract(CAST(body AS TEXT), '$.dropped')) FROM distilled_parts"
    sessions, dropped = library.database.execute(f"{parts} WHERE session IN {keys}", parameters).fetchone()
    failed = library.database.value(f"SELECT count(*) FROM distil_failures WHERE session IN {keys}", *parameters)
    return DistilCounts(sessions, failed, int(dropped))
