"""The words that a quote needs before it in order to stand alone."""

from backstory.decisions import wording
from backstory.decisions.extract.candidates import Candidate, is_question
from backstory.decisions.extract.options import menu_in
from backstory.decisions.extract.situation import Situation
from backstory.text.prose import Span, blocks, sentence_spans

_LONGEST_LEAD = 400
_SHORT_QUOTE = 120
_FEWEST_WORDS = 3
_LAST_WORDS = 1500


def lead_of(candidate: Candidate, situation: Situation) -> str:
    text = situation.turn.text
    quote = text[candidate.start : candidate.end]
    plain = wording.plain(quote)
    if candidate.start == 0 and (replied_to := _replied_to(quote, situation.agent_said)):
        return replied_to
    leans = bool(wording.LEANING.match(plain))
    needed = (candidate.previous if leans and not candidate.block.is_item else None, candidate.introduction)
    if lead := next(filter(None, (_telling(text, span) for span in needed if span)), ""):
        return lead
    heading = " ".join(candidate.block.headings[-1:])
    is_specific = len(heading.split()) >= _FEWEST_WORDS or "`" in heading
    return heading if is_specific and (leans or len(quote) < _SHORT_QUOTE) else ""


def last_question(text: str) -> str:
    """The one with which a message hands back to the user, if it does."""
    asked = [text[each.start : each.end] for each in _last_sentences(text) if is_question(text[each.start : each.end])]
    return asked[-1] if asked and len(asked[-1]) <= _LONGEST_LEAD else ""


def _replied_to(reply: str, agent_said: str) -> str:
    """The option that the reply picks, or the question that it says yes or no to."""
    menu = menu_in(agent_said)
    if option := menu and menu.picked_by(reply):
        return agent_said[option.start : option.end]
    return last_question(agent_said) if wording.YES_OR_NO.match(wording.plain(reply)) else ""


def _last_sentences(text: str) -> list[Span]:
    late = (block for block in blocks(text) if block.end > len(text) - _LAST_WORDS)
    return [sentence for block in late for sentence in sentence_spans(text, block.start, block.end)]


def _telling(text: str, span: Span) -> str:
    """Neither "Changes:" nor "The fix is in place:" tells anything."""
    lead = text[span.start : span.end]
    plain = wording.plain(lead)
    is_empty = len(lead.split()) <= _FEWEST_WORDS or wording.FORMALITY.fullmatch(plain) or wording.REPORT.search(plain)
    return "" if is_empty or len(lead) > _LONGEST_LEAD else lead
