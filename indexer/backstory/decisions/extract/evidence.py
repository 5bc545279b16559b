"""Weigh what speaks for and against a statement being a decision."""

import math
import re
from enum import Enum

from backstory.decisions import wording
from backstory.text.prose import Block

_EVEN_ODDS = 3.0
_LABEL = re.compile(r"[^:.]{1,40}:")
_FEWEST_WORDS = 3
_SHORTEST_CLAIM = 20
_PROSE_WORD = re.compile(r"(?<![^\s(*])[^\W\d_]{2,}(?![^\s,.;:!?)*'])")


class Sign(Enum):
    """Each has a phrase for the user, and a weight in log-odds."""

    ANSWER = ("the user answered a question", 6.0)
    APPROVED = ("in a plan that the user approved", 1.0)
    USER = ("in the user's own words", 1.5)
    OVERRULED = ("the user overruled the agent", 1.5)
    ACCEPTED = ("the user accepted the recommendation", 3.0)
    DECLINED = ("the user declined the suggestion", 3.5)
    ACTED_ON = ("an edit followed", 0.5)
    LISTED = ("listed as a decision", 2.5)
    RULED_OUT = ("listed as ruled out", 1.5)
    REMEDY = ("the remedy for a stated problem", 2.0)
    CONTRAST = ("names the alternative", 2.0)
    CHANGE = ("replaces something", 1.0)
    REASON = ("gives a reason", 1.4)
    EXPLANATION = ("adds an explanation", 0.75)
    COMMITMENT = ("worded as a decision", 2.0)
    INTENT = ("says what is wanted", 1.1)
    RESTRICTION = ("sets a limit", 0.75)
    REFUSAL = ("turns something down", 1.4)
    UNFULFILLED = ("announced, but no edit followed", -1.0)
    HEDGED = ("tentative", -2.0)
    DESCRIPTION = ("describes how things are", -1.5)
    NARRATION = ("tells of the next step", -2.0)
    HOUSEKEEPING = ("about routine work", -2.0)
    CHECK = ("in a list of checks", -3.0)

    def __init__(self, phrase: str, weight: float) -> None:
        self.phrase, self.weight = phrase, weight


_WORDING = (
    ((Sign.CONTRAST, wording.CONTRAST), (Sign.CHANGE, wording.WEAK_CONTRAST)),
    ((Sign.REASON, wording.REASON), (Sign.EXPLANATION, wording.WEAK_REASON)),
    (
        (Sign.COMMITMENT, wording.COMMITMENT),
        (Sign.INTENT, wording.INTENT),
        (Sign.INTENT, wording.CHOICE),
        (Sign.INTENT, wording.OWN_INTENT),
    ),
    ((Sign.REFUSAL, wording.REFUSAL), (Sign.REFUSAL, wording.OMISSION), (Sign.RESTRICTION, wording.RESTRICTION)),
)
"""Of each group, only the first that matches counts."""


def confidence(signs: set[Sign]) -> float:
    """0.5 where the signs just suffice."""
    return round(1 / (1 + math.exp(_EVEN_ODDS - sum(sign.weight for sign in signs))), 2)


def phrases(signs: set[Sign]) -> tuple[str, ...]:
    return tuple(sign.phrase for sign in Sign if sign in signs)


def is_statement(sentence: str) -> bool:
    """Neither a question, nor a line of a log or of code."""
    words = len(_PROSE_WORD.findall(sentence))
    ending = sentence.rstrip("*) ")[-1:]
    is_lead_in = ending == ":" and words < 2 * _FEWEST_WORDS
    is_question = ending == "?" or (sentence[0].islower() and wording.QUESTION.match(sentence))
    return words >= _FEWEST_WORDS and words * 3 > len(sentence.split()) and not is_question and not is_lead_in


def signs_for(text: str) -> set[Sign]:
    """What a sentence's wording says in its favour. `text` is plain."""
    found = (next((sign for sign, cue in group if cue.search(text)), None) for group in _WORDING)
    return {sign for sign in found if sign}


def signs_against(text: str) -> set[Sign]:
    """A reason or an alternative may well be a possibility or a problem, so only what precedes them counts."""
    cues = (cue.search(text, _SHORTEST_CLAIM) for cue in (wording.REASON, wording.WEAK_REASON, wording.CONTRAST))
    claim = text[: min((cue.start() for cue in cues if cue), default=len(text))]
    doubts = (
        (Sign.HEDGED, wording.HEDGE),
        (Sign.DESCRIPTION, wording.PROBLEM),
        (Sign.NARRATION, wording.NARRATION),
        (Sign.HOUSEKEEPING, wording.HOUSEKEEPING),
    )
    return {sign for sign, cue in doubts if cue.search(claim)}


def signs_of_place(block: Block, opening: str) -> set[Sign]:
    """What the outline says of a block's first sentence, which is given plain."""
    title = block.headings[-1].lower() if block.headings else ""
    label = found[0] if (found := _LABEL.match(opening)) else ""
    if "decision" in label and len(label.split()) <= 3:
        return {Sign.LISTED}
    if wording.DECISIONS_TITLE.search(title) and len(title.split()) <= 6:
        return {Sign.LISTED}
    if wording.REMEDY_TITLE.match(label) or (wording.REMEDY_TITLE.match(title) and block.number == 0):
        return {Sign.REMEDY}
    return {Sign.RULED_OUT} if wording.REFUSALS_TITLE.search(title) else set()


def signs_of_section(block: Block) -> set[Sign]:
    # The outermost of several headings is the title, which may well be "Fix the tests".
    titles = [title.lower() for title in block.headings[1:] or block.headings]
    if any(wording.CHECKS_TITLE.search(title) for title in titles):
        return {Sign.CHECK}
    return {Sign.DESCRIPTION} if any(wording.DIAGNOSIS_TITLE.search(title) for title in titles) else set()
