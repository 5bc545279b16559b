"""Whether a sentence proposes what an earlier decision turned down. A false alarm costs more than a missed one."""

from enum import Enum, auto
from heapq import nlargest

from msgspec import Struct

from backstory.decisions import parts, wording
from backstory.decisions.catalog import Decisions
from backstory.decisions.extract.candidates import LONGEST_QUOTE
from backstory.decisions.lookup.embeddings import embedded
from backstory.decisions.lookup.register import Register, RegisterEntry
from backstory.decisions.terms import Finding, Terms, chosen_text, is_deliberate_refusal, terms_of
from backstory.domain.decisions import Decider, Decision, Verdict
from backstory.models.embedder import Embedder
from backstory.models.vectors import Vectors

_NEAREST = 5
_SAME_IDEA, _SAME_SUBJECT, _SAME_QUESTION = 0.5, 0.45, 0.55
_CONSTANT, _COSINE, _SHARE_NAMED, _TELLING_WORDS = -11.7, 10.3, 6.2, 4.8
"""Log-odds, fitted to model-written notes. At 0, a hint is right seven times in ten."""
_TELLING_ENOUGH = 12


class Phrasing(Enum):
    PROPOSAL = auto()
    INSTRUCTION = auto()
    """Or it stands in a list of plans, as much that proposes nothing does."""
    OTHER = auto()


class Proposal(Struct, frozen=True):
    text: str
    """Without what the sentence sets itself against."""
    phrasing: Phrasing


def proposal_in(sentence: str, heading: str) -> Proposal | None:
    """None for a sentence that cannot be one."""
    if len(sentence) > LONGEST_QUOTE:
        return None
    text, affirmed = wording.plain(sentence), parts.affirmed(sentence)
    if wording.NEGATION.search(wording.plain(affirmed)):
        return None
    if wording.PROPOSAL.search(text):
        return Proposal(affirmed, Phrasing.PROPOSAL)
    if wording.INSTRUCTION.match(text) or wording.PROPOSALS_TITLE.search(heading.lower()):
        return Proposal(affirmed, Phrasing.INSTRUCTION)
    return None if wording.RETROSPECT.search(text) else Proposal(affirmed, Phrasing.OTHER)


def earlier_rejection(decisions: Decisions, proposal: Proposal, section_text: str) -> Decision | None:
    """`section_text` is the paragraph and the heading."""
    register, model = decisions.register, decisions.searcher().models.embedder
    register.refresh()
    terms = terms_of(proposal.text)
    holders = {entry for term in terms for entry in register.refusers.get(term, ())}
    matches = [] if proposal.phrasing is Phrasing.OTHER else _refused(decisions, proposal, holders, section_text)
    matches += _passed_over(register, model, proposal, holders) if model else ()
    listed = filter(None, map(register.shown, matches))
    rejections = (decision for decision in listed if not (decision.is_superseded or decision.possibly_changed_by))
    return max(rejections, key=lambda decision: (decision.confidence, decision.time), default=None)


def _refused(
    decisions: Decisions, proposal: Proposal, holders: set[RegisterEntry], section_text: str
) -> list[RegisterEntry]:
    """By the decisions' own words."""
    model, terms = decisions.searcher().models.embedder, terms_of(proposal.text)
    is_explicit = proposal.phrasing is Phrasing.PROPOSAL
    deliberate = (entry for entry in holders if is_deliberate_refusal(entry.finding.decision))
    matches = [entry for entry in deliberate if any(refused <= terms for refused in entry.finding.refused)]
    if model is None:
        matches = [entry for entry in matches if _is_beyond_doubt(entry.finding, terms_of(section_text))]
    elif matches or (is_explicit and decisions.register.refusers):
        vector = embedded(model, proposal.text)
        matches += _paraphrased(decisions, model, vector) if is_explicit else ()
        matches = [entry for entry in matches if _is_on_the_subject(entry.finding, model, vector)]
    return [entry for entry in matches if not _agrees(entry.finding, terms)]


def _passed_over(
    register: Register, model: Embedder, proposal: Proposal, holders: set[RegisterEntry]
) -> list[RegisterEntry]:
    """By a language model's account, which names the alternative where a quote seldom does."""
    terms = terms_of(proposal.text)
    by_words = {entry: _odds_by_words(register, entry.finding, terms) for entry in holders}
    hopeful = [entry for entry in nlargest(_NEAREST, by_words, by_words.__getitem__) if by_words[entry] + _COSINE > 0]
    if not hopeful:
        return []
    vector = embedded(model, proposal.text)
    return [entry for entry in hopeful if by_words[entry] + _COSINE * _cosine(model, vector, _choice(entry)) > 0]


def _odds_by_words(register: Register, finding: Finding, terms: Terms) -> float:
    """How much of the alternative is named, and how much of that tells it from what was chosen."""
    said, alternative = finding.decision.distilled, finding.passed_over
    if said is None or not alternative:
        return _CONSTANT
    telling = alternative if finding.decision.kind is Verdict.REJECTED else alternative - terms_of(said.statement)
    named, whole, told = (
        sum(map(register.rarity, each)) for each in (alternative & terms, alternative, telling & terms)
    )
    return _CONSTANT + _SHARE_NAMED * named / whole + _TELLING_WORDS * min(told / _TELLING_ENOUGH, 1)


def _choice(entry: RegisterEntry) -> str:
    said = entry.finding.decision.distilled
    return f"{said.statement} {said.passed_over}" if said else ""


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
