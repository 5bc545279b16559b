"""Why a file or a line is as it is: the one entry point for editors, the command line and agents."""

import posixpath
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from backstory.commits.contributions import Contribution, Origins
from backstory.commits.matching_edits import CLOCK_SLACK
from backstory.domain import Action, Commit, Session
from backstory.library.library import Library
from backstory.library.touches import ProjectFile, Touch, files_below, project_file, touches_of
from backstory.projects.repository import GitCommit
from backstory.projects.scope import Scope
from backstory.provenance.lines.relocations import first_writing
from backstory.provenance.lines.replay import Credit
from backstory.provenance.lines.tracing import MAX_CHARACTERS, Trace
from backstory.provenance.reasons.reason import Reason, reason_behind, request_behind
from backstory.provenance.reasons.topics import Topic, topic_of
from backstory.provenance.trails import Trail, trail_of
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


class Relocation(Struct, frozen=True):
    """Where a line was first written, before a session moved it."""

    path: str
    author: SessionTouch
    reason: Reason


class Suspect(Struct, frozen=True):
    """A session behind the commit of a line for which no edit is recorded."""

    session: Session
    contribution: Contribution


class InferredLines(Struct, frozen=True):
    """From 0, and inclusive."""

    first: int
    last: int
    commit: GitCommit
    suspects: list[Suspect]
    """The likeliest first. There may be none."""


class LineStory(Struct, frozen=True):
    author: SessionTouch
    confidence: float
    reason: Reason
    earlier: list[SessionTouch]
    """Other sessions that wrote what the line has replaced, newest first."""
    moved_from: Relocation | None = None
    older: InferredLines | None = None
    """Its commit, if that is older than the edit, which then only moved the line or wrote it out again."""


