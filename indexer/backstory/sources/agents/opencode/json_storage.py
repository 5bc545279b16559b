"""The older store: `session/<project>/<session>.json`, `message/<session>/…` and `part/<message>/…`."""

from collections.abc import Container, Iterator
from pathlib import Path

from msgspec.structs import replace

from backstory.sources.agents.opencode.records import Message, Session, root_of
from backstory.sources.reader import Source, file_source, names_in
from backstory.sources.toolkit.jsonl import read_object
from backstory.sources.toolkit.values import as_object, as_objects, first_text


def discover(storage: Path, migrated: Container[str]) -> Iterator[Source]:
    """OpenCode leaves these files behind when it moves their sessions into its database."""
    for project in names_in(storage / "session"):
        for file in _records_in(storage / "session" / project):
            if file.stem in migrated:
                continue
            messages = _records_in(storage / "message" / file.stem)
            newest = [each for last in messages[-1:] for each in (last, *_records_in(storage / "part" / last.stem))]
            if source := file_source(file.stem, *map(str, (file, *newest))):
                yield replace(source, paths=(str(file),), signature=f"{len(messages)} {source.signature}")


def load(file: Path) -> tuple[Session, Iterator[Message]]:
    def parent_of(id: str) -> str | None:
        sibling = file.parent / f"{id}.json"
        return first_text(read_object(sibling), "parentID") if sibling.name in names else None

    names, fields = names_in(file.parent), read_object(file)
    session = Session(
        id=file.stem,
        root=root_of(file.stem, parent_of),
        is_subagents=bool(first_text(fields, "parentID")),
        directory=first_text(fields, "directory"),
        title=first_text(fields, "title"),
        revert=as_object(fields.get("revert")),
        permissions=as_objects(fields.get("permission")),
        is_damaged=not fields,
    )
    return session, _messages(file.parents[2], session.id)


def _messages(storage: Path, session: str) -> Iterator[Message]:
    found = ((file.stem, read_object(file)) for file in _records_in(storage / "message" / session))
    messages = [Message(id, first_text(fields, "role"), fields) for id, fields in found]
    # Ids grow with time, but start over every two years or so.
    for message in sorted(messages, key=lambda message: message.time or 0):
        parts = _records_in(storage / "part" / message.id)
        yield replace(message, parts=[(file.stem, read_object(file)) for file in parts])


def _records_in(folder: Path) -> list[Path]:
    return [folder / name for name in names_in(folder) if name.endswith(".json")]
