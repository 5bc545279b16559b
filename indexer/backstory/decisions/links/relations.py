"""Whether one decision restates or reverses another. A missed link costs less than a false one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from backstory.decisions.terms import Finding, Terms, chosen_text, overlap, terms_of
from backstory.domain.decisions import Decider, Decision, Mark
from backstory.library.links import Relation

_RESTATED_IN_A_SESSION = 0.6
_RESTATED_ELSEWHERE = 0.75
_SAME_MEANING, _SAME_SUBJECT, _OTHER_SUBJECT = 0.7, 0.6, 0.35
_SAME_QUESTION = 0.6
_PARAPHRASED = 0.65
_TERMS_THAT_NAME_A_SUBJECT = 3
_CODE = re.compile(r"`[^`\n]+`")
_ADDING, _REMOVING = terms_of("add enable show include restore"), terms_of("remove drop delete disable hide exclude")
_RECENT = 100


def folded(findings: Iterable[Finding]) -> list[list[Finding]]:
    """One session's statements, grouped by decision. The first of each group stands for it."""
    groups: list[list[Finding]] = []
    for new in findings:
        group = next((group for group in reversed(groups[-_RECENT:]) if _repeats(group[0], new)), None)
        if group is None:
            groups.append([new])
        else:
            group.insert(0 if _standing(new) > _standing(group[0]) else len(group), new)
    return groups


def relation(earlier: Finding, later: Finding, cosine: float | None) -> Relation | None:
    """`cosine` is between their vectors, if they have them."""
    if reverses(earlier, later, cosine):
        return _change_of_mind(earlier, later)
    shared = len(earlier.terms & later.terms) / max(len(earlier.terms | later.terms), 1)
    is_paraphrase = (cosine or 0) >= _SAME_MEANING and overlap(earlier.terms, later.terms) >= _PARAPHRASED
    if shared < _RESTATED_ELSEWHERE and not is_paraphrase:
        return None
    if _undoes(earlier, later):
        return _change_of_mind(earlier, later)
    if not _agree(earlier, later):
        return None
    return Relation.ECHOES if earlier.decision.confidence > later.decision.confidence else Relation.RESTATES


def reverses(earlier: Finding, later: Finding, cosine: float | None = None) -> bool:
    """On one subject, the later turns down what the earlier chose, or chooses what it turned down."""
    if earlier.decision.turn == later.decision.turn or (cosine is not None and cosine < _OTHER_SUBJECT):
        return False
    disputed = _disputed(later, earlier) or _disputed(earlier, later)
    if not disputed:
        return False
    one, other = earlier.terms - disputed, later.terms - disputed
    shares_subject = len(one & other) >= 2 and overlap(one, other) >= 0.3
    return shares_subject or len(disputed) >= _TERMS_THAT_NAME_A_SUBJECT or (cosine or 0) >= _SAME_SUBJECT


def _change_of_mind(earlier: Finding, later: Finding) -> Relation | None:
    """An agent's words seem to reverse a decision far more often than they do, mostly by reporting on it."""
    is_the_users = all(each.decision.by is Decider.USER for each in (earlier, later))
    return Relation.REVERSES if is_the_users else None


def _disputed(refuser: Finding, chooser: Finding) -> Terms | None:
    """What one of them turns down and the other chooses."""
    if refuser.is_answer and not (chooser.is_answer and overlap(refuser.terms, chooser.terms) >= _SAME_QUESTION):
        return None  # An option's label means little away from its question.
    own_choice = refuser.chosen - chooser.terms
    if refuser.chosen and not own_choice:
        return None
    agreed = frozenset().union(*chooser.refused)
    return next((terms for terms in refuser.refused if terms <= chooser.chosen and terms.isdisjoint(agreed)), None)


def _undoes(one: Finding, other: Finding) -> bool:
    """Of two statements that are otherwise alike, one only adds and the other only removes."""
    verbs = {(bool(each.chosen & _ADDING), bool(each.chosen & _REMOVING)) for each in (one, other)}
    return verbs == {(True, False), (False, True)}


def _agree(one: Finding, other: Finding) -> bool:
    """Two statements may differ in nothing but a figure, a name in code or an answer."""
    figures = [{term for term in finding.chosen if term.isdigit()} for finding in (one, other)]
    differ = (all(figures) and figures[0] != figures[1]) or _name_other_code(one.decision, other.decision)
    if differ or _undoes(one, other) or one.decision.kind is not other.decision.kind:
        return False
    if one.is_answer and other.is_answer:
        return one.chosen == other.chosen
    is_answered_alike = (
        not (one.is_answer or other.is_answer) or one.chosen <= other.chosen or other.chosen <= one.chosen
    )
    return is_answered_alike or overlap(one.chosen, other.chosen) >= _PARAPHRASED


def _name_other_code(one: Decision, other: Decision) -> bool:
    ours, theirs = _chosen_code(one), _chosen_code(other)
    return bool(ours and theirs) and ours.isdisjoint(theirs)


@lru_cache(maxsize=1024)
def _chosen_code(decision: Decision) -> frozenset[str]:
    return frozenset(_CODE.findall(chosen_text(decision)) if "`" in decision.quote + decision.answer else ())


def _repeats(old: Finding, new: Finding) -> bool:
    one, other = old.decision, new.decision
    if one.mark is not Mark.NONE and other.mark is not Mark.NONE:
        return False
    overlaps = other.start < one.start + len(one.quote) and one.start < other.start + len(other.quote)
    if overlaps and one.turn == other.turn:
        return True
    if old.is_answer and new.is_answer and overlap(old.terms, new.terms) < _RESTATED_ELSEWHERE:
        return False
    return overlap(old.terms, new.terms) >= _RESTATED_IN_A_SESSION and _agree(old, new) and not reverses(old, new)


def _standing(finding: Finding) -> tuple[bool, float]:
    return finding.decision.mark is not Mark.NONE, finding.decision.confidence
