"""Where the work stood when a session ended, worked out from its turns."""

import re
from collections.abc import Iterator, Sequence

from backstory.domain import MAY_HAVE_HAPPENED, Action, Outcome, Role, Turn
from backstory.summaries.excerpts import closing_report, lead, plain_sentences, reports, requests, standing
from backstory.text.prose import prose_lines
from backstory.text.scanner import LineKind

Remark = tuple[str, Turn]
"""A text, and the turn that it comes from."""

_OVERCOME = r"s?:? (?:(?:is|are|was|were|ha(?:s|ve) been|all|now) ){0,3}(?:resolved|fixed|cleared|addressed|gone)\b"
_BLOCKER = re.compile(
    rf"(?i)\b(?:blocked (?:on|by)|blocker(?!{_OVERCOME})|still (?:fail|break|broken|not |doesn't)"
    r"|(?:I|we) (?:can't|cannot|couldn't)|(?:was|am|were) unable to|not yet (?:work|fix|implement|test|verif)"
    rf"|known (?:issue|limitation)(?!{_OVERCOME})|waiting (?:on|for) you)"
)
_DENIED = re.compile(r"(?i)\b(?:no|none|zero|without|not a)\b[\w ]{0,20}$")
_NEXT_STEP = re.compile(
    r"(?i)^(?:next,|(?:the )?next step|remaining:|follow-up|to ?do:|(?:would you like|do you want|want) me to|shall I)"
    r"|\b(?:you(?:'ll| will) need to|still needs? to|left to do)\b"
)
_NEXT_STEPS_HEADING = re.compile(
    r"(?i)^[#*\s]*(?:(?:suggested|recommended|what's) )?"
    r"(?:next(?: steps?| up)?|remaining|follow-ups?|to ?dos?)\b[^.]{0,30}$"
)
_RECENT_CALLS = 8


def last_words(turns: Sequence[Turn]) -> Iterator[Remark]:
    """Latest first. A report that something followed is given as an earlier one, and never as the state of the work."""
    thread, last = standing(turns), reports(turns)[-1:]
    since = thread[thread.index(last[0]) + 1 :] if last else thread
    if asked := requests(since)[-1:]:
        yield f"The session ends before the agent has reported on this request: {lead(asked[0].text, 300)}", asked[0]
        for turn in [turn for turn in since if turn.role is Role.ASSISTANT and turn.text and not turn.call][-1:]:
            yield f"The agent last said: {lead(turn.text, 300)}", turn
    for report in last:
        yield f"{'Before that request: ' * bool(asked)}{lead(report.text, 500)}", report
    if (closing := closing_report(turns)) and closing not in last:
        yield f"Before that: {lead(closing.text, 400)}", closing


def unfinished(turns: Sequence[Turn]) -> list[Remark]:
    """For a person who reads of the work later, and has no use for the agent's offers or its last failed call."""
    said = (each for each in (*blockers(turns), *next_steps(turns)) if not each[1].call and not each[0].endswith("?"))
    return list(dict([*open_todos(turns), *said]).items())


def edited_files(turns: Sequence[Turn]) -> dict[str, tuple[Turn, bool]]:
    """By path, latest first: the last edit, and whether a commit followed it."""
    files: dict[str, tuple[Turn, bool]] = {}
    committed = False
    for turn in reversed(turns):
        if turn.call and turn.call.outcome in MAY_HAVE_HAPPENED:
            committed |= bool(turn.call.commits)
            for touch in turn.call.touches:
                if touch.action is not Action.READ:
                    files.setdefault(touch.path, (turn, committed))
    return files


def open_todos(turns: Sequence[Turn]) -> list[Remark]:
    pending: dict[str, Remark] = {}
    texts: dict[str, str] = {}
    for turn in standing(turns):
        if turn.call is None or turn.call.outcome not in MAY_HAVE_HAPPENED:
            continue
        if turn.call.replaces_todos:
            pending.clear()
        for todo in turn.call.todos:
            text = texts[todo.key] = todo.text or texts.get(todo.key, "")
            if todo.done or not text:
                pending.pop(todo.key, None)
            else:
                pending[todo.key] = (text, turn)
    return list(pending.values())


def blockers(turns: Sequence[Turn]) -> Iterator[Remark]:
    for report in reports(turns)[-2:]:
        for sentence in plain_sentences(report.text):
            if (cue := _BLOCKER.search(sentence)) and not _DENIED.search(sentence[: cue.start()]):
                yield sentence, report
    # A failure counts only if nothing of its kind succeeded after it: agents routinely retry another way.
    calls = [turn for turn in standing(turns)[-_RECENT_CALLS:] if turn.call]
    for name in dict.fromkeys(turn.call.name for turn in calls if turn.call):
        last = [turn for turn in calls if turn.call and turn.call.name == name][-1]
        if last.call and last.call.outcome is Outcome.FAILED:
            yield f"The last {name} call failed: {last.text}", last


def next_steps(turns: Sequence[Turn]) -> Iterator[Remark]:
    for report in reports(turns)[-1:]:
        under_heading = False
        for indented, kind in prose_lines(report.text):
            line = indented.lstrip()  # Away from its list, an indented line would be code.
            if under_heading and kind is LineKind.ITEM:
                yield lead(line, 200), report
                continue
            under_heading = bool(_NEXT_STEPS_HEADING.match(line))
            yield from ((s, report) for s in plain_sentences(line) if _NEXT_STEP.search(s) and not under_heading)
