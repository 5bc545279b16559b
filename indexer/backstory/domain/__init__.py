"""What a conversation is, whichever agent held it. Times are seconds since the epoch."""

from enum import StrEnum
from typing import Self

from msgspec import Struct

SHELL_PROMPT = "! "
"""Opens a prompt that is a command which the user ran."""

RETIRED = "(retired)"
"""The thread of the turns that an earlier reader saved and a better one does not give. Only citations lead to them."""


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"


class Kind(StrEnum):
    MESSAGE = "message"
    PLAN = "plan"
    ANSWER = "answer"
    """The user's answers to multiple-choice questions."""
    REJECTION = "rejection"
    """The user's own words when turning down a tool call."""
    TOOL = "tool"
    COMPACTION = "compaction"
    """The point at which the agent's context lost the turns before it."""


class Outcome(StrEnum):
    APPLIED = "applied"
    FAILED = "failed"
    REJECTED = "rejected"
    UNKNOWN = "unknown"


MAY_HAVE_HAPPENED = (Outcome.APPLIED, Outcome.UNKNOWN)


class Action(StrEnum):
    READ = "read"
    EDIT = "edit"
    CREATE = "create"
    OVERWRITE = "overwrite"
    """The whole file was written, and what it held before is not recorded."""
    MOVE = "move"
    DELETE = "delete"


class Hunk(Struct, frozen=True, omit_defaults=True):
    """Consecutive lines of a change. `marks[n]` tells whether line n of `text` was kept, added or removed: " +-"."""

    marks: str
    text: str
    start: int | None = None
    """The first line's number in the file as it was then, from 1."""
    ragged: bool = False
    """The first and last lines may be mere parts of the file's lines."""

    def lines(self) -> list[tuple[str, str]]:
        return list(zip(self.marks, self.text.split("\n"), strict=False))


class FileTouch(Struct, frozen=True, omit_defaults=True):
    path: str
    """Absolute, in the spelling of `system.canonical_path`."""
    action: Action
    hunks: tuple[Hunk, ...] = ()
    moved_from: str | None = None


class Commit(Struct, frozen=True, omit_defaults=True):
    hash: str
    subject: str = ""


class Todo(Struct, frozen=True, omit_defaults=True):
    key: str
    text: str = ""
    """Empty when the call changed only the item's state."""
    done: bool = False


class Run(Struct, frozen=True, omit_defaults=True):
    """A shell command."""

    command: str
    purpose: str = ""
    """The agent's own few words on it."""
    status: int | None = None
    error: str = ""
    """The lines of its output that tell what went wrong. A pipe may hide a failure, so the status can be 0."""
    output: str = ""
    """All that a failed command printed, on its way from a reader to redaction. It is never stored."""


class ToolCall(Struct, frozen=True, omit_defaults=True):
    name: str
    outcome: Outcome = Outcome.UNKNOWN
    touches: tuple[FileTouch, ...] = ()
    commits: tuple[Commit, ...] = ()
    todos: tuple[Todo, ...] = ()
    replaces_todos: bool = False
    run: Run | None = None


class Choice(Struct, frozen=True, omit_defaults=True):
    question: str
    answer: str
    reason: str = ""
    """The description of the chosen option, or the user's note on it."""
    alternatives: tuple[str, ...] = ()


class Turn(Struct, frozen=True, omit_defaults=True):
    """One message, or one tool call as a single line."""

    id: str
    role: Role
    kind: Kind
    text: str
    time: float | None = None
    subagent: str = ""
    """Empty on the main thread. In a subagent's thread the "user" is the agent that delegated."""
    rewound: bool = False
    call: ToolCall | None = None
    choices: tuple[Choice, ...] = ()
    imported: bool = False
    """The agent copied it, in a form of its own, from the other agent's session that this one is forked from."""

    @property
    def is_prompt(self) -> bool:
        """Whether the person at the keyboard asked or approved this."""
        return self.role is Role.USER and not self.subagent and self.kind is not Kind.COMPACTION

    @property
    def run(self) -> Run | None:
        return self.call.run if self.call else None

    @property
    def error(self) -> str:
        return self.run.error if self.run else ""

    @property
    def has_passed(self) -> bool:
        """Whether it is a command that succeeded, by its status and by its output."""
        return bool(self.call and self.call.run and self.call.outcome is Outcome.APPLIED and not self.error)

    @property
    def is_retired(self) -> bool:
        return self.subagent == RETIRED


class Title(Struct, frozen=True):
    """A name that the agent or the user gave to a session."""

    text: str
    by_user: bool = False

    def replaces(self, earlier: Self | None) -> bool:
        return earlier is None or self.by_user or not earlier.by_user


class Renaming(Struct, frozen=True):
    """A title that the user gave in Backstory. One that was taken back is empty, and the later of two wins a merge."""

    time: float = 0
    title: str = ""


class Distillate(Struct, frozen=True):
    """A session in a language model's words. It is shown only as distilled."""

    model: str
    title: str
    wanted: str
    outcome: str
    open: str
    topics: tuple[str, ...]
    """The main ones first. A long session has some for each of its parts."""

    @property
    def summary(self) -> str:
        return " ".join(filter(None, (self.wanted, self.outcome, self.open and f"Open: {self.open}")))


class Session(Struct, frozen=True):
    id: str
    agent: str
    title: str
    started: float
    updated: float
    branch: str
    directory: str
    """Where the session began."""
    turn_count: int
    automated: bool
    time_guessed: bool
    forked_from: str | None
    key: int
    """The library's own number for the session. It never leaves this machine."""
    stamp: int
    """Grows with every change to the session."""
    titled_by_user: bool = False
    distilled: Distillate | None = None

    @property
    def distilled_title(self) -> str:
        """Empty if `title` is the one to show."""
        return self.distilled.title if self.distilled and not self.titled_by_user else ""


class Fate(StrEnum):
    """What became of some edits, as the open checkout shows it."""

    PRESENT = "in this checkout"
    PARTIAL = "partly in this checkout"
    REWRITTEN = "since rewritten"
    """They were committed in this checkout's history, and are gone."""
    ABSENT = "not in this checkout"

    @property
    def predicate(self) -> str:
        return f"{'was' if self is Fate.REWRITTEN else 'is'} {self}"

    @property
    def is_gone(self) -> bool:
        return self in (Fate.REWRITTEN, Fate.ABSENT)
