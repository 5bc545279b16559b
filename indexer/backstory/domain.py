"""What a conversation is, whichever agent held it. Times are seconds since the epoch."""

from enum import StrEnum
from typing import Self

from msgspec import Struct

ELISION = " […] "
"""Stands between the two parts of a quote."""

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


class Verdict(StrEnum):
    CHOSEN = "chosen"
    REJECTED = "rejected"


class Decider(StrEnum):
    USER = "user"
    AGENT = "agent"


class Mark(StrEnum):
    """What the user said about a decision."""

    NONE = "none"
    CONFIRMED = "confirmed"
    """It is a decision, and it stands."""
    DISMISSED = "dismissed"
    SUPERSEDED = "superseded"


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


class DecisionId(Struct, frozen=True, array_like=True):
    session: str
    turn: str
    quote_hash: str


class Paraphrase(Struct, frozen=True, omit_defaults=True):
    """A decision in a language model's words. It is shown only as distilled, and beside the quote."""

    model: str
    statement: str
    reason: str = ""
    passed_over: str = ""

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.statement, self.reason, self.passed_over)))


class Decision(Struct, frozen=True, omit_defaults=True):
    """All its texts but `distilled` are verbatim, and empty where the transcript does not say."""

    session: str
    turn: str
    quote: str
    quote_hash: str
    start: int
    """Where the quote is in the turn's text."""
    kind: Verdict
    by: Decider
    time: float
    confidence: float
    evidence: tuple[str, ...] = ()
    """Why this is taken for a decision, in phrases for the user."""
    context: str = ""
    """The question or problem that it answers."""
    reason: str = ""
    alternative: str = ""
    """What was passed over or turned down."""
    files: tuple[str, ...] = ()
    """Relative to the checkout."""
    is_declined_suggestion: bool = False
    """The quote is the idea itself, which a bare "no" or a heading turned down."""
    mark: Mark = Mark.NONE
    superseded_by: DecisionId | None = None
    """The successor that the user named."""
    possibly_changed_by: DecisionId | None = None
    """A later decision that seems to reverse it. That is a guess: it may be shown, but hides and replaces nothing."""
    question: str = ""
    answer: str = ""
    """With `question`, the two parts of a quote that answers a multiple-choice question."""
    other_options: tuple[str, ...] = ()
    """Those of that question which were not chosen. `alternative` lists them in one text."""
    is_argued_in_a_plan: bool = False
    """It gives a reason, in a plan that the user approved."""
    lead: str = ""
    """The first part of a quote in two: the option that "go with A" picks, or the line that introduces a list."""
    is_minor: bool = False
    """Less likely to be worth a place in a log, so it is listed on request only."""
    worth: float = 1.0
    """The probability that a maintainer would want it in a log."""
    distilled: Paraphrase | None = None
    fate: Fate | None = None
    """Of the code that followed it, if that is gone. Only `Decisions.with_fates` looks."""

    @property
    def is_answer(self) -> bool:
        return bool(self.answer)

    @property
    def alternatives(self) -> tuple[str, ...]:
        return self.other_options or ((self.alternative,) if self.alternative else ())

    @property
    def id(self) -> DecisionId:
        return DecisionId(self.session, self.turn, self.quote_hash)

    @property
    def whole_quote(self) -> str:
        return self.after_lead(self.quote)

    @property
    def statement(self) -> str:
        """The whole quote, and the description of the chosen option if it is an answer."""
        is_whole = self.reason in self.whole_quote or self.is_declined_suggestion
        return self.whole_quote if is_whole else f"{self.whole_quote}: {self.reason}"

    @property
    def is_superseded(self) -> bool:
        """By the user's word, with or without a successor."""
        return self.mark is Mark.SUPERSEDED

    def after_lead(self, text: str) -> str:
        return f"{self.lead}{ELISION}{text}" if self.lead else text

    def overlaps(self, other: Self) -> bool:
        """Whether the two quotes share some of one turn's text."""
        first, second = (self, other) if self.start <= other.start else (other, self)
        return self.turn == other.turn and second.start < first.start + len(first.quote)
