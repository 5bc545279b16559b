"""The files of an export. Fields may be added, with a default; any other change is a new format."""

from typing import Literal

from msgspec import Struct

from backstory.domain import Renaming, Turn
from backstory.domain.decisions import Decision
from backstory.library.distilled import Part
from backstory.library.judgements import Judgement
from backstory.library.marks import SavedMark
from backstory.projects.checkouts import Place

FORMAT = 1
INDEX = "backstory-index.md"
FORGOTTEN = "backstory-forgotten.jsonl"
"""Not `.json`, since programs take every such file for a session."""


class ExportedPlace(Struct):
    place: Place
    branch: str
    worked_in: bool


class ExportedSession(Struct, kw_only=True):
    format: int
    session: str
    agent: str
    title: str
    directory: str
    branch: str
    started: str
    updated: str
    forked_from: str | None
    turns: list[Turn]
    decisions: list[Decision]
    titled_by: Literal["user", "agent", "nobody"] | None = None
    given_title: str = ""
    """As `titled_by` gave it. `title` is what Backstory shows."""
    renaming: Renaming = Renaming()
    automated: bool = False
    inherited: list[Turn] = []
    marks: list[SavedMark] | None = None
    places: list[ExportedPlace] | None = None
    repositories: dict[str, list[str]] = {}
    distilled: list[Part] = []
    judgements: list[Judgement] = []
