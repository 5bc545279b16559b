"""Apply what the user said about a session's decisions, and group their statements."""

from collections.abc import Iterable

from msgspec.structs import replace

from backstory.decisions.links.relations import folded
from backstory.decisions.paraphrases import finding_of
from backstory.decisions.requoting import requoted_as_cited
from backstory.decisions.terms import Finding
from backstory.domain import Session
from backstory.domain.decisions import Decision, DecisionId, Mark
from backstory.library.library import Library
from backstory.library.links import Link
from backstory.library.marks import SavedMark, marks_of, successors_in

Group = list[Finding]
"""The statements of one decision. The first stands for them all."""

_CONFIRMED = "confirmed by the user"


def grouped(library: Library, session: Session, findings: list[Finding]) -> list[Group]:
    """A quote that the user marked, or named as a successor, is a decision whether or not extraction finds it."""
    saved = {each.id: each for each in marks_of(library, session)}
    marks = {id: each for id, each in saved.items() if each.mark is not Mark.NONE}
    named = successors_in(library, session)
    if marks or named:
        found = {finding.decision.id for finding in findings}
        missing = (id for id in dict.fromkeys([*marks, *named]) if id not in found)
        recovered = filter(None, (_recovered(library, session, id, saved.get(id), findings) for id in missing))
        findings = [
            _marked(finding, mark) if (mark := marks.get(finding.decision.id)) else finding
            for finding in sorted([*findings, *recovered], key=lambda finding: finding.decision.time)
        ]
    return [_weighed(group, named) for group in _folded_around_marks(findings)]


def is_the_users(group: Group, named: list[DecisionId]) -> bool:
    """Whether the user marked the decision, or it is among those `named` as successors. No guess may hide it then."""
    return any(finding.decision.mark is not Mark.NONE or finding.decision.id in named for finding in group)


def like_its_overlap(recovered: Decision, extracted: Iterable[Decision]) -> Decision:
    """A quote alone does not show that the user accepted or declined it, nor which files it led to."""
    other = next(filter(recovered.overlaps, extracted), None)
    if other is None:
        return recovered
    recovered = replace(recovered, by=other.by, files=other.files, context=other.context, evidence=other.evidence)
    recovered = replace(recovered, kind=other.kind, distilled=other.distilled) if other.distilled else recovered
    if other.is_declined_suggestion:
        refusal = {"kind": other.kind, "reason": other.reason, "alternative": other.alternative}
        return replace(recovered, is_declined_suggestion=True, **refusal)
    return recovered


def reversals(reversing: Iterable[Link], *, inferred: bool) -> dict[DecisionId, DecisionId]:
    """Those that a language model judged, and with `inferred` also those that the wording suggests."""
    return {link.earlier: link.later for link in reversing if link.is_judged or inferred}


def with_guess(decision: Decision, reversal: DecisionId | None) -> Decision:
    """There is nothing left to guess once the user has said that it stands, or what took its place."""
    is_settled = decision.mark in (Mark.CONFIRMED, Mark.DISMISSED) or decision.superseded_by
    return decision if reversal is None or is_settled else replace(decision, possibly_changed_by=reversal)


def _folded_around_marks(findings: list[Finding]) -> list[Group]:
    """A mark covers every unmarked quote that overlaps its own, whatever else that one resembles."""
    marked = [finding.decision for finding in findings if finding.decision.mark is not Mark.NONE]
    covered: dict[DecisionId | None, list[Finding]] = {None: []}
    for finding in findings:
        cover = next(filter(finding.decision.overlaps, marked), None) if finding.decision.mark is Mark.NONE else None
        covered.setdefault(cover.id if cover else None, []).append(finding)
    return [[*group, *covered.get(group[0].decision.id, ())] for group in folded(covered[None])]


def _weighed(group: Group, named: list[DecisionId]) -> Group:
    """A decision matters as much as the best of its statements, and is never minor once the user has had a say."""
    head, statements = group[0].decision, [finding.decision for finding in group]
    worth = max(each.worth for each in statements)
    is_minor = all(each.is_minor for each in statements) and not is_the_users(group, named)
    if (worth, is_minor) == (head.worth, head.is_minor):
        return group
    return [replace(group[0], decision=replace(head, worth=worth, is_minor=is_minor)), *group[1:]]


def _marked(finding: Finding, saved: SavedMark) -> Finding:
    decision = replace(finding.decision, mark=saved.mark, superseded_by=saved.successor)
    if saved.mark is Mark.CONFIRMED:
        decision = replace(decision, confidence=1.0, worth=1.0, evidence=(_CONFIRMED, *decision.evidence))
    return replace(finding, decision=decision)


def _recovered(
    library: Library, session: Session, id: DecisionId, saved: SavedMark | None, findings: list[Finding]
) -> Finding | None:
    found = library.find_turn(session.id, id.turn)
    decision = requoted_as_cited(library, session, found[1], id.quote_hash, saved) if found else None
    return finding_of(like_its_overlap(decision, (finding.decision for finding in findings))) if decision else None
