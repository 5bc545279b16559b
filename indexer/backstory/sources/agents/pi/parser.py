"""Find and read the sessions of pi."""

import ntpath
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from backstory.domain import Title
from backstory.sources import skips
from backstory.sources.agents.pi.messages import Messages
from backstory.sources.agents.pi.tree import Tree, decode_link, tree_of
from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.jsonl import Records, decode_object
from backstory.sources.toolkit.values import as_object, as_text, as_time, first_text
from backstory.system import open_foreign

_NOT_CONVERSATION = (
    "branch_summary",
    "context_edit",
    "custom",
    "custom_message",
    "label",
    "model_change",
    "session",
    "thinking_level_change",
    "usage",
)


def discover(home: Path, directories: Sequence[str]) -> Iterator[Source]:
    ours = {_folder_name(directory) for directory in directories}
    for folder in ("", *names_in(home)):
        paths = (os.path.join(home, folder, name) for name in names_in(home / folder) if name.endswith(".jsonl"))
        yield from filter(None, (file_source(path, path, likely=folder in ours) for path in paths))


def read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    with open_foreign(source.paths[0]) as file:
        header, tree = _header(file), _tree(file, checkpoint)
        if checkpoint and not tree.is_straight:
            # A new branch may leave turns of earlier readings behind, or return to them.
            checkpoint, tree = None, _tree(file, None)
        file.seek(0)
        entries = Records(file, decode_object, checkpoint)
        conversation = Conversation(first_text(header, "id") or _id_in(source.paths[0]), memory=entries.memory)
        conversation.visit(first_text(header, "cwd"))
        name = _add_entries(conversation, entries, tree)
        title, original = Title(name, by_user=True) if name else None, _id_in(first_text(header, "parentSession"))
        return conversation.reading(entries, title=title, forked_from=original or None)


def _add_entries(conversation: Conversation, entries: Records[dict[str, Any]], tree: Tree) -> str:
    """Returns the name that the user last gave to the session."""
    messages, name = Messages(conversation, entries), ""
    for entry in entries:
        id, time = as_text(entry.get("id")), as_time(entry.get("timestamp"))
        conversation.rewound = id in tree.abandoned
        match entry.get("type"):
            case "message":
                messages.add(as_object(entry.get("message")), time, may_resume_here=id in tree.straight_end)
            case "compaction":
                conversation.compaction(time)
            case "session_info":
                name = first_text(entry, "name")
            case kind if kind not in _NOT_CONVERSATION:
                entries.skip(skips.unknown("record type", kind, entry))
    return name


def _header(file: BinaryIO) -> dict[str, Any]:
    first = next(iter(Records(file, decode_object)), {})
    return first if first.get("type") == "session" else {}


def _tree(file: BinaryIO, checkpoint: Checkpoint | None) -> Tree:
    file.seek(0)
    return tree_of(Records(file, decode_link, checkpoint))


def _id_in(path: str) -> str:
    """A file is named `<time>_<id>.jsonl`. The path may be any system's."""
    return ntpath.basename(path).removesuffix(".jsonl").split("_", 1)[-1]


def _folder_name(directory: str) -> str:
    return f"--{directory.lstrip('/').replace('/', '-').replace(':', '-')}--"
