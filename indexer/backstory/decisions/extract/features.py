"""What the scorer knows of a candidate. A feature is a string, `family:value`, that is present or not."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from backstory.decisions import wording
from backstory.decisions.extract.candidates import Candidate, is_question
from backstory.decisions.extract.situation import Situation, Voice
from backstory.text.prose import sentences

PLAIN_CHOICE = "argument:plain choice"
"""The user declares it, overrules the agent or sets one way against another; the agent does the last and says why; or
an approved plan lists it as decided or ruled out."""

_WORD = re.compile(r"(`)[^`\n]*`|([^\W\d_]+(?:'[a-z]+)?|[—→?:;(])|\d+")
_SHORTEST_CLAIM = 20
_CODE, _NUMBER = "`", "<number>"
_CUES = {
    "contrast": wording.CONTRAST,
    "change": wording.WEAK_CONTRAST,
    "reason": wording.REASON,
    "explanation": wording.WEAK_REASON,
    "commitment": wording.COMMITMENT,
    "intent": wording.INTENT,
    "choice": wording.CHOICE,
    "restriction": wording.RESTRICTION,
    "refusal": wording.REFUSAL,
    "recommendation": wording.RECOMMENDATION,
    "hedge": wording.HEDGE,
    "narration": wording.NARRATION,
    "housekeeping": wording.HOUSEKEEPING,
    "one-off": wording.ONE_OFF,
    "problem": wording.PROBLEM,
}
_PARTS_OF_AN_ARGUMENT = {
    "will": {"commitment", "intent", "choice"},
    "alternative": {"contrast", "change", "refusal"},
}
_DOUBTS = {"hedge", "narration", "housekeeping", "one-off"}
_SECTIONS = {
    "decisions": wording.DECISIONS_TITLE,
    "refusals": wording.REFUSALS_TITLE,
    "remedy": wording.REMEDY_TITLE,
    "background": wording.BACKGROUND_TITLE,
    "diagnosis": wording.DIAGNOSIS_TITLE,
    "checks": wording.CHECKS_TITLE,
}
_SECTIONS_OF_CHOICES = ("section:decisions", "section:refusals")


def features(candidate: Candidate, situation: Situation) -> set[str]:
    text, block = situation.turn.text, candidate.block
    quote, introduction = text[candidate.start : candidate.end], candidate.introduction
    words, of_headings = _words(quote), _of_headings(block.headings, block.number == 0)
    return {
        *(f"form:{fact}" for fact in _form(candidate, situation, words)),
        *(feature for sentence in sentences(quote) for feature in _of_sentence(sentence, situation)),
        *(f"word:{word}" for word in words),
        *(f"pair:{first} {second}" for first, second in pairwise(words)),
        *(f"opening:{' '.join(words[:count])}" for count in (1, 2)),
        *(f"said:{situation.voice} {word}" for word in words),
        *(f"intro:{word}" for word in (_words(text[introduction.start : introduction.end]) if introduction else ())),
        *of_headings,
        *[PLAIN_CHOICE] * (situation.voice is Voice.PLAN and not of_headings.isdisjoint(_SECTIONS_OF_CHOICES)),
    }


def _of_sentence(sentence: str, situation: Situation) -> Iterator[str]:
    """Its cues, and the parts of an argument that it gives with no doubt about them."""
    plain, is_users = wording.plain(sentence), situation.voice is Voice.USER
    cues = {name for name, cue in _CUES.items() if cue.search(plain)}
    yield from (f"cue:{name}" for name in cues)
    lays_down = is_users and ("contrast" in cues or wording.DECLARATION.search(plain))
    # A rule about commits or imports is no chore.
    doubts = cues & _DOUBTS - ({"housekeeping"} if lays_down else set())
    if is_question(sentence) or any(_CUES[name].search(_claim(plain)) for name in doubts):
        return
    for part in (part for part, signs in _PARTS_OF_AN_ARGUMENT.items() if cues & signs):
        yield from (f"argument:{part}", f"argument:{part} {is_users}")
    overrules = is_users and situation.before is not None and "refusal" in cues
    if lays_down or overrules or {"contrast", "reason"} <= cues:
        yield PLAIN_CHOICE


def _claim(sentence: str) -> str:
    """Without its reason and its alternative, which may well be worded as doubts."""
    cues = (cue.search(sentence, _SHORTEST_CLAIM) for cue in (wording.REASON, wording.WEAK_REASON, wording.CONTRAST))
    return sentence[: min((cue.start() for cue in cues if cue), default=None)]


def _form(candidate: Candidate, situation: Situation, words: list[str]) -> Iterator[str]:
    turn, sequel, block = situation.turn, situation.sequel, candidate.block
    quote, length = turn.text[candidate.start : candidate.end], _magnitude(len(words) ** 2)
    yield from (situation.voice, candidate.shape, f"length {length}", f"reply {situation.reaction}")
    yield f"code {10 * words.count(_CODE) // len(words)}"
    yield f"sentences {min(quote.count('. '), 3)}"
    marks = {"bold": quote.startswith("**"), "stop": quote.endswith("."), "introduced": candidate.introduction}
    yield from (name for name, is_there in marks.items() if is_there)
    facts = (
        candidate.shape,
        f"length {length // 2}",
        f"block {min(block.number, 3)}",
        f"depth {min(len(block.headings), 3)}",
        f"message {_magnitude(len(turn.text)) // 2}",
        f"offset {_magnitude(candidate.start // 50)}",
        f"last {candidate.end == len(turn.text)}",
        f"edits {sequel.edits_at_once} {bool(sequel.edited)}",
        f"{turn.kind} first {situation.before is None}",
    )
    yield from (f"{situation.voice} {fact}" for fact in facts)


@lru_cache(maxsize=64)
def _of_headings(headings: tuple[str, ...], opens_section: bool) -> frozenset[str]:
    # The outermost of several headings is the title, which may well be "Fix the tests".
    own, outer = " ".join(headings[-1:]).lower(), [heading.lower() for heading in headings[1:-1]]
    sections = [name for name, title in _SECTIONS.items() if title.search(own)]
    return frozenset(
        [
            *(f"heading:{word}" for word in _words(own)),
            *(f"outer:{word}" for heading in outer for word in _words(heading)),
            *(f"section:{name}" for name in sections),
            *(f"section:opens {name}" for name in sections if opens_section),
            *(f"section:within {name}" for name, title in _SECTIONS.items() if any(map(title.search, outer))),
        ]
    )


def _words(text: str) -> list[str]:
    """All code is one word, and so are all numbers: which they are belongs to the project."""
    return [code or word or _NUMBER for code, word in _WORD.findall(text.lower().replace("’", "'"))]


def _magnitude(count: int) -> int:
    return int(math.log2(count + 1))
