"""Put a thread together from its files, and tell its own turns from those that it copied or took back."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from backstory.sources.agents.codex import archive
from backstory.sources.agents.codex.archive import Header, Rollout
from backstory.sources.agents.codex.events import Events
from backstory.sources.agents.codex.imports import Import
from backstory.sources.reader import Checkpoint, Reading, Source
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_count, as_object, field, first_text

_DEEPEST_DELEGATION = 8


def read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    headers = archive.headers(source.paths)
    first, last = headers[0], headers[-1]
    root, subagent = _root_thread(first), first.thread if first.parent else ""
    if first.is_internal:
        return Conversation(root, subagent).reading()
    ends, skipped = _live_ends(headers), Counter[str]()
    with archive.opened(last.path, checkpoint) as records:
        conversation = Conversation(root, subagent, records.memory)
        imported = Import(first, conversation)
        events = Events(conversation, first.time or None, has_prompt_events=not records.from_start)
        for header in headers[:-1] if records.from_start else ():
            with archive.opened(header.path) as earlier:
                for record in imported.applied_to(_own_records(header, earlier, conversation)):
                    conversation.rewound = _is_reverted(record, earlier, ends.get(header.rollout))
                    events.add(record, earlier)
            skipped.update(earlier.skipped)
        conversation.rewound = False
        tail = None if archive.is_compressed(last.path) else records
        for record in imported.applied_to(_own_records(last, records, conversation)):
            events.add(record, records, None if conversation.imported else tail)
        origin = first.meta.get("source")
        facts: dict[str, Any] = {
            "title": archive.title(first),
            "remote": first_text(first.meta.get("git"), "repository_url"),
            "forked_from": _forked_from(first, headers) or events.copied_from or imported.original or None,
            "automated": origin == "exec" or "subagent" in as_object(origin),
        }
        if tail:
            return conversation.reading(tail, skipped=skipped, **facts)
    return conversation.reading(skipped=dict(skipped + Counter(records.skipped)), **facts)


def _own_records(header: Header, records: Rollout, conversation: Conversation) -> Iterator[dict[str, Any]]:
    """A fork's copies are kept, and the library finds their owner. A subagent's would repeat its own session."""
    if records.from_start:
        conversation.visit(first_text(header.meta, "cwd"), first_text(header.meta.get("git"), "branch"))
    first_own = as_count(header.meta.get("subagent_history_start_ordinal")) or 0
    inherited: set[str] = set()
    for record in records:
        if header.parent and record.get("type") == "session_meta" and field(record, "payload", "id") != header.thread:
            inherited = inherited or _turn_ids(archive.relatives(header.path, header.parent))
        if inherited and (turn := _started_turn(record)) and turn not in inherited:
            inherited = set()
        ordinal = as_count(record.get("ordinal"))
        if not inherited and (ordinal is None or ordinal >= first_own):
            yield record


def _turn_ids(paths: list[str]) -> set[str]:
    ids: set[str] = set()
    for path in paths:
        with archive.opened(path) as records:
            ids.update(map(_started_turn, records))
    return ids - {""}


def _started_turn(record: dict[str, Any]) -> str:
    return first_text(record.get("payload"), "turn_id")


def _root_thread(header: Header) -> str:
    for _ in range(_DEEPEST_DELEGATION):
        if not header.parent:
            break
        files = archive.relatives(header.path, header.parent)
        if not files:
            return header.parent
        header = archive.headers(files)[0]
    return header.thread


def _forked_from(first: Header, headers: list[Header]) -> str | None:
    base = first_text(first.meta.get("history_base"), "thread_id")
    is_own = base == first.thread or any(header.rollout == base for header in headers)
    return first_text(first.meta, "forked_from_id") or (None if is_own else base or None)


def _live_ends(headers: list[Header]) -> dict[str, dict[str, Any]]:
    """For each file that the newest one builds on, where the part that still stands ends."""
    by_rollout, ends = {header.rollout: header for header in headers}, {headers[-1].rollout: dict[str, Any]()}
    base = as_object(headers[-1].meta.get("history_base"))
    while (rollout := first_text(base, "thread_id")) in by_rollout and rollout not in ends:
        ends[rollout] = base
        base = as_object(by_rollout[rollout].meta.get("history_base"))
    return ends


def _is_reverted(record: dict[str, Any], records: Rollout, end: dict[str, Any] | None) -> bool:
    if end is None:
        return True
    ordinal, last_ordinal = as_count(record.get("ordinal")), as_count(end.get("end_ordinal_exclusive"))
    if ordinal is not None and last_ordinal is not None:
        return ordinal >= last_ordinal
    offset = as_count(end.get("end_byte_offset"))
    return offset is not None and records.line_start >= offset
