"""What a server and its indexing process say to each other, as one JSON line each."""

from enum import StrEnum

from msgspec import Struct

from backstory.progress import Progress, Stage


class State(StrEnum):
    INDEXING = "indexing"
    READY = "ready"
    LOADING = "loading"
    OFF = "off"
    UNAVAILABLE = "unavailable"


class Order(Struct, frozen=True, omit_defaults=True):
    changed: frozenset[str] | None = None
    """The archive paths that changed; None to look at everything."""
    rebuild: bool = False
    fetch_model: bool = False
    salvage: bool = False
    """A request met damage in the library."""
    is_own: bool = False
    """The worker gave it to itself, so the server does not count it."""

    def merged(self, other: "Order") -> "Order":
        changed = None if self.changed is None or other.changed is None else self.changed | other.changed
        return Order(
            changed, self.rebuild | other.rebuild, self.fetch_model | other.fetch_model, self.salvage | other.salvage
        )


class WorkerStatus(Struct, frozen=True):
    keywords: State = State.INDEXING
    vectors: State = State.INDEXING
    keyword_progress: Progress | None = None
    vector_progress: Progress | None = None
    keyword_problems: tuple[str, ...] = ()
    vector_problem: str = ""
    is_distilling: bool = False
    distil_problem: str = ""
    has_passages: bool = False
    has_written: bool = False
    has_model: bool = False
    """The worker has loaded the model, so it is on disk and whole."""
    stamp: int = 0
    """The library's stamp after the last pass."""
    chored_stamp: int = 0
    """The stamp up to which the work that follows a pass is done."""
    orders_done: int = 0
    """How many orders this process has finished with, background work included."""

    @property
    def stages(self) -> dict[Stage, Progress]:
        return {progress.stage: progress for progress in (self.keyword_progress, self.vector_progress) if progress}
