"""Go through what can be done for each agent, and say what came of it."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from backstory.errors import BackstoryError, describe
from backstory.sources import agent_name
from backstory_server.connecting.agents import Agent
from backstory_server.connecting.changes import Change
from backstory_server.connecting.hooks import project_hook
from backstory_server.connecting.part import Part


class Kind(StrEnum):
    MCP = "mcp"
    HOOK = "hook"


class State(StrEnum):
    OFFERED = "offered"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    UNSUPPORTED = "unsupported"
    FAILED = "failed"


class Offer(Struct, frozen=True, rename="camel"):
    agent: str
    agent_name: str
    kind: Kind
    state: State
    file: str = ""
    diff: str = ""
    note: str = ""


Consent = Callable[[Offer], bool]


def offer_all(
    agents: dict[str, Agent], kind: Kind, workspace: Path, agrees: Consent, *, is_undo: bool
) -> Iterator[Offer]:
    """A file that cannot be changed keeps no other from it."""
    for name, agent in agents.items():
        blank = Offer(name, agent_name(name), kind, State.UNSUPPORTED)
        parts: Sequence[Part] = agent.servers if kind is Kind.MCP else agent.hooks
        if (name, kind) == ("claude-code", Kind.HOOK) and (local := project_hook(workspace)).file.exists():
            if is_undo:
                parts = [local, *parts]
            elif _is_in_its_file(local):
                parts = [local]
        if not parts:
            yield blank
        for part in parts:
            yield _offer(replace(blank, note="" if is_undo else part.note), Change(part, is_undo), agrees)


def _offer(blank: Offer, change: Change, agrees: Consent) -> Offer:
    offer = replace(blank, file=str(change.part.file), state=State.OFFERED)
    try:
        offer = replace(offer, diff=change.preview())
        if offer.diff and not agrees(offer):
            return offer
        return replace(offer, state=State.CHANGED if offer.diff and change.make() else State.UNCHANGED)
    except (BackstoryError, OSError) as error:
        return replace(offer, state=State.FAILED, note=describe(error))


def _is_in_its_file(part: Part) -> bool:
    try:
        return bool(Change(part, is_undo=True).preview())
    except BackstoryError:
        return False
