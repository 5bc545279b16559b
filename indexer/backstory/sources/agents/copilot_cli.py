"""GitHub Copilot CLI: one event log per session, at `session-state/<id>/events.jsonl`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from backstory.domain import Title
from backstory.sources.reader import Checkpoint, Reader, Reading, Source, file_source, home_from, names_in
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.copilot_events import add_event
from backstory.sources.toolkit.jsonl import Records, decode_object
from backstory.sources.toolkit.values import as_text, as_time, parse_json
from backstory.system import open_foreign

_YAML_ENTRY = re.compile(r"^(\w+):[ \t]*(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


def _discover(home: Path, _: Sequence[str]) -> Iterator[Source]:
    folder = home / "session-state"
    for name in names_in(folder):
        path = os.path.join(folder, name)
        if name.endswith(".jsonl"):
            source = file_source(name.removesuffix(".jsonl"), path)
        else:
            events = os.path.join(path, "events.jsonl")
            source = file_source(name, events, os.path.join(path, "workspace.yaml")) or file_source(name, events)
        if source:
            yield source


def _read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    facts = next((_workspace_facts(path) for path in source.paths if path.endswith(".yaml")), {})
    with open_foreign(source.paths[0]) as file:
        records = Records(file, decode_object, checkpoint)
        conversation = Conversation(source.name, memory=records.memory)
        for event in records:
            if event.get("type") == "user.message":
                # A fork's copy may get a new id, but it keeps its time.
                conversation.anchor(str(as_time(event.get("timestamp")) or source.name))
                if not conversation.directory:
                    conversation.visit(facts.get("cwd", ""), facts.get("branch", ""))
            add_event(conversation, event, records, tail=records)
        name = facts.get("name")
        title = Title(name, by_user=facts.get("user_named") == "true") if name else None
        return conversation.reading(records, title=title, removal_is_rewind=True)


def _workspace_facts(path: str) -> dict[str, str]:
    """`workspace.yaml` is a flat table of strings."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        entries = _YAML_ENTRY.findall(file.read(1 << 16))
    return {name: _yaml_string(re.sub(r"\s*\n\s*", " ", value.strip())) for name, value in entries}


def _yaml_string(value: str) -> str:
    if value.startswith('"'):
        return as_text(parse_json(value)) or value.strip('"')
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    return "" if value in ("null", "~") else re.sub(r"^[|>][+-]? ", "", value)


READER = Reader(
    agent="copilot-cli",
    name="Copilot CLI",
    version=1,
    default_folders=lambda: [home_from("COPILOT_HOME", ".copilot")],
    session_folders=lambda home: [home / "session-state"],
    session_patterns=("session-state/*/events*", "history-session-state/*"),
    discover=_discover,
    read=_read,
    resume_command=lambda session: ["copilot", f"--resume={session}"],
)
