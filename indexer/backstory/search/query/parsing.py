"""The query language: words, "phrases", -exclusions and filters. Whatever is not understood is just words."""

import re
from collections import defaultdict
from contextlib import suppress

from msgspec import Struct

from backstory.errors import BadRequestError
from backstory.search.query import pasting
from backstory.search.query.moments import parse_moment
from backstory.sources import readers
from backstory.text.plain import one_line, printable

MAX_QUERY_CHARACTERS = 10_000
ERRORS, COMMANDS = "errors", "commands"

_FILTERS = {name: name for name in ("agent", "branch", "file", "since", "before", "by", "in")}
_FILTERS |= {"after": "since", "path": "file"}
_OTHER_TOOLS_FILTERS = ("author", "date", "from", "is", "project", "repo", "session", "title", "type", "until")
_PIECE = re.compile(
    rf"""(?<!\S) (?: (?P<negated>-)? (?P<filter>(?i:{"|".join((*_FILTERS, *_OTHER_TOOLS_FILTERS))}))
                     : (?P<gap>[ ]?) (?P<value>["“][^"“”]*["”]|\S*)
                   | -(?P<excluded>["“][^"“”]+["”]|[^\W\d]\S*) (?!\S)
                   | ["“](?P<phrase>[^"“”]+)["”] )""",
    re.VERBOSE,
)
_LOOKS_LIKE_A_PATH = re.compile(r"[./\\*]")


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
    within: tuple[str, ...] = ()
    """`ERRORS`, `COMMANDS` or both."""
    pasted: tuple[str, ...] = ()
    """The lines of the text, if it is a program's output."""
    is_finished: bool = False
    """Its last word is not being typed, and is not to be completed."""
    false_filters: tuple[str, ...] = ()
    """What looks like a filter, and was taken as words."""

    @property
    def is_filtered(self) -> bool:
        return any(getattr(self, name) not in ((), None, False) for name in FILTER_FIELDS)


FILTER_FIELDS = ("phrases", "excluded", "agents", "branches", "files", "since", "before", "only_mine", "within")


def parse_query(typed: str) -> Query:
    if len(typed) > MAX_QUERY_CHARACTERS:
        raise BadRequestError(f"The query has {len(typed):,} characters; the limit is {MAX_QUERY_CHARACTERS:,}.")
    pieces = _Pieces(is_pasted=pasting.is_output(typed))
    rests = (_PIECE.sub(pieces.take, one_line(line)) for line in printable(typed).split("\n"))
    lines, found = tuple(filter(None, map(one_line, rests))), pieces.found
    return Query(
        text=" ".join(lines),
        phrases=tuple(found["phrase"]),
        excluded=tuple(found["excluded"]),
        agents=tuple(agent for name in found["agent"] for agent in _agents(name) or [name]),
        branches=tuple(found["branch"]),
        files=tuple(found["file"]),
        since=max(map(parse_moment, found["since"]), default=None),
        before=min(map(parse_moment, found["before"]), default=None),
        only_mine=bool(found["by"]),
        within=tuple(dict.fromkeys(_part_named(name) for name in found["in"])),
        pasted=lines * pieces.is_pasted,
        is_finished=pieces.is_pasted or typed[-1:].isspace(),
        false_filters=tuple(found["false"]),
    )


class _Pieces:
    def __init__(self, *, is_pasted: bool) -> None:
        self.is_pasted = is_pasted
        self.found: dict[str, list[str]] = defaultdict(list)

    def take(self, piece: re.Match[str]) -> str:
        """Returns what is left of it as words."""
        if piece["filter"]:
            return self._take_filter(piece)
        if self.is_pasted or (piece["excluded"] and pasting.is_flag(piece.string[: piece.start()], piece[0])):
            return piece[0]
        self.found["phrase" if piece["phrase"] else "excluded"].append(_unquoted(piece["phrase"] or piece["excluded"]))
        return piece["phrase"] or ""

    def _take_filter(self, piece: re.Match[str]) -> str:
        name, value = _FILTERS.get(piece["filter"].lower(), ""), _unquoted(piece["value"])
        # Prose and programs also write a word, a colon and a space.
        is_doubtful = bool(piece["gap"]) or not value or (piece["filter"].lower() == "after" and value.isalpha())
        if value.startswith("//") or (self.is_pasted and (is_doubtful or _is_a_programs(name, value))):
            return piece[0]
        if not piece["negated"] and value and _fits(name, value, is_doubtful):
            if name in ("since", "before"):
                parse_moment(value, f"{piece['filter'].lower()}:")
            self.found[name].append(value)
            return ""
        if not self.is_pasted and (name or not is_doubtful):
            self.found["false"].append(piece[0].strip())
        lead = piece.string[piece.start() : piece.start("value")]
        return lead + _PIECE.sub(self.take, piece["value"]) if piece["gap"] else piece[0]


def _is_a_programs(name: str, value: str) -> bool:
    """Output has `file:/srv/app.jar`, `file:../lib` and `before:build`."""
    if name in ("since", "before"):
        return not _fits(name, value, is_doubtful=True)
    return name == "file" and value.startswith(("/", "./", "../"))


def _fits(name: str, value: str, is_doubtful: bool) -> bool:
    match name:
        case "by":
            return value.lower() == "me"
        case "in":
            return bool(_part_named(value))
        case "agent" if is_doubtful:
            return len(value) > 1 and any(value.lower() in (agent, agent.split("-")[0]) for agent in _agents(value))
        case "file" if is_doubtful:
            return bool(_LOOKS_LIKE_A_PATH.search(value.rstrip(".")))
        case "branch" if is_doubtful:
            return bool(_LOOKS_LIKE_A_PATH.search(value.rstrip("."))) or value in ("main", "master", "develop")
        case "since" | "before" if is_doubtful:
            with suppress(BadRequestError):
                return parse_moment(value) is not None
            return False
    return bool(name)


def _part_named(value: str) -> str:
    return next((part for part in (ERRORS, COMMANDS) if value.lower() in (part, part[:-1])), "")


def _unquoted(value: str) -> str:
    return value.strip('"“”')


def _agents(name: str) -> list[str]:
    start = "-".join(name.lower().split())
    return [
        agent for agent, reader in readers().items() if agent.startswith(start) or reader.name.lower() == name.lower()
    ]
