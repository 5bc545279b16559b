"""Messages typed while the agent works wait in a queue, whose records are all that some versions keep of them."""

from msgspec import Struct

from backstory.sources.agents.claude_code import prompts
from backstory.sources.agents.claude_code.records import Record
from backstory.sources.toolkit.values import as_text, as_time, joined_text, parse_json

_HANDED_OVER = (None, "absorbed_mid_turn")


class Queued(Struct, eq=False):
    record: Record
    text: str
    taken_at: float | None = None
    """When the running turn took it in, or 0 if that was at an unknown time."""
    is_overtaken: bool = False


class Queue:
    """A message leaves by `dequeue` to start a turn, by `remove` to join the running one, or by `pop…` to be edited."""

    def __init__(self) -> None:
        self._messages: list[Queued] = []

    def __bool__(self) -> bool:
        return bool(self._messages)

    def apply(self, record: Record) -> None:
        operation, content = as_text(record.operation), joined_text(parse_json(record.content))
        if prompts.is_notice(content):
            return
        text = prompts.typed(content)[1]
        if operation == "enqueue":
            self._messages.append(Queued(record, text))
            return
        # Older versions do not say which message is meant.
        waiting = [each for each in self._messages if each.taken_at is None and (not content or each.text == text)]
        if operation == "remove" and record.reason in _HANDED_OVER:
            for message in waiting[:1] if content else waiting:
                message.taken_at = as_time(record.timestamp) or 0
        else:
            self._drop(waiting if operation == "popAll" else waiting[:1])

    def note_attachment(self, content: str) -> None:
        """It is the record of a message that joined the turn, though perhaps not to the letter."""
        text = prompts.typed(content)[1]
        same = [each for each in self._messages if each.text == text]
        self._drop((same or [each for each in self._messages if each.taken_at is not None])[:1])

    def note_prompt(self, text: str) -> None:
        self._drop([each for each in self._messages if each.text == text and each.taken_at is not None][:1])

    def start_turn(self) -> None:
        """What still waits after a whole turn was left behind by an exit or a crash."""
        self._drop([each for each in self._messages if each.is_overtaken])
        for message in self._messages:
            message.is_overtaken = True

    def unrecorded_before(self, time: float | None) -> list[Queued]:
        """The queue is written ahead of the conversation. Only a later message shows that no attachment is coming."""
        due = [each for each in self._messages if each.taken_at is not None and (not time or each.taken_at <= time)]
        self._drop(due)
        return [each for each in due if not prompts.is_command(each.text)]

    def _drop(self, messages: list[Queued]) -> None:
        self._messages = [each for each in self._messages if each not in messages]
