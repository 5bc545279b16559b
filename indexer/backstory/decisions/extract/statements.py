"""Describe a candidate that scored as a decision: what it answers, what it turns down, and why it was picked."""

from msgspec.structs import replace

from backstory.decisions import parts, wording
from backstory.decisions.extract.candidates import LONGEST_QUOTE, Candidate
from backstory.decisions.extract.leads import lead_of
from backstory.decisions.extract.situation import Situation, Voice
from backstory.decisions.extract.trimming import trimmed
from backstory.decisions.terms import overlap, terms_of
from backstory.domain import Session
from backstory.domain.decisions import Decision, Verdict
from backstory.text.plain import shorten
from backstory.text.prose import blocks, sentences

_EVIDENCE = {
    f"form:{Voice.USER}": "in the user's own words",
    f"form:{Voice.PLAN}": "in a plan that the user approved",
    "section:decisions": "listed as a decision",
    "section:refusals": "listed as ruled out",
    "cue:commitment": "worded as a decision",
    "cue:contrast": "names the alternative",
    "cue:change": "replaces something",
    "cue:refusal": "turns something down",
    "cue:reason": "gives a reason",
}
_RESEMBLANCE = "resembles the decisions of other projects"
_LAST_WORDS = 4000


def described(session: Session, situation: Situation, candidate: Candidate, features: set[str]) -> Decision:
    quote = trimmed(situation.turn.text, candidate)
    decision = parts.quoted_decision(session, situation.turn, quote.start, quote.end)
    is_planned = situation.voice is Voice.PLAN
    decision = replace(
        decision,
        lead=lead_of(candidate, situation),
        evidence=tuple(phrase for feature, phrase in _EVIDENCE.items() if feature in features) or (_RESEMBLANCE,),
        context=_background(situation.turn.text[: candidate.start]) if is_planned else "",
        is_argued_in_a_plan=is_planned and "cue:reason" in features,
    )
    if decision.kind is Verdict.CHOSEN and "section:refusals" in features:
        return parts.turned_down(decision)
    if decision.kind is Verdict.REJECTED and situation.voice is Voice.USER:
        return _with_what_was_refused(decision, situation.agent_said)
    return decision


def _background(plan: str) -> str:
    """The sentence with which a plan begins to say why it is needed."""
    for block in blocks(plan):
        if block.headings and wording.BACKGROUND_TITLE.match(block.headings[-1].lower()):
            return shorten(sentences(plan[block.start : block.end])[0], LONGEST_QUOTE)
    return ""


def _with_what_was_refused(refusal: Decision, agent_said: str) -> Decision:
    """The agent's sentence says more of the idea than "don't do that" does, so it becomes the context."""
    named, text = terms_of(refusal.alternative), agent_said[-_LAST_WORDS:]
    for said in reversed([each for block in blocks(text) for each in sentences(text[block.start : block.end])]):
        if overlap(named, terms_of(said)) >= 0.5 if named else wording.RECOMMENDATION.search(wording.plain(said)):
            proposal = shorten(said, LONGEST_QUOTE)
            return replace(
                refusal, context=proposal, alternative=refusal.alternative if named else parts.suggested_in(proposal)
            )
    return refusal
