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
        return f"{self.amount}, {_roughly(self.seconds_left)} left" if self.seconds_left else self.amount


def _roughly(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    if minutes == 1:
        return "under a minute"
    return f"about {minutes} min" if minutes < 120 else f"about {minutes // 60} h"


Report = Callable[[Progress], None]
