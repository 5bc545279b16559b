"""Collect a conversation's turns, and name them by their content.

Most agents give messages no id, or another one in each of their stores and format versions. So a prompt is named by
its text, and what follows it by that prompt and its own opening words. Repeats are told apart by counting them.
"""

import posixpath
import re
from collections import Counter
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import Kind, Role, ToolCall, Turn
from backstory.sources.reader import Reading
from backstory.sources.toolkit import calls, turns
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.jsonl import Records

_OPENING_CHARACTERS = 32
_NOT_A_LETTER = re.compile(r"[\W_]+")


class _Context(Struct):
    """All that a later reading needs of the records before its first prompt."""

    directory: str = ""
    branch: str = ""
    anchor: str = ""
    prompts: dict[str, bool] = {}
    """Each prompt's id, and whether it still stands."""


class Call(Struct):
    turn: Turn
    request: Request
    exchange: str
    result: Result | None = None
    plan: str = ""
    """The id of the plan that it presents."""


class Conversation:
    """`thread` is the subagent whose source this is, if it is one's. `memory` is that of a checkpoint."""

    def __init__(self, session: str, thread: str = "", memory: str = "") -> None:
        self.session, self.thread = session, thread
        self.rewound = False
        """Whether the turns that come next were rewound."""
        self.imported = False
        """Whether they are copies of another agent's."""
        self.calls: dict[str, Call] = {}
        """The recent calls, by the agent's id for them."""
        self._context = msgspec.json.decode(memory, type=_Context) if memory else _Context()
        self._turns: dict[str, Turn] = {}
        self._visits: dict[tuple[str, str], None] = {}
        self._rewound_since: list[str] = []
        self._exchange = self._last_reply = ""
        self.hidden: set[str] = set()
        """The ids of turns that are left out of the reading, but count in naming others."""
        self._repeats: Counter[tuple[str, ...]] = Counter()

    @property
    def directory(self) -> str:
        return self._context.directory

    def visit(self, directory: str, branch: str = "") -> None:
        context = self._context
        context.directory, context.branch = directory or context.directory, branch or context.branch
        if context.directory:
            self._visits[context.directory, context.branch] = None

    def anchor(self, anchor: str) -> None:
        """Set the prompts that follow apart from equal ones in other sessions. A fork's copy has the same anchor."""
        self._context.anchor = anchor and turns.turn_id(anchor)

    def prompt(self, text: str, time: float | None, thread: str = "", tail: Records[Any] | None = None) -> None:
        """Give `tail` if a later reading could begin at the current record."""
        if (thread or self.thread) != self.thread:
            self._put(turns.message(self._id(thread, "task", _opening(text)), Role.USER, text, time, thread))
            return
        prompt = turns.message("", Role.USER, text, time, self.thread)
        if prompt is None:
            return
        self._retire_calls()
        if tail and not self.calls:
            tail.settle(msgspec.json.encode(self._context).decode())
        id = turns.turn_id(self.thread, self._context.anchor, " ".join(prompt.text.split()))
        while id in self._context.prompts:
            id = turns.turn_id(id, "again")
        self._context.prompts[id] = not self.rewound
        self._exchange = id
        self._repeats.clear()
        self._put(replace(prompt, id=id))

    def prompt_shown_as(self, wording: str, shown: Turn | None, tail: Records[Any] | None = None) -> None:
        """A prompt that is named by its recorded wording, as is all that follows it, whatever is shown of it."""
        earlier = self._exchange
        self.prompt(wording, None, tail=tail)
        if self._exchange == earlier:
            self.aside(shown, self._context.anchor)
        elif shown:
            self._put(replace(shown, id=self._exchange))
        else:
            self.hidden.add(self._exchange)

    def aside(self, turn: Turn | None, occasion: str) -> None:
        """A turn that has no part in naming others. `occasion` tells it from those with the same text."""
        if turn:
            self._put(replace(turn, id=turns.turn_id(self.thread, "aside", occasion, turn.text)))

    def take_back_reply(self) -> None:
        """The last one was not meant for the user after all."""
        self.hidden.add(self._last_reply)

    def reply(
        self, text: str, time: float | None, thread: str = "", kind: Kind = Kind.MESSAGE, stream: str = ""
    ) -> None:
        """An agent that records each reply in several streams names them, and the copies become one turn."""
        if text.strip():
            id = self._last_reply = self._id(thread, kind, _opening(text), stream)
            self._put(turns.message(id, Role.ASSISTANT, text, time, thread or self.thread, kind))

    def take_reply_for_plan(self) -> None:
        """For an agent whose plans are replies like any other, until the user has one carried out."""
        if reply := self._turns.get(self._last_reply):
            self._turns[reply.id] = replace(reply, kind=Kind.PLAN)

    def compaction(self, time: float | None, thread: str = "") -> None:
        self._put(turns.compaction(self._id(thread, "compaction", ""), time, thread or self.thread))

    def call(self, key: str, request: Request, time: float | None, thread: str = "") -> None:
        """A call whose result may come later, under the same key."""
        plan = request.text("plan", "summary") if request.tool is Tool.PLAN else ""
        self.reply(plan, time, thread, Kind.PLAN)
        described = calls.describe(request, Result())
        id = self._id(thread, "call", _gist(request, described))
        turn = turns.tool_call(id, described, calls.subject(request, described), time, thread or self.thread)
        self._put(turn)
        self.calls[key] = Call(self._turns[id], request, self._exchange, plan=plan.strip() and self._last_reply)

    def plan_in_full(self, call: Call, text: str) -> None:
        """The call had only a summary, which stays as a reply. A plan comes just before the call that presents it."""
        turn, summary = call.turn, self._turns.get(call.plan)
        plan = turns.message(turns.turn_id(turn.id, "plan"), Role.ASSISTANT, text, turn.time, turn.subagent, Kind.PLAN)
        if plan and not (summary and summary.text == plan.text):
            self._put(summary and replace(summary, kind=Kind.MESSAGE))
            self._put(plan)
            self._put(self._turns.pop(turn.id))

    def result(self, key: str, result: Result, time: float | None = None) -> None:
        if (call := self.calls.get(key)) is None:
            return
        call.result, turn = replace(result, output=""), self._turns[call.turn.id]
        described = calls.describe(call.request, result)
        self._turns[turn.id] = replace(turn, call=described, text=calls.subject(call.request, described))
        id, time = turns.turn_id(turn.id, "result"), time or turn.time
        self._put(turns.message(id, Role.USER, result.reason, time, turn.subagent, Kind.REJECTION))
        self._put(turns.answers(id, result.choices, time, turn.subagent))

    def finished_call(self, request: Request, result: Result, time: float | None) -> None:
        self.call("", request, time)
        self.result("", result)

    def withdraw(self, count: int) -> None:
        """Rewind the last `count` prompts that still stand, with all that followed them."""
        withdrawn = [id for id, stands in self._context.prompts.items() if stands][-count:] if count else []
        self._context.prompts |= dict.fromkeys(withdrawn, False)
        reached = bool(withdrawn) and withdrawn[0] not in self._turns
        if reached and not self.thread:
            self._rewound_since.append(withdrawn[0])
        for id, turn in self._turns.items():
            reached |= id in withdrawn
            self._turns[id] = replace(turn, rewound=True) if reached else turn

    def reading(self, records: Records[Any] | None = None, **facts: Any) -> Reading:
        """Give the `records` that prompts were settled in. `facts` are fields of the reading, such as `remote`.

        What a subagent says of itself is not about its session.
        """
        progress: dict[str, Any] = {"skipped": facts.pop("skipped", {})}
        if records:
            progress["skipped"] = dict(Counter(progress["skipped"]) + Counter(records.skipped))
            progress |= {"checkpoint": records.checkpoint(), "from_start": records.from_start, "more": records.more}
        return Reading(
            session=self.session,
            turns=tuple(turn for turn in self._turns.values() if turn.id not in self.hidden),
            threads=(self.thread,),
            visits=tuple(self._visits),
            rewound_since=tuple(self._rewound_since),
            **progress,
            **({} if self.thread else {"branch": self._context.branch, **facts}),
        )

    def _retire_calls(self) -> None:
        """A prompt may be typed while a call runs, so its result is awaited for one more exchange."""
        self.calls = {key: c for key, c in self.calls.items() if c.result is None and c.exchange == self._exchange}

    def _id(self, thread: str, kind: str, content: str, stream: str = "") -> str:
        parts = (self._exchange, thread or self.thread, kind, content)
        self._repeats[*parts, stream] += 1
        return turns.turn_id(*parts, self._repeats[*parts, stream])

    def _put(self, turn: Turn | None) -> None:
        if turn is not None:
            self._turns[turn.id] = replace(turn, rewound=turn.rewound or self.rewound, imported=self.imported)


def is_identifiable(reply: str) -> bool:
    """Whether a reply that is still being written has come far enough to keep its id."""
    return len(_opening(reply)) == _OPENING_CHARACTERS


def _opening(text: str) -> str:
    return _NOT_A_LETTER.sub("", text[:1000])[:_OPENING_CHARACTERS]


def _gist(request: Request, call: ToolCall) -> str:
    """What stays the same whichever store records the call, and whether or not its directory is known."""
    if request.tool is Tool.SHELL:
        return request.command
    if call.touches:
        return f"{request.tool is Tool.READ} {posixpath.basename(call.touches[0].path)}"
    return calls.subject(request, call)
