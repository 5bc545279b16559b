"""Write a session as Markdown. All that was said is quoted, so a line that does not start with `>` is ours."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from backstory.citations import Citation
from backstory.decisions.headlines import POSSIBLY_CHANGED, decision_line, distilled_line
from backstory.domain import Distillate, FileTouch, Kind, Outcome, Role, Session, ToolCall, Turn
from backstory.domain.decisions import Decision, Verdict
from backstory.library.distilled import MOST_TOPICS
from backstory.sources import agent_name
from backstory.summaries.summary import SUMMARY_CHARACTERS, Summary
from backstory.text import markdown
from backstory.text.dates import day, local_time
from backstory.text.plain import counted
from backstory.text.prompts import says_nothing
from backstory.text.titles import shown_title

OPENS_A_TURN = re.compile(r"^(?:- |\*\*|## |\*The agent's)", re.MULTILINE)
"""The nth line that it matches opens the nth turn."""
LINES_BEFORE_TEXT = 2

COMPACTED = "The agent's context was compacted here."

_LONGEST_DIFF, _LONGEST_LINE = 40, 500
_KIND_LABELS = {Kind.PLAN: "plan", Kind.ANSWER: "answer", Kind.REJECTION: "rejecting the call"}
_OUTCOME_LABELS = {Outcome.FAILED: "failed", Outcome.REJECTED: "rejected"}


def render(session: Session, turns: Sequence[Turn], summary: Sequence[str] = (), *, with_ids: bool = False) -> str:
    """Edits show their diffs if the turns come with their hunks. `with_ids` is for whoever has only the text."""
    summary = [*_distilled(session.distilled), *summary] if session.distilled else summary
    lines = [f"# {markdown.inline(shown_title(session))}", "", _facts(session), *(("", *summary) if summary else ())]
    previous: Turn | None = None
    for turn in turns:
        if turn.subagent != (previous.subagent if previous else ""):
            lines += ("", "### Subagent" if turn.subagent else "### Back in the main thread")
        is_in_a_list = turn.call and lines[-1].startswith("- ")
        opening, *body = _turn_lines(session, turn)
        lines += (*[""] * (not is_in_a_list), opening + turn_mark(turn.id) * with_ids, *body)
        previous = turn
    return "\n".join([*lines, ""])


def turn_mark(turn_id: str) -> str:
    return f" <!-- {turn_id} -->"


def speaker_of(session: Session, turn: Turn) -> str:
    if turn.subagent:
        return "Task for the subagent" if turn.role is Role.USER else "Subagent"
    return "You" if turn.role is Role.USER else agent_name(session.agent)


def kind_label(turn: Turn) -> str:
    return "approved plan" if turn.is_prompt and turn.kind is Kind.PLAN else _KIND_LABELS.get(turn.kind, "")


def is_a_request(turn: Turn) -> bool:
    """Whether it opens a part of the outline."""
    return turn.is_prompt and turn.kind in (Kind.MESSAGE, Kind.PLAN) and not says_nothing(turn.text)


def _turn_lines(session: Session, turn: Turn) -> list[str]:
    if turn.call is not None:
        return [_tool_line(turn), *_details(turn), *_diffs(turn.call)]
    if turn.kind is Kind.COMPACTION:
        return [f"*{COMPACTED}*"]
    return [_byline(session, turn), "", *markdown.block_quote(turn.text)]


def _facts(session: Session) -> str:
    when = f"{'about ' * session.time_guessed}{local_time(session.started):%Y-%m-%d %H:%M}"
    facts = [agent_name(session.agent), when]
    facts += [f"branch {markdown.code(session.branch)}"] if session.branch else []
    facts += [f"session {markdown.code(session.id)}"]
    facts += [f"continues {markdown.code(session.forked_from)}"] if session.forked_from else []
    return " · ".join(facts)


def _distilled(distilled: Distillate) -> Iterator[str]:
    yield f"* **Distilled by {markdown.literal(distilled.model)}:** {markdown.inline(distilled.summary)}".rstrip()
    yield from (f"  * Topic: {markdown.inline(topic)}" for topic in distilled.topics[:MOST_TOPICS])


def _byline(session: Session, turn: Turn) -> str:
    speaker = speaker_of(session, turn)
    parts = [f"## {speaker}" if is_a_request(turn) else f"**{speaker}**", *filter(None, [kind_label(turn)])]
    if turn.time:
        moment = local_time(turn.time)
        parts.append(f"{moment:%H:%M}" if moment.date() == local_time(session.started).date() else f"{moment:%F %H:%M}")
    return " · ".join(parts + ["*rewound*"] * turn.rewound)


def _tool_line(turn: Turn) -> str:
    assert turn.call
    parts = [f"- {markdown.literal(turn.call.name, 60)}" + (f" {markdown.code(turn.text)}" if turn.text else "")]
    parts += [f"*{label}*"] if (label := outcome_label(turn)) else []
    parts += [
        f"committed {markdown.code(commit.hash)} {markdown.literal(commit.subject)}" for commit in turn.call.commits
    ]
    return " · ".join(parts + ["*rewound*"] * turn.rewound)


def outcome_label(turn: Turn) -> str:
    assert turn.call
    if turn.run and turn.run.status:
        return f"failed with status {turn.run.status}"
    return _OUTCOME_LABELS.get(turn.call.outcome, "reported a failure" if turn.error else "")


def whole_command(turn: Turn) -> str:
    """Empty if the turn's line shows all of it."""
    return turn.run.command if turn.run and turn.text.endswith("…") else ""


