"""Find and read the sessions of Copilot CLI."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from backstory.domain import Outcome, Title
from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.copilot.events import EventLog
from backstory.sources.toolkit.jsonl import Records, decode_object
from backstory.sources.toolkit.values import as_time
from backstory.system import open_foreign

_YAML_NULLS = ("null", "~")


def discover(home: Path, _: Sequence[str]) -> Iterator[Source]:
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


def read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    facts = next((_workspace_facts(path) for path in source.paths if path.endswith(".yaml")), {})
    with open_foreign(source.paths[0]) as file:
        records = Records(file, decode_object, checkpoint)
        conversation = Conversation(source.name, memory=records.memory)
        log = EventLog(conversation, records, tail=records)
        for event in records:
            if event.get("type") == "user.message":
                # A fork's copy may get a new id, but it keeps its time.
                conversation.anchor(str(as_time(event.get("timestamp")) or source.name))
                if not conversation.directory:
                    conversation.visit(facts.get("cwd", ""), facts.get("branch", ""))
            log.add(event)
        name = facts.get("name")
        title = Title(name, by_user=facts.get("user_named") == "true") if name else None
        reading = conversation.reading(records, title=title, remote=log.remote, removal_is_rewind=True)
    return replace(reading, turns=reading.turns[:-1]) if _ends_in_a_review(reading) else reading


def _ends_in_a_review(reading: Reading) -> bool:
    """Its answer will bring the full plan, which belongs before the call. So the call is not saved until then."""
    call = reading.turns[-1].call if reading.turns else None
    return call is not None and call.name == "exit_plan_mode" and call.outcome is Outcome.UNKNOWN


def _workspace_facts(path: str) -> dict[str, str]:
    """`workspace.yaml` is a flat table of strings. Of a broken one, the entries before the damage count."""
    import yaml

    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read(1 << 16)
    facts: dict[str, str] = {}
    depth, key = 0, None
    try:
        # Unlike loading, parsing converts no value and keeps what came before an error.
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth != 1 or not isinstance(event, yaml.ScalarEvent):
                key = None
            elif key is None:
                key = event.value
            else:
                facts[key], key = _yaml_string(event.value, event.style), None
    except yaml.MarkedYAMLError as error:
        # A value with an unquoted colon would otherwise be cut short there.
        line = text.splitlines()[error.problem_mark.line :][:1] if error.problem_mark else []
        name, _, value = "".join(line).partition(": ")
        facts[name] = value.strip()
    except (yaml.YAMLError, ValueError, OverflowError):
        pass
    return facts


def _yaml_string(value: str, style: str | None) -> str:
    if style == '"':
        # An escaped pair of surrogates is one character.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    is_null = not style and value in _YAML_NULLS
    return "" if is_null else " ".join(filter(None, map(str.strip, value.split("\n"))))
