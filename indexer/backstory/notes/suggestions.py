"""What is worth inserting at a place."""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from backstory.citations import Citation
from backstory.decisions.catalog import LIKELY, DecisionHit, Decisions
from backstory.decisions.lookup.embeddings import embedded
from backstory.domain.decisions import Decision
from backstory.notes.answering import answer_scores
from backstory.search.index.passages import PROSE
from backstory.search.index.texts import Passage
from backstory.search.nearby import Neighbourhood, Quotable
from backstory.search.query.parsing import Query

_MOST_DECISIONS, _MOST_PASSAGES, _MOST_PASSAGES_OF_A_SESSION = 2, 4, 2
_SESSIONS_READ, _CONSIDERED = 4, 20
_BARELY_BEGUN = 3
_LEAST_FOR_THE_BEST, _LEAST_FOR_ANOTHER, _LEAST_FOR_A_DECISION = 0.2, 0.3, 0.4
_FOR_A_DECISION, _FOR_HOLDING_ONE = 0.3, 2.0
"""In log-odds."""
_FAR_BEHIND = 7.0
_MUCH_THE_SAME = 0.7


def for_a_note(decisions: Decisions, topic: str, cited: Collection[Citation]) -> list[DecisionHit | Passage]:
    """Whichever answers best comes first."""
    searcher = decisions.searcher()
    hits = searcher.search(Query(topic), _SESSIONS_READ, PROSE)
    hits = [hit for hit in hits if hit.relevance >= (_LEAST_FOR_THE_BEST if hit is hits[0] else _LEAST_FOR_ANOTHER)]
    if not hits:
        return []
    model = searcher.models.embedder
    near = Neighbourhood(decisions.library, searcher, hits, embedded(model, topic) if model else None)
    decided = [
        (hit, quotable) for hit in decisions.search(topic, _CONSIDERED) if (quotable := near.of_decision(hit.decision))
    ]
    spent = [q.passage for hit, q in decided if hit.decision.is_superseded or Citation.of(hit.decision) in cited]
    decided = [(hit, quotable) for hit, quotable in decided if hit.relevance >= _LEAST_FOR_A_DECISION]
    candidates: list[tuple[DecisionHit | Passage, Quotable]] = [*decided, *((q.passage, q) for q in near.thoughts())]
    scores = answer_scores(topic, [quotable for _, quotable in candidates])
    made = [decision for hit in hits for decision in decisions.of_session(hit.passage.session, minor=True)]
    scored = [
        (score + _FOR_A_DECISION * isinstance(offer, DecisionHit) + _FOR_HOLDING_ONE * _decides(q.passage, made), offer)
        for score, (offer, q) in zip(scores, candidates, strict=True)
    ]
    scored.sort(key=lambda pair: -pair[0])
    relevant = [hit for hit, _ in decided]
    ranked = [_or_its_decision(offer, relevant) for score, offer in scored if score >= scored[0][0] - _FAR_BEHIND]
    return _distinct(decisions, ranked, cited, spent)


def for_code(decisions: Decisions, topic: str, path: str, cited: Collection[Citation]) -> list[DecisionHit]:
    """`path` is relative to the checkout."""
    hits = decisions.search(f"{topic} {PurePosixPath(path).stem} ", _CONSIDERED)
    here = [hit for hit in hits if path in hit.decision.files]
    return _current_ones(decisions, [*here, *(hit for hit in hits if hit.relevance >= LIKELY)], cited)[:_MOST_DECISIONS]


def as_typed(decisions: Decisions, typed: str, cited: Collection[Citation]) -> list[DecisionHit]:
    """The newest, until something is typed. A word that is only begun does not empty the list."""
    finished = typed.rpartition(" ")[0]
    if typed.strip():
        hits = decisions.search(typed, _CONSIDERED)
        if not hits and not typed[-1].isspace() and (finished.strip() or len(typed) <= _BARELY_BEGUN):
            return as_typed(decisions, f"{finished} ", cited)
    else:
        hits = [DecisionHit(each, decisions.session_of(each), 0) for each in decisions.all()[:_CONSIDERED]]
    return _current_ones(decisions, hits, cited)


def _or_its_decision(offer: DecisionHit | Passage, hits: Iterable[DecisionHit]) -> DecisionHit | Passage:
    """A decision takes the place of a passage that says little more."""
    if isinstance(offer, DecisionHit):
        return offer
    held = (hit for hit in hits if hit.decision.quote in offer.text)
    return next((hit for hit in held if len(hit.decision.statement) >= _MUCH_THE_SAME * len(offer.text)), offer)


def _distinct(
    decisions: Decisions, ranked: list[DecisionHit | Passage], cited: Collection[Citation], spent: list[Passage]
) -> list[DecisionHit | Passage]:
    """The best few. No passage repeats what is `spent` or another passage."""
    offers: list[DecisionHit | Passage] = []
    decided: list[Decision] = []
    quoted: list[Passage] = []
    for offer in ranked:
        if isinstance(offer, DecisionHit):
            for current in _current_ones(decisions, [offer], [*cited, *map(Citation.of, decided)])[
                : _MOST_DECISIONS - len(decided)
            ]:
                decided.append(current.decision)
                offers.append(current)
        elif len(quoted) < _MOST_PASSAGES and offer.turn and Citation(offer.session.id, offer.turn.id) not in cited:
            has_room = sum(other.session == offer.session for other in quoted) < _MOST_PASSAGES_OF_A_SESSION
            if has_room and not any(_repeats(offer, other) for other in (*spent, *quoted)):
                quoted.append(offer)
                offers.append(offer)
    return offers


def _decides(passage: Passage, made: Iterable[Decision]) -> float:
    """The probability that it holds a decision."""
    here = (each for each in made if passage.turn and each.turn == passage.turn.id)
    held = (each for each in here if each.start < passage.end and passage.start < each.start + len(each.quote))
    return max((each.confidence for each in held), default=0)


def _repeats(one: Passage, other: Passage) -> bool:
    return one.text == other.text or (one.turn == other.turn and one.start < other.end and other.start < one.end)


def _current_ones(decisions: Decisions, hits: Iterable[DecisionHit], cited: Collection[Citation]) -> list[DecisionHit]:
    """With each superseded decision replaced by its successor, and without those that are cited already."""
    found: dict[Citation, DecisionHit] = {}
    for hit in hits:
        current = decisions.current(hit.decision)
        if not current.is_superseded and (citation := Citation.of(current)) not in cited:
            found.setdefault(citation, DecisionHit(current, decisions.session_of(current), hit.relevance))
    return list(found.values())
