import math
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
    seconds_left: float = 0
    """Likewise."""

    @property
    def amount(self) -> str:
        if self.stage is Stage.DOWNLOADING:
            return f"{self.done} MB"
        return f"{self.done:,}/{self.total:,}" if self.total else ""

    @property
    def outlook(self) -> str:
        """The amount, and how long the rest will take."""
        minutes = math.ceil(self.seconds_left / 60)
        if not minutes:
            return self.amount
        left = (
            "under a minute"
            if minutes == 1
            else f"about {minutes} min"
            if minutes < 120
            else f"about {minutes // 60} h"
        )
        return f"{self.amount}, {left} left"


Report = Callable[[Progress], None]
