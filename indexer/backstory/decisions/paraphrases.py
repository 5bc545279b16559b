"""Decisions that a language model found, as findings like any other."""

import posixpath
from collections.abc import Iterator, Mapping
from itertools import takewhile

from msgspec.structs import replace

from backstory.decisions.requoting import quoted
from backstory.decisions.terms import Finding, terms_of
from backstory.domain import MAY_HAVE_HAPPENED, Action, Kind, Role, Session, Turn
from backstory.domain.decisions import Decision
from backstory.library import threads
from backstory.library.distilled import Coverage, DistilledDecision, one_per_quote, parts_of
from backstory.library.library import Library
from backstory.system import relative_to
from backstory.text.prose import Span

_CONFIDENCE = 0.95
_WORTH_OF_A_MAJOR, _WORTH_OF_A_MINOR = 0.8, 0.2
_MOST_FILES = 5


def with_distilled(library: Library, session: Session, scored: list[Finding]) -> list[Finding]:
    """An answer none of whose decisions passed the check is no reason to give up the scored ones."""
    parts = [part for part in parts_of(library, session.key) if not part.has_failed_every_check]
    if not parts:
        return scored
    read, thread, root = Coverage(parts), threads.main_thread(library, session, 0), library.checkout_of(session)
    positions = {turn.id: position for position, turn in thread.items()}
    findings = [each for each in scored if not read.holds(each.decision.turn, each.decision.start)]
    for found in one_per_quote(each for part in parts for each in part.decisions):
        if (position := positions.get(found.turn)) is not None and found.quote in thread[position].text:
            decision = _decision(session, thread[position], found)
            findings.append(finding_of(replace(decision, files=_files(found, thread, position, root)), position))
    return sorted(findings, key=lambda finding: (finding.position, finding.decision.start))


def finding_of(decision: Decision, position: int = 0) -> Finding:
    """It is found by the model's words too."""
    finding = Finding.of(decision, position)
    if decision.distilled is None:
        return finding
    return replace(finding, background=(finding.background | terms_of(decision.distilled.text)) - finding.terms)


def _decision(session: Session, turn: Turn, found: DistilledDecision) -> Decision:
    start = turn.text.index(found.quote)
    return replace(
        quoted(session, turn, Span(start, start + len(found.quote))),
        kind=found.kind,
        by=found.by,
        confidence=_CONFIDENCE,
        evidence=("found by a language model",),
        is_argued_in_a_plan=turn.kind is Kind.PLAN and turn.role is Role.USER and bool(found.paraphrase.reason),
        is_minor=found.is_minor,
        worth=_WORTH_OF_A_MINOR if found.is_minor else _WORTH_OF_A_MAJOR,
        distilled=found.paraphrase,
    )


def _files(found: DistilledDecision, thread: Mapping[int, Turn], position: int, root: str) -> tuple[str, ...]:
    """Those edited next or, since a report follows its work, those just before. Narrowed to the ones it names."""
    after = (turn for at, turn in thread.items() if at > position)
    before = (turn for at, turn in reversed(list(thread.items())) if at <= position)
    paths = _edited(after, root) or _edited(before, root)
    named = [path for path in paths if posixpath.basename(path) in f"{found.quote} {found.paraphrase.statement}"]
    return tuple(named or paths)[:_MOST_FILES]


def _edited(turns: Iterator[Turn], root: str) -> list[str]:
    """Up to the user's nearest word."""
    calls = (turn.call for turn in takewhile(lambda turn: not turn.is_prompt, turns) if turn.call)
    touches = (each for call in calls if call.outcome in MAY_HAVE_HAPPENED for each in call.touches)
    paths = (relative_to(touch.path, root) for touch in touches if touch.action is not Action.READ)
    return list(dict.fromkeys(filter(None, paths)))
