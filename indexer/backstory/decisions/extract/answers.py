"""Answers to multiple-choice questions, the surest decisions there are."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from backstory.decisions import parts, wording
from backstory.decisions.extract import evidence
from backstory.decisions.extract.evidence import Sign
from backstory.decisions.extract.statements import LONGEST_QUOTE
from backstory.domain import Choice, Decision, Session, Turn, Verdict
from backstory.text.prose import sentences

_DECLINING_ANSWER = re.compile(r"(?:no|none|neither|don'?t|do not|skip)\b", re.IGNORECASE)


def answered_questions(session: Session, turn: Turn) -> Iterator[Decision]:
    for choice, start, answer in parts.located_choices(turn):
        if _is_procedure(choice):
            continue
        end = answer + len(choice.answer.rstrip())
        yield replace(
            parts.quoted_decision(session, turn, min(max(start, end - LONGEST_QUOTE), answer), end),
            kind=Verdict.REJECTED if _DECLINING_ANSWER.match(choice.answer) else Verdict.CHOSEN,
            confidence=evidence.confidence({Sign.ANSWER}),
            evidence=evidence.phrases({Sign.ANSWER}),
            reason="" if choice.reason.strip() == choice.answer.strip() else choice.reason,
            alternative=parts.listed(choice.alternatives),
            other_options=choice.alternatives,
        )


def _is_procedure(choice: Choice) -> bool:
    """Leave to go on, or what to do with the branch, decides nothing about the project."""
    question, answer = wording.plain(choice.question), wording.plain(choice.answer)
    proposes_nothing = all(sentence.endswith("?") for sentence in sentences(question))
    is_go_ahead = wording.GO_AHEAD.search(question) and wording.ASSENT.match(answer)
    return bool(
        wording.VERSION_CONTROL.match(answer)
        or (is_go_ahead and (proposes_nothing or wording.HOUSEKEEPING.search(question)))
    )
