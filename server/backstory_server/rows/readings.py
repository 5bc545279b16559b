"""A session as a client shows it whole."""

import posixpath

from msgspec import Struct

from backstory.domain import Action, Commit, Fate, FileTouch, Kind, Session, Turn
from backstory.history import History
from backstory.library.threads import commits_of, turns_with_hunks
from backstory.library.touches import project_file
from backstory.summaries.loose_ends import edited_files
from backstory.summaries.summary import summary_of
from backstory.text.dates import iso_time
from backstory.text.plain import printable
from backstory.text.titles import opening_of
from backstory.transcripts.render import (
    COMPACTED,
    diff_lines,
    is_a_request,
    kind_label,
    outcome_label,
    speaker_of,
    whole_command,
)
from backstory_server.rows.decisions import DecisionRow, decision_row
from backstory_server.rows.sessions import SessionRow

_LONGEST_DIFF = 400


class DiffRow(Struct, rename="camel"):
    touch: int
    path: str
    action: Action
    lines: list[str]
    """Each after its mark: a space, `+` or `-`. `@@` stands between hunks."""
    left_out: int
    added: int
    removed: int


class TurnRow(Struct, rename="camel", omit_defaults=True):
    turn: str
    kind: str
    """`prompt`, `reply`, `call` or `note`."""
    speaker: str
    """Of a call, its tool."""
    text: str
    date: str = ""
    label: str = ""
    heading: str = ""
    """For the outline."""
    subagent: bool = False
    rewound: bool = False
    command: str = ""
    error: str = ""
    diffs: list[DiffRow] = []
    commits: tuple[Commit, ...] = ()


class ChangedFileRow(Struct):
    path: str
    turn: str


class ReadingRow(SessionRow):
    stamp: int
    asked: str
    ended: str
    distilled_summary: str
    fate: Fate | None
    decisions: list[DecisionRow]
    files: list[ChangedFileRow]
    commits: list[Commit]
    order: list[str]
    """The ids of all its turns."""
    changed: list[TurnRow]
    focus: str | None
    """The turn that shows the one which was asked for."""


def reading_row(history: History, session: Session, since: int, focus: str | None) -> ReadingRow:
    """`changed` has the turns that changed after the stamp `since`."""
    library, summary = history.library, summary_of(history.library, session)
    decisions = [
        decision_row(history, each) for each in history.decisions.with_fates(history.decisions.of_session(session))
    ]
    (fate,) = history.decisions.fates.of_sessions([session])
    with library.reading():
        session = library.session(session.id) or session
        order = library.turn_ids(session)
        own = set(order)
        changed = turns_with_hunks(library, session, since)
        edited = reversed(edited_files(library.turns(session)).items())
        return ReadingRow.of(
            history,
            session,
            stamp=session.stamp,
            asked=summary.asked,
            ended=summary.ended,
            distilled_summary=session.distilled.summary if session.distilled else "",
            fate=fate,
            decisions=decisions,
            files=[ChangedFileRow(_shown_path(history, path), turn.id) for path, (turn, _) in edited],
            commits=commits_of(library, session),
            order=order,
            changed=[_turn_row(history, session, turn) for turn in changed.values() if turn.id in own],
            focus=focus,
        )


def _turn_row(history: History, session: Session, turn: Turn) -> TurnRow:
    date, is_a_subagents = iso_time(turn.time) if turn.time else "", bool(turn.subagent)
    if turn.kind is Kind.COMPACTION:
        return TurnRow(turn.id, "note", "", COMPACTED, date, subagent=is_a_subagents)
    if turn.call is None:
        heading = opening_of(turn.text) or "Prompt" if is_a_request(turn) else ""
        kind, speaker = "prompt" if turn.is_prompt else "reply", speaker_of(session, turn)
        return TurnRow(
            turn.id, kind, speaker, printable(turn.text), date, kind_label(turn), heading, is_a_subagents, turn.rewound
        )
    edits = ((number, touch) for number, touch in enumerate(turn.call.touches) if touch.action is not Action.READ)
    return TurnRow(
        turn.id,
        "call",
        turn.call.name,
        printable(turn.text),
        date,
        outcome_label(turn),
        subagent=is_a_subagents,
        rewound=turn.rewound,
        command=printable(whole_command(turn)),
        error=printable(turn.error),
        diffs=[_diff_row(history, *edit) for edit in edits],
        commits=turn.call.commits,
    )


def _diff_row(history: History, number: int, touch: FileTouch) -> DiffRow:
    (lines, left_out), marks = diff_lines(touch, _LONGEST_DIFF), "".join(hunk.marks for hunk in touch.hunks)
    path = _shown_path(history, touch.path)
    return DiffRow(
        number, path, touch.action, list(map(printable, lines)), left_out, marks.count("+"), marks.count("-")
    )


def _shown_path(history: History, path: str) -> str:
    file = project_file(history.library, history.scope, path)
    return printable(file.path if file else posixpath.join("…", *path.split("/")[-2:]))
