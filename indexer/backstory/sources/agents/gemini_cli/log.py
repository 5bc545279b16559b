"""Replay a session's file. It mirrors the model's context, which is thinned out, masked and written anew."""

from collections import Counter
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.sources.agents.gemini_cli.prompts import SUMMARY_TAG
from backstory.sources.agents.gemini_cli.tools import drop_bulk
from backstory.sources.skips import DAMAGED, NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit.gemini_family import spoken
from backstory.sources.toolkit.jsonl import Records, decode_object, read_object
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_text, field, first_text, joined_text
from backstory.system import open_foreign

_THANKS_FOR_SUMMARY = "Got it. Thanks for the additional context!"
_INTERRUPTION = "[The previous response was interrupted before it completed.]"


class Message(Struct):
    fields: dict[str, Any]
    text: str
    is_summary: bool
    rewound: bool = False
    original: str = ""
    """The id of the message of which this is a copy, if it is one."""

    @property
    def type(self) -> str:
        return first_text(self.fields, "type")

    @property
    def is_from_context(self) -> bool:
        """In the model's name, but not recorded as it answered: those name the model, and hold plain text."""
        return self.type == "gemini" and not self.fields.get("model") and isinstance(self.fields.get("content"), list)

    @property
    def is_filler(self) -> bool:
        return self.is_from_context and self.text in (_THANKS_FOR_SUMMARY, _INTERRUPTION)


class Log:
    """The state that a file's updates lead to, but with nothing taken away."""

    def __init__(self, path: Path) -> None:
        self.facts: dict[str, Any] = {}
        self.messages: dict[str, Message] = {}
        self.skipped: Counter[str] = Counter()
        self._unanswered: list[str] = []
        """The new messages since the model's last answer. A context that is written anew ends up here."""
        if path.suffix == ".json":
            whole = read_object(path)
            if "messages" not in whole:
                self.skipped[NOT_UNDERSTOOD if whole else DAMAGED] += 1
            self._add_whole(whole)
            return
        with open_foreign(path) as file:
            records = Records(file, decode_object)
            for record in records:
                self._apply(record)
        self._find_copies([])  # The patch that ends a new context may be yet to come.
        self.skipped.update(records.skipped)

    def _apply(self, record: dict[str, Any]) -> None:
        if "$rewindTo" in record:
            self._rewind(as_text(record["$rewindTo"]))
        elif "$patch" in record:
            self._find_copies(as_list(field(record, "$patch", "removeIds")))
        elif "id" in record:
            self._put(record)
        elif "$set" in record:
            self._set(as_object(record["$set"]))
        elif "sessionId" in record:
            self._add_whole(record)
        else:
            self.skipped[unknown("record type", record.get("type"), record)] += 1

    def _rewind(self, id: str) -> None:
        """Users go back to a prompt. The agent itself takes back a call that they declined."""
        target = self.messages.get(id)
        if target and target.type != "user":
            return
        first, reached = (target and target.original) or id, target is None
        for each, message in self.messages.items():
            reached |= each == first
            message.rewound |= reached

    def _add_whole(self, session: dict[str, Any]) -> None:
        for message in as_objects(session.pop("messages", None)):
            self._put(message)
        self.facts |= session

    def _set(self, update: dict[str, Any]) -> None:
        """Versions without patches give the whole context here. It only adds to history."""
        if context := as_objects(update.pop("messages", None)):
            self._find_copies([])
            known = {joined_text(message.fields.get("content")) for message in self.messages.values()}
            for message in context:
                text = joined_text(message.get("content"))
                if first_text(message, "id") not in self.messages and not (text and text in known):
                    self._put(message)
            self._unanswered.clear()
        self.facts |= update

    def _put(self, fields: dict[str, Any]) -> None:
        fields.pop("thoughts", None)
        for call in as_objects(fields.get("toolCalls")):
            drop_bulk(call)
        id, text = first_text(fields, "id") or f"unnamed {len(self.messages)}", spoken(fields.get("content"))
        message = Message(fields, text, is_summary=text.lstrip().startswith(SUMMARY_TAG))
        if message.is_filler and text == _THANKS_FOR_SUMMARY and self._unanswered:
            self.messages[self._unanswered[-1]].is_summary = True
        if message.type == "gemini" and not message.is_from_context:
            self._unanswered.clear()
        elif id not in self.messages:
            self._unanswered.append(id)
        self.messages[id] = message

    def _find_copies(self, removed: list[Any]) -> None:
        """To compress or mask its context, the agent writes what it keeps under new ids, and removes the old ones."""
        kept = {id: self.messages[id] for id in self._unanswered if id not in removed}
        self._unanswered.clear()
        if not any(message.is_from_context and message.text != _INTERRUPTION for message in kept.values()):
            return
        originals: dict[tuple[str, str], list[str]] = {}
        for id, message in self.messages.items():
            if id not in kept and not message.rewound and not message.original:
                originals.setdefault((message.type, message.text.strip()), []).append(id)
        # What is kept is the end of the conversation, so equal texts are paired from there.
        for message in reversed(kept.values()):
            if ids := originals.get((message.type, message.text.strip())):
                message.original = ids.pop()
