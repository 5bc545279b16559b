"""What every step of indexing declares."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from enum import Flag, auto

from msgspec import Struct

from backstory.history import History
from backstory.progress import Progress, Report, Stage


class Phase(Flag):
    """What a front can ask for. Whatever it asks for is done in this order."""

    CLEANING = auto()
    SAVING = auto()
    POSTINGS = auto()
    DECISIONS = auto()
    TRANSCRIPTS = auto()
    SAFEKEEPING = auto()
    """What no search needs, but a later backup may."""
    MEANING = auto()
    DISTILLING = auto()

    KEYWORDS = CLEANING | SAVING | POSTINGS
    """All that a search by keyword waits for."""
    CHORES = DECISIONS | TRANSCRIPTS | SAFEKEEPING


class Task(Struct, frozen=True, kw_only=True):
    wait: bool = True
    """Whether to wait for other processes. If not, what they hold up is skipped, and `BusyError` raised at the end."""
    changed: Collection[str] | None = None
    """The archive paths that changed; None to look at everything."""
    transcript: tuple[str, str] | None = None
    """An agent and a path, to save that session alone."""
    rebuild: bool = False
    """Read every saved source again, and make the keyword index anew."""


class Step(ABC):
    """One instance serves one thread for as long as its history is open, and remembers how far it has come."""

    def __init__(self, history: History) -> None:
        self._history, self._config = history, history.config
        self._library, self._scope = history.library, history.scope

    @abstractmethod
    def pending(self, task: Task) -> int:
        """How much there is to do. With nothing, the step is not run."""

    @abstractmethod
    def run(self, task: Task) -> Iterator[Progress | None]:
        """It may be abandoned at any yield, and goes on from there next time."""

    def prepare(self, report: Report) -> None:  # noqa: B027
        """Long work that must not hold the lock."""

    def lock(self, task: Task) -> str:
        """The name of the lock that makes one process of a scope its writer, if it needs one."""
        return ""

    def while_waiting(self, task: Task) -> Progress:
        return Progress(Stage.WAITING)

    def forget(self, unchanged: dict[int, str], task: Task) -> None:  # noqa: B027
        """After an erasure, clear its files in every scope of all but these sessions, given by key and id."""

    def problems(self) -> list[str]:
        """For the status."""
        return []
