"""Find the agent's own words about an edit."""

import re
from collections.abc import Iterator
from itertools import takewhile

from backstory.domain import Action, Kind, Role, Turn
from backstory.library.library import Library
from backstory.library.threads import ThreadPosition, said_after, turns_before
from backstory.library.touches import Touch
from backstory.provenance.reasons.paragraphs import gives_a_reason, paragraphs, passage_from
from backstory.provenance.reasons.topics import LEAST_RELEVANCE, Topic, merits

_MOST_TURNS = 40
_FULL_SENTENCE, _SHORTEST_REMARK = 80, 25
_LOOKS_AROUND = re.compile(
    r"(?i)\b(?:let me|I(?:'ll| need to)) (?:also |first )?(?:check|verify|view|look|read|see|find)\b"
)
_STATUS = re.compile(
    r"(?i)^.{0,40}\b(?:tests?(?: \w+)? pass|builds? (?:succeed|pass|is clean)|(?:plan|review) (?:complete|approved))"
    r"|^(?:now )?I (?:now )?have (?:all|everything|enough|the full|what)[^`]*$"
)
_LOOKING_AROUND = 0.4
_ADJACENT, _SUMMARY, _EARLIER = 1.0, 0.7, 0.6


def explanation_of(library: Library, point: ThreadPosition, touch: Touch, topic: Topic) -> str:
    """Of what the agent said since the last prompt: its words next to the edit, unless others say more of the code."""
    replies = ((paragraphs(turn.text), nearness) for turn, nearness in _replies_around(library, point, touch))
    candidates = [(parts, number, nearness) for parts, nearness in replies for number in range(len(parts))]
    scores = merits([parts[number] for parts, number, _ in candidates], topic)
    best, explanation = 0.0, ""
    for score, (parts, number, nearness) in zip(scores, candidates, strict=True):
        text, is_adjacent = passage_from(parts, number), nearness == _ADJACENT
        merit = (score + is_adjacent * (1 + gives_a_reason(text))) * nearness * min(len(text) / _FULL_SENTENCE, 1)
        merit *= _LOOKING_AROUND if _LOOKS_AROUND.search(text) and not gives_a_reason(text) else 1
        if (
            merit > best
            and not _STATUS.search(text)
            and (score >= LEAST_RELEVANCE or (is_adjacent and len(text) >= _SHORTEST_REMARK))
        ):
            best, explanation = merit, text
    return explanation


def is_finished_reply(turn: Turn) -> bool:
    """A reply that breaks off at a colon was announcing a tool call."""
    return turn.role is Role.ASSISTANT and turn.kind is Kind.MESSAGE and not turn.text.endswith(":")


def _replies_around(library: Library, point: ThreadPosition, touch: Touch) -> Iterator[tuple[Turn, float]]:
    """Each with its nearness. Words that were followed by the edit of another file were about that one."""
    nearness = _ADJACENT
    edited = _edited_paths(library.turns_by_key([touch.turn_key])[0].turn)
    for turn in takewhile(_is_the_agents, turns_before(library, point, _MOST_TURNS)):
        if turn.kind is Kind.MESSAGE:
            yield turn, nearness
        if turn.kind is Kind.MESSAGE or _edited_paths(turn) - edited:
            nearness = _EARLIER
    after = list(takewhile(_is_the_agents, said_after(library, point, _MOST_TURNS)))
    if after and is_finished_reply(after[-1]):
        are_only_words = nearness == _ADJACENT and len(after) == 1
        yield after[-1], _ADJACENT if are_only_words else _SUMMARY


def _is_the_agents(turn: Turn) -> bool:
    return turn.role is Role.ASSISTANT


def _edited_paths(turn: Turn) -> set[str]:
    return {touch.path for touch in turn.call.touches if touch.action is not Action.READ} if turn.call else set()
