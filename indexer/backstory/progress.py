from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct


class Stage(StrEnum):
    WAITING = "Waiting for another Backstory process"
    READING = "Reading sessions"
    IMPORTING = "Importing sessions"
    INDEXING = "Indexing sessions"
    DOWNLOADING = "Downloading the embedding model"
    EMBEDDING = "Embedding"
    DISTILLING = "Distilling sessions"
    COMPARING = "Comparing decisions"
    JUDGING = "Judging hits"


class Progress(Struct, frozen=True):
    stage: Stage
    done: int = 0
    total: int = 0
    """0 if it is not known."""

    @property
    def amount(self) -> str:
        if self.stage is Stage.DOWNLOADING:
            return f"{self.done} MB"
        return f"{self.done:,}/{self.total:,}" if self.total else ""


Report = Callable[[Progress], None]