class Provenance:
    """For one thread at a time. Keep it while the library is open, since it remembers its work on recent files.

    `text` is a file's buffer, saved or not, and lines count from 0. A caller that may not wait for git brings its own
    `trail`, and keeps away from `account`.
    """

    def __init__(self, library: Library, scope: Scope, redact: Redactor) -> None:
        self._library, self._scope, self._redact = library, scope, redact
        self._traces: dict[ProjectFile, Trace] = {}

    def file(self, path: str | None) -> ProjectFile | None:
        """`path` is canonical and absolute. None for a file outside the workspace's projects."""
        return project_file(self._library, self._scope, path) if path else None

    def folder(self, path: str) -> ProjectFile | None:
        found = self._library.places.find(self._scope, self._library.places.locate(path))
        return ProjectFile(*found) if found else None

    def why_file(self, file: ProjectFile, text: str) -> list[SessionTouch]:
        """Each session at its last edit, or else its last read: edits before reads, and newest first."""
        with self._library.reading():
            touches = self._trace(file, text).touches
            reads_then_edits = sorted(touches, key=lambda touch: touch.action is not Action.READ)
            return self._visits(reversed(reads_then_edits))

    def trail(self, file: ProjectFile) -> Trail | None:
        return trail_of(self._library, self._scope, file, {})

    def why_folder(self, folder: ProjectFile) -> list[SessionTouch]:
        """As `why_file`."""
        with self._library.reading():
            files = files_below(self._library, self._scope, folder)
            touches = (t for file in files for t in touches_of(self._library, self._scope, file) if t.may_have_happened)
            return self._visits(sorted(touches, key=lambda touch: (touch.action is Action.READ, -touch.time)))

    def why_line(
        self, file: ProjectFile, text: str, line: int, trail: Trail | None = None, *, with_rivals: bool = True
    ) -> list[LineStory]:
        """The edit that wrote a line, and then those of other sessions that could have. Empty if none did."""
        with self._library.reading():
            trace = self._trace(file, text)
            blame = trace.blame
            credit = blame.credit(line)
            if credit is None:
                return []
            topic = topic_of(posixpath.basename(file.path), blame.lines, line)
            story = self._story(credit, topic, blame.earlier(line))
            story = replace(story, moved_from=self._relocation(trace, line, credit.touch, topic))
            stories = [story, *(self._story(rival, topic, []) for rival in (blame.rivals(line) if with_rivals else ()))]
            origins = trail.over(blame.lines).get(line) if trail else None
            return [self._with_commit(story, file, line, origins) for story in stories] if trail else stories

    def account(self, file: ProjectFile, text: str, lines: range) -> tuple[list[LineStory], list[InferredLines]]:
        """All that is known of some lines, with each commit once. It runs git."""
        trail = self.trail(file)
        stories = (
            self.why_line(file, text, lines[0], trail) if len(lines) == 1 else self._why_lines(file, text, lines, trail)
        )
        inferred = {each.commit.hash: each for each in self.inferred(file, text, lines, trail)}
        return stories, list(inferred.values())

    def _why_lines(self, file: ProjectFile, text: str, lines: range, trail: Trail | None) -> list[LineStory]:
        """For each session that wrote some of them, the story of its longest such line. Who wrote most comes first."""
        blame = self._trace(file, text).blame
        written: dict[int, list[int]] = {}
        for line in lines:
            if credit := blame.credit(line):
                written.setdefault(credit.touch.session_key, []).append(line)
        shares = sorted(written.values(), key=len, reverse=True)
        longest = (max(share, key=lambda line: len(blame.lines[line].strip())) for share in shares)
        return [story for line in longest for story in self.why_line(file, text, line, trail, with_rivals=False)]

    def inferred(self, file: ProjectFile, text: str, lines: range, trail: Trail | None) -> list[InferredLines]:
        """In order, those of the lines that are committed, and that no recorded edit wrote."""
        with self._library.reading():
            blame = self._trace(file, text).blame
            origins = trail.over(blame.lines) if trail else {}
            filled = (line for line in lines if line < len(blame.lines) and blame.lines[line].strip())
            runs = groupby(filled, key=lambda line: None if blame.credit(line) else origins.get(line))
            return [
                self._inferred(file, list(run), origin, origin.commit)
                for origin, run in runs
                if origin and origin.commit
            ]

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

    def request(self, turn_key: int) -> str:
        """What the user had asked for by then, on one line."""
        return request_behind(self._library, turn_key)

    def _trace(self, file: ProjectFile, text: str) -> Trace:
        trace = self._traces.pop(file, None) or Trace(self._library, self._scope, file, self._redact)
        trace.update(text)
        self._traces[file] = trace
        if len(self._traces) > _MOST_FILES_KEPT:
            del self._traces[next(iter(self._traces))]
        return trace

    def _story(self, credit: Credit, topic: Topic, earlier: list[Touch]) -> LineStory:
        author, *others = self._visits([credit.touch, *earlier])
        return LineStory(
            author, credit.confidence, reason_behind(self._library, self._scope, credit.touch, topic), others
        )

    def _with_commit(self, story: LineStory, file: ProjectFile, line: int, origins: Origins | None) -> LineStory:
        """The hash that an agent printed may have been amended or rebased away."""
        story = replace(story, reason=replace(story.reason, commit=None))
        if origins is None or (blamed := origins.commit) is None:
            return story
        if blamed.committed + CLOCK_SLACK < story.author.touch.time:
            return story if story.moved_from else replace(story, older=self._inferred(file, [line], origins, blamed))
        return replace(
            story, reason=replace(story.reason, commit=Commit(blamed.short_hash, self._redact(blamed.subject)))
        )

    def _relocation(self, trace: Trace, line: int, mover: Touch, topic: Topic) -> Relocation | None:
        found = first_writing(self._library, self._scope, trace, line, mover)
        if found is None:
            return None
        source, touch = found
        topic = replace(topic, file_name=posixpath.basename(source.path))
        return Relocation(
            source.path, self._visits([touch])[0], reason_behind(self._library, self._scope, touch, topic)
        )

    def _inferred(self, file: ProjectFile, lines: list[int], origins: Origins, commit: GitCommit) -> InferredLines:
        saved = self._library.turns_by_key([each.turn_key for each in origins.contributions])
        sessions = self._library.sessions_by_key(stored.session_key for stored in saved)
        kept = (each for each in origins.contributions if any(each.turn_key == stored.key for stored in saved))
        likeliest = sorted(kept, key=lambda each: file.path not in each.files)
        suspects = [Suspect(sessions[each.session_key], each) for each in likeliest]
        return InferredLines(lines[0], lines[-1], commit.redacted(self._redact), suspects)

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
