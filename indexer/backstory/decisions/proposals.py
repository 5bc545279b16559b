"""Whether a sentence proposes what an earlier decision turned down. A false alarm costs more than a missed one."""

from msgspec import Struct

from backstory.decisions import parts, wording
from backstory.decisions.catalog import Decisions
from backstory.decisions.extract.candidates import LONGEST_QUOTE
from backstory.decisions.lookup.embeddings import embedded
from backstory.decisions.lookup.register import RegisterEntry
from backstory.decisions.terms import Finding, Terms, chosen_text, terms_of
from backstory.domain import Decider, Decision
from backstory.models.embedder import Embedder
from backstory.models.vectors import Vectors

_NEAREST = 5
_SAME_IDEA, _SAME_SUBJECT, _SAME_QUESTION = 0.5, 0.45, 0.55


class Proposal(Struct, frozen=True):
    text: str
    """Without what the sentence sets itself against."""
    is_explicit: bool
    """Otherwise it only reads as an instruction, or stands in a list of plans, as much that proposes nothing does."""


def proposal_in(sentence: str, heading: str) -> Proposal | None:
    if len(sentence) > LONGEST_QUOTE:
        return None
    text, affirmed = wording.plain(sentence), parts.affirmed(sentence)
    is_explicit = bool(wording.PROPOSAL.search(text))
    may_be_one = is_explicit or wording.INSTRUCTION.match(text) or wording.PROPOSALS_TITLE.search(heading.lower())
    is_negated = may_be_one and wording.NEGATION.search(wording.plain(affirmed))
    return Proposal(affirmed, is_explicit) if may_be_one and not is_negated else None


def earlier_rejection(decisions: Decisions, proposal: Proposal, section_text: str) -> Decision | None:
    """`section_text` is the paragraph and the heading."""
    register, model = decisions.register, decisions.searcher().models.embedder
    register.refresh()
    terms = terms_of(proposal.text)
    holders = {entry for term in terms for entry in register.refusers.get(term, ())}
    matches = [entry for entry in holders if any(refused <= terms for refused in entry.finding.refused)]
    if model is None:
        matches = [entry for entry in matches if _is_beyond_doubt(entry.finding, terms_of(section_text))]
    elif matches or (proposal.is_explicit and register.refusers):
        vector = embedded(model, proposal.text)
        matches += _paraphrased(decisions, model, vector) if proposal.is_explicit else ()
        matches = [entry for entry in matches if _is_on_the_subject(entry.finding, model, vector)]
    standing = (register.shown(entry) for entry in matches if not _agrees(entry.finding, terms))
    rejections = (decision for decision in standing if decision and not decision.is_superseded)
    return max(rejections, key=lambda decision: (decision.confidence, decision.time), default=None)


def _paraphrased(decisions: Decisions, model: Embedder, vector: Vectors) -> list[RegisterEntry]:
    """Near what a decision turned down, and nearer to that than to what it chose."""
    nearest = decisions.refusals.cosines(vector, decisions.refusals.nearest(vector, _NEAREST))
    return [
        entry
        for entry, cosine in nearest.items()
        if cosine >= _SAME_IDEA and cosine > _cosine(model, vector, chosen_text(entry.finding.decision))
    ]


def _is_on_the_subject(finding: Finding, model: Embedder, vector: Vectors) -> bool:
    cosine = max(_cosine(model, vector, text) for text in (finding.decision.quote, finding.decision.context))
    return cosine >= (_SAME_QUESTION if finding.is_answer else _SAME_SUBJECT)


def _cosine(model: Embedder, vector: Vectors, text: str) -> float:
    return float(vector @ embedded(model, text)) if text.strip() else 0


def _is_beyond_doubt(finding: Finding, around: Terms) -> bool:
    """By words alone: the user ruled it out in so many words, and the subject is named as well."""
    subject = (finding.terms | finding.background).difference(*finding.refused)
    return finding.decision.by is Decider.USER and not finding.is_answer and not subject.isdisjoint(around)


def _agrees(finding: Finding, terms: Terms) -> bool:
    """It names what was chosen, as one that weighs the options does."""
    return bool(finding.chosen) and finding.chosen <= terms
