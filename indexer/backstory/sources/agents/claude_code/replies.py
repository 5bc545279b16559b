"""The agent's side of a transcript: replies, which are streamed over several records, and calls with their results."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import Kind, Outcome, Role, ToolCall, Turn
from backstory.sources.agents.claude_code import tools, verdicts
from backstory.sources.agents.claude_code.facts import Facts
from backstory.sources.agents.claude_code.records import Block, Record
from backstory.sources.agents.claude_code.turn_log import TurnLog
from backstory.sources.skips import unknown
from backstory.sources.toolkit import turns
from backstory.sources.toolkit.calls import Request, Tool
from backstory.sources.toolkit.values import as_text, as_time

_SILENT_BLOCKS = frozenset({"thinking", "redacted_thinking", "image", "document", "server_tool_use"})
_EMPTY_REPLIES = frozenset({"(no content)", "No response requested."})


class _OpenCall(Struct):
    turn: Turn
    request: Request


class Replies:
    def __init__(self, log: TurnLog, facts: Facts) -> None:
        self._turns, self._facts = log, facts
        self._open_calls: dict[str, list[_OpenCall]] = {}
        self._in_progress: dict[str, tuple[str, dict[str, str]]] = {}
        """Per thread, the reply's message id, and the turn of each block so far."""

    @property
    def await_results(self) -> bool:
        return bool(self._open_calls)

    def begin(self, message_id: str, thread: str) -> bool:
        """Returns False if the message is the one in progress."""
        if message_id and message_id == self._in_progress.get(thread, ("",))[0]:
            return False
        self._in_progress[thread] = (message_id, {})
        return True

    def add(self, record: Record, blocks: list[Block], thread: str) -> Iterator[str]:
        """To the message that has begun. Yields the reasons for which blocks were skipped."""
        _, seen = self._in_progress[thread]
        for number, block in enumerate(blocks):
            if block.type == "text":
                self._add_text(record, number, as_text(block.text), seen, thread)
            elif block.type == "tool_use":
                self._add_call(record, number, block, seen, thread)
            elif (kind := as_text(block.type)) not in _SILENT_BLOCKS and not kind.endswith("_result"):
                yield unknown("block type", kind, {"text": block.text, "input": block.input})

    def add_result(self, record: Record, block: Block, thread: str) -> None:
        call_id = as_text(block.tool_use_id)
        if call_id not in self._open_calls:
            return
        call = self._open_calls[call_id].pop(0)
        if not self._open_calls[call_id]:
            del self._open_calls[call_id]
        result = tools.RawResult(Outcome.APPLIED, block.content, record.tool_use_result)
        if block.is_error is True:
            result = replace(result, outcome=verdicts.outcome_of_error(record, result.text()))
        self._turns.put(
            verdicts.users_turn(turns.turn_id(call.turn.id, "result"), call.request, result, record, thread)
        )
        self._close(call, result)

    def end(self) -> None:
        """Calls that are still open will get no result."""
        for calls in self._open_calls.values():
            for call in calls:
                self._close(call, tools.RawResult())
        self._open_calls.clear()
        self._in_progress.clear()

    def _add_text(self, record: Record, number: int, text: str, seen: dict[str, str], thread: str) -> None:
        text = text.strip()
        if not text or text in _EMPTY_REPLIES or record.is_api_error_message is True:
            return
        # A streamed reply may repeat a block, longer each time.
        if any(earlier.startswith(text) for earlier in seen):
            return
        repeated = next((id for earlier, id in seen.items() if text.startswith(earlier)), None)
        id = seen[text] = repeated or self._turns.id_for(record, f"text {number}", text)
        self._turns.put(turns.message(id, Role.ASSISTANT, text, as_time(record.timestamp), thread))

    def _add_call(self, record: Record, number: int, block: Block, seen: dict[str, str], thread: str) -> None:
        request = tools.request(block.name, block.input, self._facts.directory)
        call_id, time = as_text(block.id), as_time(record.timestamp)
        subject = tools.subject(request)
        repeat_key = f"\0{call_id}\0{subject}"
        if repeat_key in seen:
            return
        id = seen[repeat_key] = self._turns.id_for(record, f"call {number}", repeat_key)
        if request.tool is Tool.PLAN:
            plan_id = turns.turn_id(id, "plan")
            self._turns.put(turns.message(plan_id, Role.ASSISTANT, request.text("plan"), time, thread, Kind.PLAN))
        turn = turns.tool_call(id, ToolCall(request.name), subject, time, thread)
        self._turns.put(turn)
        self._open_calls.setdefault(call_id, []).append(_OpenCall(turn, request))

    def _close(self, call: _OpenCall, result: tools.RawResult) -> None:
        self._turns.put(replace(call.turn, call=tools.describe(call.request, result)))
