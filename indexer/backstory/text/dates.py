"""Times as people read them."""

import time
from datetime import UTC, datetime

from backstory.text.plain import counted

_AGES = (("year", 365 * 86400), ("month", 30 * 86400), ("week", 7 * 86400), ("day", 86400), ("hour", 3600))


def local_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone()


def day(seconds: float) -> str:
    return local_time(seconds).date().isoformat()


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().replace("+00:00", "Z")


def age(seconds: float) -> str:
    elapsed = time.time() - seconds
    for unit, length in (*_AGES, ("minute", 60)):
        if elapsed >= length:
            return f"{counted(int(elapsed // length), unit)} ago"
    return "just now"
