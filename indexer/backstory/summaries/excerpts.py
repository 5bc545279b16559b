"""Pick the sentences that carry a message, in its own words."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from backstory.domain import Action, Kind, Role, Turn
from backstory.text.plain import one_line
from backstory.text.prompts import says_nothing
from backstory.text.prose import prose_lines, sentences, without_list_marker, without_markup
from backstory.text.scanner import LineKind
from backstory.text.thoughts import without_preamble

_BANNER = re.compile(r"^\s*#|[─━═]{5}")
_ABOUT_A_COMMIT = re.compile(r"(?i)\b(?:commit(?:ted)?|push(?:ed)?)\b")
_UNPUNCTUATED = re.compile(r"(?<![.!?])[\w`)\"]$")
_OPENING = 60
_TELLING_REPLY = 40


def lead(text: str, limit: int) -> str:
    """The first prose, without headings, tables and code."""
    taken = whole = ""
    for sentence in plain_sentences(without_preamble(text)):
        if taken and len(taken) + len(sentence) + 2 > limit and len(taken) > limit / 3:
            break
        taken = f"{taken}{';' * bool(_UNPUNCTUATED.search(taken))} {sentence}".strip()
        whole = whole if taken.endswith(":") else taken
    return one_line(whole or taken or text, limit)


def plain_sentences(text: str) -> Iterator[str]:
    for line, kind in prose_lines(text):
        if kind not in (LineKind.HEADING, LineKind.TABLE, LineKind.RULE) and not _BANNER.search(line):
            yield from sentences(without_markup(without_list_marker(line)).strip())


def standing(turns: Sequence[Turn]) -> list[Turn]:
    """The main thread, without what was rewound."""
    return [turn for turn in turns if not turn.subagent and not turn.rewound]


def requests(turns: Sequence[Turn]) -> list[Turn]:
    """The prompts that say what is wanted, unlike "yes" or "commit". If there are none such, all prompts."""
    prompts = [turn for turn in standing(turns) if turn.is_prompt and turn.kind in (Kind.MESSAGE, Kind.PLAN)]
    return [turn for turn in prompts if not says_nothing(without_preamble(turn.text))] or prompts


def reports(turns: Sequence[Turn]) -> list[Turn]:
    """The replies with which the agent handed back to the user, unlike its narration between tool calls."""
    thread = standing(turns)
    return [
        turn
        for turn, following in zip(thread, [*thread[1:], None], strict=False)
        if turn.role is Role.ASSISTANT and turn.text and not turn.call and (following is None or following.is_prompt)
    ]


def closing_report(turns: Sequence[Turn]) -> Turn | None:
    """The last report on the work itself. "Committed as 4be91c0" says less than the one before it."""
    thread, found = standing(turns), reports(turns)[-3:]
    for earlier, report in reversed(list(pairwise(found))):
        if not _only_wraps_up(report, thread[thread.index(earlier) + 1 : thread.index(report)]):
            return report
    return found[0] if found else None


def _only_wraps_up(report: Turn, exchange: Sequence[Turn]) -> bool:
    """A bare "Pushed" may also end new work, and then the report before it is out of date."""
    if len(report.text) >= _TELLING_REPLY and not _ABOUT_A_COMMIT.search(report.text[:_OPENING]):
        return False
    has_edited = any(touch.action is not Action.READ for turn in exchange if turn.call for touch in turn.call.touches)
    return not has_edited or bool(_ABOUT_A_COMMIT.search(exchange[0].text[:_OPENING]))
