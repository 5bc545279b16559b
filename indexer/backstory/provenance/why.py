"""Why a file or a line is as it is: the one entry point for editors, the command line and agents."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from backstory.domain import Action, Session
from backstory.library.library import Library
from backstory.library.touches import ProjectFile, Touch, project_file
from backstory.projects.scope import Scope
from backstory.provenance.lines.replay import Credit
from backstory.provenance.lines.tracing import MAX_CHARACTERS, Trace
from backstory.provenance.reasons.reason import Reason, reason_behind, request_behind
from backstory.provenance.reasons.topics import Topic, topic_of
from backstory.redaction.redactor import Redactor
from backstory.system import on_disk
from backstory.text.plain import decode_file

_MOST_FILES_KEPT = 16


class SessionTouch(Struct, frozen=True):
    """A session, at one of its turns that touched a file."""

    session: Session
    touch: Touch

    @property
    def action(self) -> str:
        return "read" if self.touch.action is Action.READ else "edited"


class CreditedLines(Struct, frozen=True):
    """From 0, and inclusive."""

    first: int
    last: int
    author: SessionTouch
    confidence: float


class LineStory(Struct, frozen=True):
    author: SessionTouch
    confidence: float
    reason: Reason
    earlier: list[SessionTouch]
    """Other sessions that wrote what the line has replaced, newest first."""


class Provenance:
    """For one thread at a time. Keep it while the library is open, since it remembers its work on recent files.

    `text` is a file's buffer, saved or not, and lines count from 0.
    """

    def __init__(self, library: Library, scope: Scope, redaction_patterns: Iterable[str]) -> None:
        self._library, self._scope, self._redact = library, scope, Redactor(redaction_patterns)
        self._traces: dict[ProjectFile, Trace] = {}

    def file(self, path: str | None) -> ProjectFile | None:
        """`path` is canonical and absolute. None for a file outside the workspace's projects."""
        return project_file(self._library, self._scope, path) if path else None

    def why_file(self, file: ProjectFile, text: str) -> list[SessionTouch]:
        """Each session at its last edit, or else its last read: edits before reads, and newest first."""
        with self._library.reading():
            touches = self._trace(file, text).touches
            reads_then_edits = sorted(touches, key=lambda touch: touch.action is not Action.READ)
            return self._visits(reversed(reads_then_edits))

    def why_line(self, file: ProjectFile, text: str, line: int, *, with_rivals: bool = True) -> list[LineStory]:
        """The edit that wrote a line, and then those of other sessions that could have. Empty if none did."""
        with self._library.reading():
            blame = self._trace(file, text).blame
            credit = blame.credit(line)
            if credit is None:
                return []
            topic = topic_of(posixpath.basename(file.path), blame.lines, line)
            stories = [self._story(credit, topic, blame.earlier(line))]
            return stories + [self._story(rival, topic, []) for rival in (blame.rivals(line) if with_rivals else ())]

    def lines(self, file: ProjectFile, text: str) -> list[CreditedLines]:
        with self._library.reading():
            spans = self._trace(file, text).blame.spans()
            sessions = self._library.sessions_by_key({span.credit.touch.session_key for span in spans})
        return [
            CreditedLines(
                first, last, SessionTouch(sessions[credit.touch.session_key], credit.touch), credit.confidence
            )
            for first, last, credit in spans
        ]

    def authors(self, file: ProjectFile, text: str, lines: range) -> list[SessionTouch]:
        """The sessions that wrote these lines, newest first, and then those that wrote what the lines replaced."""
        with self._library.reading():
            blame = self._trace(file, text).blame
            current = [credit.touch for credit in map(blame.credit, lines) if credit]
            return self._visits(sorted(current, key=lambda touch: -touch.time) + blame.earlier(*lines))

    def request(self, visit: SessionTouch) -> str:
        """What the user had asked for, on one line."""
        return request_behind(self._library, visit.touch)

    def _trace(self, file: ProjectFile, text: str) -> Trace:
        trace = self._traces.pop(file, None) or Trace(self._library, self._scope, file, self._redact)
        trace.update(text)
        self._traces[file] = trace
        if len(self._traces) > _MOST_FILES_KEPT:
            del self._traces[next(iter(self._traces))]
        return trace

    def _story(self, credit: Credit, topic: Topic, earlier: list[Touch]) -> LineStory:
        author, *others = self._visits([credit.touch, *earlier])
        return LineStory(author, credit.confidence, reason_behind(self._library, credit.touch, topic), others)

    def _visits(self, touches: Iterable[Touch]) -> list[SessionTouch]:
        """Each session once, at the first of its touches."""
        first: dict[int, Touch] = {}
        for touch in touches:
            first.setdefault(touch.session_key, touch)
        sessions = self._library.sessions_by_key(first)
        return [SessionTouch(sessions[key], touch) for key, touch in first.items()]


def saved_text(path: str) -> str:
    """What a file holds on disk, as far as it matters here. Empty if there is no such file."""
    file = Path(on_disk(path))
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return decode_file(stream.read(4 * MAX_CHARACTERS + 4), "replace")
