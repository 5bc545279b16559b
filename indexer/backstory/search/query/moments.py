"""Dates and ages, as filters and options take them."""

import re
import time
from datetime import date, datetime, timedelta

from backstory.errors import BadRequestError

_AGE = re.compile(r"(\d{1,4})([hdwmy])")
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400, "m": 30 * 86400, "y": 365 * 86400}


def parse_moment(value: str, label: str = "") -> float:
    """A date means the start of that day, month or year in local time."""
    word = value.lower()
    if age := _AGE.fullmatch(word):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        if word in ("today", "yesterday"):
            word = (datetime.now().astimezone().date() - timedelta(days=word == "yesterday")).isoformat()
        if parts := re.fullmatch(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", word):
            word = date(*(int(part or 1) for part in parts.groups())).isoformat()
        return datetime.fromisoformat(word.upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        hint = "Try 2026-03-01, yesterday, 3d or 2w."
        raise BadRequestError(f"{label}{value} is not a date. {hint}") from None
