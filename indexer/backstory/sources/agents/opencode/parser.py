"""Find and read the sessions of OpenCode. Each subagent has a session of its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from backstory.domain import Title
from backstory.sources.agents.opencode import database, databases_in, is_left_behind, json_storage
from backstory.sources.agents.opencode.records import Message, Session
from backstory.sources.agents.opencode.transcript import Transcript
from backstory.sources.reader import Checkpoint, Reading, Source
from backstory.sources.toolkit.databases import DatabaseError

_PLACEHOLDER_TITLE = re.compile(r"(New|Child) session - \d{4}-\d\d-\d\dT")
_UNATTENDED = {"permission": "question", "pattern": "*", "action": "deny"}
"""The rule that `opencode run` gives to its sessions."""


def discover(home: Path, _: Sequence[str]) -> Iterator[Source]:
    """A database that cannot be read is reported once the others have been listed."""
    found, failures = [], []
    for path in filter(Path.is_file, databases_in(home)):
        try:
            found += database.discover(path)
        except (DatabaseError, OSError) as failure:
            failures.append(failure)
    newest = {source.name: source for source in sorted(found, key=lambda source: source.modified)}
    yield from newest.values()
    if failures:
        # The older files of a session that is in that database would look as if the rest of it had been undone.
        raise failures[0]
    yield from json_storage.discover(home / "storage", newest)


def read(source: Source, _: Checkpoint | None) -> Reading:
    path = source.paths[-1]
    if path.endswith(".json"):
        return _reading(*json_storage.load(Path(path)), is_current=not is_left_behind(Path(path)))
    with database.opened(path, source.name) as (session, messages):
        return _reading(session, messages, is_current=True)


def _reading(session: Session, messages: Iterable[Message], *, is_current: bool) -> Reading:
    transcript = Transcript(session)
    for message in messages:
        transcript.add(message)
    return transcript.conversation.reading(
        skipped=dict(transcript.skipped),
        title=Title(session.title) if session.title and not _PLACEHOLDER_TITLE.match(session.title) else None,
        forked_from=session.forked_from or None,
        automated=session.is_subagents or _UNATTENDED in session.permissions,
        removal_is_rewind=is_current,
    )