def _details(turn: Turn) -> list[str]:
    return [line for text in (whole_command(turn), turn.error) if text for line in ("", *markdown.quoted_code(text))]


def _diffs(call: ToolCall) -> Iterator[str]:
    for touch in (touch for touch in call.touches if touch.hunks):
        named = [f"=== {posixpath.basename(touch.path)}"] * (len(call.touches) > 1)
        lines, left_out = diff_lines(touch, _LONGEST_DIFF)
        more = [f"… and {counted(left_out, 'more line')}"] * bool(left_out)
        yield from ("", *markdown.quoted_code("\n".join([*named, *lines, *more]), "diff"))


def diff_lines(touch: FileTouch, most: int) -> tuple[list[str], int]:
    """Each after its mark, with `@@` between hunks, and the number of lines that were left out."""
    lines = [line for hunk in touch.hunks for line in ("@@", *(mark + text for mark, text in hunk.lines()))][1:]
    return [line[:_LONGEST_LINE] for line in lines[:most]], max(len(lines) - most, 0)


_KEY_DECISIONS = 3


def summary_markdown(summary: Summary, decisions: Sequence[tuple[Decision, Decision | None]]) -> list[str]:
    """Each decision comes with the one that may have changed it."""
    lines = [_entry(label, text) for label, text in (("Asked", summary.asked), ("Ended", summary.ended)) if text]
    for decision, change in decisions:
        lines.append(_entry("Rejected" if decision.kind is Verdict.REJECTED else "Decided", decision_line(decision)))
        lines += [f"  * {markdown.inline(distilled_line(decision.distilled))}"] if decision.distilled else []
        lines += [_possible_change(decision, change)] if change else []
    return lines


def key_decisions(decisions: Sequence[Decision]) -> list[Decision]:
    """Of those that still stand, the few that matter most, in their own order."""
    current = [decision for decision in decisions if not decision.is_superseded]
    best = sorted(current, key=lambda decision: (-decision.worth, -decision.confidence))[:_KEY_DECISIONS]
    return [decision for decision in current if decision in best]


def _entry(label: str, text: str) -> str:
    return f"* **{label}:** {markdown.inline(text, SUMMARY_CHARACTERS)}"


def _possible_change(decision: Decision, change: Decision) -> str:
    """Another session is only cited. Its words would outlast its erasure here, and leave with this one's export."""
    line = f"  * *{POSSIBLY_CHANGED.capitalize()}*, on [{day(change.time)}]({Citation.of(change).uri})"
    is_here = change.session == decision.session
    return f"{line}: {markdown.inline(decision_line(change), SUMMARY_CHARACTERS)}" if is_here else line
