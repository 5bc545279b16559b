"""What a decision is, and what the user can say of one."""

from enum import StrEnum
from typing import Self

from msgspec import Struct

from backstory.domain import Fate

ELISION = " […] "
"""Stands between the two parts of a quote."""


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
