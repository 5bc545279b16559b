"""Turn one transcript file's records into a reading."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from backstory.domain import Kind, Role
from backstory.sources.agents.claude_code import prompts
from backstory.sources.agents.claude_code.facts import Facts
from backstory.sources.agents.claude_code.queue import Queue
from backstory.sources.agents.claude_code.records import BOOKKEEPING, Block, Message, Progress, Record, decode
from backstory.sources.agents.claude_code.replies import Replies
from backstory.sources.agents.claude_code.rewinds import Rewinds
from backstory.sources.agents.claude_code.turn_log import TurnLog
from backstory.sources.reader import Checkpoint, Reading, Source
from backstory.sources.skips import DAMAGED, NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import turns
from backstory.sources.toolkit.jsonl import Records
from backstory.sources.toolkit.values import as_object, as_text, as_time, joined_text, parse_json
from backstory.system import open_foreign


def read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    path = Path(source.paths[0])
    with open_foreign(path) as file:
        records = Records(file, decode, checkpoint)
        transcript = _Transcript(path, records)
        for record in records:
            transcript.add(record)
        return transcript.finish()


class _Transcript:
    def __init__(self, path: Path, records: Records[Record]) -> None:
        self._path, self._records = path, records
        self._rewinds = Rewinds.restore(records.memory)
        self._queue = Queue()
        self._facts = Facts(path)
        self._turns = TurnLog(self._facts)
        self._replies = Replies(self._turns, self._facts)
        self._automated = False

    def add(self, record: Record) -> None:
        self._facts.note(record)
        thread = self._facts.thread_of(record)
        kind = as_text(record.type)
        is_conversation = False
        if kind in ("user", "assistant"):
            is_conversation = self._add_message(record, thread)
        elif kind == "progress":
            self._add_progress(record)
        elif kind == "attachment":
            self._add_attachment(record, thread)
        elif kind == "queue-operation":
            self._queue.apply(record)
        elif kind in ("custom-title", "ai-title", "summary"):
            self._facts.note_title(record)
        elif kind not in BOOKKEEPING:
            self._records.skip(unknown("record type", kind, parse_json(self._records.line)))
        if not is_conversation and not thread and (uuid := as_text(record.uuid)):
            self._rewinds.pass_through(uuid, as_text(record.parent_uuid))

    def finish(self) -> Reading:
        self._replies.end()
        facts = self._facts
        return Reading(
            session=facts.session,
            turns=tuple(self._turns),
            threads=(facts.thread,),
            visits=tuple(facts.visits),
            branch="" if facts.thread else facts.branch,
            title=None if facts.thread else facts.title,
            forked_from=facts.forked_from,
            automated=self._automated,
            rewound_since=tuple(self._turns.rewound_since),
            skipped=self._records.skipped,
            checkpoint=self._records.checkpoint(self._rewinds.memory()),
            from_start=self._records.from_start,
            more=self._records.more,
        )

    def _add_message(self, record: Record, thread: str) -> bool:
        """Returns whether the record is part of the conversation, and not only of the harness's."""
        message = Message(content=record.message) if isinstance(record.message, str) else record.message
        if message is None or message.content is None:
            self._records.skip(NOT_UNDERSTOOD)
            return False
        blocks = message.blocks()
        if record.is_compact_summary is True:
            self._turns.put(
                turns.compaction(self._turns.id_for(record, "compaction"), as_time(record.timestamp), thread)
            )
        elif record.type == "assistant":
            self._add_reply(record, as_text(message.id), blocks, thread)
        elif results := [block for block in blocks if block.type == "tool_result"]:
            for block in results:
                self._replies.add_result(record, block, thread)
            self._add_prompt(record, blocks, thread, interjected=True)
        else:
            return self._add_prompt(record, blocks, thread, interjected=False)
        return True

    def _add_prompt(self, record: Record, blocks: list[Block], thread: str, *, interjected: bool) -> bool:
        texts = [as_text(block.text) for block in blocks if block.type == "text"]
        if record.is_meta is True or not texts:
            return False
        self._add_relayed(record, "\n".join(texts), thread)
        if record.prompt_source == "system" or (not thread and prompts.is_from_others(record.origin)):
            return False
        parts = [prompts.typed(text) for text in texts]
        kind = next((kind for kind, _ in parts if kind is not Kind.MESSAGE), Kind.MESSAGE)
        text, time = "\n\n".join(text for _, text in parts if text), as_time(record.timestamp)
        if kind is Kind.COMPACTION:
            self._turns.put(turns.compaction(self._turns.id_for(record, "compaction"), time, thread))
            return True
        prompt = (
            turns.message(self._turns.id_for(record, "prompt", text), Role.USER, text, time, thread, kind)
            if text
            else None
        )
        if prompt is None:
            return False
        if not thread and not interjected:
            self._queue.note_prompt(text)
            self._add_queued(time)
            self._replies.end()
            self._settle(record)
            self._queue.start_turn()
            self._automated |= record.prompt_source == "sdk" and record.entrypoint == "sdk-cli"
            if displaced := self._rewinds.displaced_by(prompt.id, as_text(record.parent_uuid)):
                self._turns.rewind(displaced)
        self._turns.put(prompt)
        return True

    def _add_relayed(self, record: Record, text: str, thread: str) -> None:
        """To a subagent they are its tasks. To the main thread they are reports, each from its sender's thread."""
        role, time = Role.USER if thread else Role.ASSISTANT, as_time(record.timestamp)
        for number, (sender, body) in enumerate(prompts.relayed(text)):
            id = self._turns.id_for(record, f"relayed {number}" if number else "prompt", text.strip())
            self._turns.put(turns.message(id, role, body, time, thread or f"@{sender}"))

    def _add_queued(self, before: float | None) -> None:
        for queued in self._queue.unrecorded_before(before):
            id = self._turns.id_for(queued.record, "queued", queued.text)
            self._turns.put(turns.message(id, Role.USER, queued.text, as_time(queued.record.timestamp)))

    def _add_reply(self, record: Record, message_id: str, blocks: list[Block], thread: str) -> None:
        if self._replies.begin(message_id, thread):
            if not thread:
                self._add_queued(as_time(record.timestamp))
            if not self._replies.await_results and thread == self._facts.thread:
                self._settle(record)
        for reason in self._replies.add(record, blocks, thread):
            self._records.skip(reason)

    def _add_progress(self, record: Record) -> None:
        progress = record.data
        if not isinstance(progress, Progress) or progress.type != "agent_progress":
            return
        agent = as_text(progress.agent_id) or "subagent"
        if (self._path.with_suffix("") / "subagents" / f"agent-{agent[:64]}.jsonl").exists():
            return
        try:
            inner = decode(msgspec.json.encode(parse_json(progress.message)))
        except (ValueError, RecursionError):
            self._records.skip(DAMAGED)
            return
        if inner.type in ("user", "assistant"):
            self._add_message(inner, agent)

    def _add_attachment(self, record: Record, thread: str) -> None:
        attachment = as_object(parse_json(record.attachment))
        if attachment.get("type") != "queued_command":
            return
        text = joined_text(attachment.get("prompt"))
        self._queue.note_attachment(text)
        origin = attachment.get("origin") or {"kind": attachment.get("commandMode")}
        record = replace(record, origin=origin, is_meta=record.is_meta or attachment.get("isMeta"))
        self._add_prompt(record, [Block("text", text)], thread, interjected=True)

    def _settle(self, record: Record) -> None:
        """Without record ids, a repeated message is told from the first only by reading from the start.

        Nor can a checkpoint remember the queue, which holds text.
        """
        if record.uuid and not self._queue:
            self._records.settle()
