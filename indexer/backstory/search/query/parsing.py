"""The query language: words, "phrases", -exclusions and filters. Whatever is not understood is just words."""

import re
import time
from datetime import date, datetime, timedelta

from msgspec import Struct

from backstory.errors import BadRequestError
from backstory.sources import readers
from backstory.text.plain import one_line

MAX_QUERY_CHARACTERS = 10_000

_PIECE = re.compile(
    r"""(?<!\S) (?: (?P<filter>(?i:agent|branch|file|since|before|by)) : (?P<value>"[^"]*"|\S+)
                  | -(?P<excluded>"[^"]+"|[^\W\d]\S*) (?!\S)
                  | ["“](?P<phrase>[^"“”]+)["”] )""",
    re.VERBOSE,
)
_AGE = re.compile(r"(\d{1,4})([hdwmy])")
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400, "m": 30 * 86400, "y": 365 * 86400}


class Query(Struct, frozen=True):
    text: str
    """What is matched by keyword and by meaning, phrases included."""
    phrases: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    since: float | None = None
    before: float | None = None
    only_mine: bool = False

    @property
    def is_filtered(self) -> bool:
        return self != Query(self.text)


def parse_query(typed: str) -> Query:
    if len(typed) > MAX_QUERY_CHARACTERS:
        raise BadRequestError(f"The query has {len(typed):,} characters; the limit is {MAX_QUERY_CHARACTERS:,}.")
    found: dict[str, list[str]] = {
        name: [] for name in ["phrase", "excluded", "agent", "branch", "file", "since", "before", "by"]
    }

    def take(piece: re.Match[str]) -> str:
        if piece["phrase"]:
            found["phrase"].append(piece["phrase"])
            return piece["phrase"]
        name, value = (piece["filter"] or "excluded").lower(), (piece["value"] or piece["excluded"]).strip('"')
        is_url_or_prose = value.startswith("//") or (name == "by" and value.lower() != "me")
        if is_url_or_prose or not value:
            return piece[0]
        found[name].append(value)
        return ""

    text = " ".join(_PIECE.sub(take, one_line(typed)).split())
    return Query(
        text=text,
        phrases=tuple(found["phrase"]),
        excluded=tuple(found["excluded"]),
        agents=tuple(agent for name in found["agent"] for agent in _agents(name)),
        branches=tuple(found["branch"]),
        files=tuple(found["file"]),
        since=max((parse_moment(value, "since:") for value in found["since"]), default=None),
        before=min((parse_moment(value, "before:") for value in found["before"]), default=None),
        only_mine=bool(found["by"]),
    )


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


def _agents(name: str) -> list[str]:
    """A name that fits no agent stays as it is, and so matches no session."""
    return [agent for agent in readers() if agent.startswith(name.lower())] or [name]
