"""Make turns of a session's entries. Aider has no tools, so its notes on what it did stand for the calls."""

import re
from itertools import takewhile

from msgspec.structs import replace

from backstory.domain import Commit, FileTouch, Kind, Outcome, Turn
from backstory.sources.agents.aider import outcomes
from backstory.sources.agents.aider.clock import Clock
from backstory.sources.agents.aider.edits import split_edits
from backstory.sources.agents.aider.entries import NOT_SENT, Entry, Speaker
from backstory.sources.reader import Reading
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.system import canonical_path

_FORMAT = re.compile(r"(?:Models?|Main model|(Editor) model): .* with \W*(?:editor-)?([a-z]+)[\w-]* edit format")
_TALKING_MODES = ("ask", "architect", "context", "help")
_MODE_COMMAND = re.compile(r"/(ask|architect|code|context|help)\s+\S")
_ECHOED_ANSWER = re.compile(r".*\(Y\)es/\(N\)o.*\]: \w+")
_HELP_REQUEST = re.compile(r"# Question: (.*?)\n+# Relevant docs:", re.DOTALL)
_LINT_REQUEST = "# Fix any errors below, if possible."
_THINKING = re.compile(r"\A<(think|thinking|reasoning|thinking-content-\w+)>.*?(?:</\1>|\Z)\s*", re.DOTALL)
_ADDED = re.compile(r"Added (?!\d+ lines? of output)(.+?) to (?:the chat|read-only files)(?: \(read-only\))?\.?")
_COMMIT = re.compile(r"Commit ([0-9a-f]{7,40}) (.*)")
_UNDONE = re.compile(r"Removed: ([0-9a-f]{7,40}) ")
_DECLINED_COMMANDS = re.compile(r"Run shell commands?\? .*\]:? [nsd]")


class Chat:
    def __init__(self, conversation: Conversation, clock: Clock) -> None:
        self._conversation, self._clock = conversation, clock
        self._format = self._editor_format = self._mode = self._last_reply = ""
        self._awaits_echo = False
        self._undone: set[str] = set()
        self._files_in_chat: set[str] = set()
        self._uncommitted: list[str] = []
        self._committed: dict[str, list[str]] = {}
        """The turns that `/undo` of a commit takes back."""

    def read(self, entries: list[Entry]) -> Reading:
        for number, entry in enumerate(entries):
            if entry.speaker is Speaker.USER:
                self._prompt(entry.text)
            elif entry.speaker is Speaker.MODEL:
                later = (entries[n] for n in range(number + 1, len(entries)))
                notes = [each.text for each in takewhile(_is_aiders, later)]
                self._reply(entry.text, notes, is_over=number + len(notes) + 1 < len(entries))
            else:
                self._note(entry.text, [each.text for each in entries[max(number - 2, 0) : number]])
        reading = self._conversation.reading()
        # Files are added at the start, whether or not anything is said after that.
        turns = reading.turns if any(not turn.call for turn in reading.turns) else ()
        return replace(reading, turns=tuple(_taken_back(turn) if turn.id in self._undone else turn for turn in turns))

    def _prompt(self, text: str) -> None:
        """Aider logs as a prompt whatever it sends, so the text after `/ask` and the like comes twice."""
        if _ECHOED_ANSWER.fullmatch(text):
            return
        if text.split() == self._last_reply.split() and self._current_format == "architect":
            self._mode = self._editor_format or "code"
            return
        command, self._last_reply, self._uncommitted = _MODE_COMMAND.match(text), "", []
        if command or not self._awaits_echo:
            self._clock.advance_to(text)
            self._mode = command[1] if command else ""
        self._awaits_echo = command is not None
        if not text.startswith((*NOT_SENT, _LINT_REQUEST)):
            self._conversation.prompt(found[1] if (found := _HELP_REQUEST.match(text)) else text, self._clock.now)

    @property
    def _current_format(self) -> str:
        return self._mode or self._format

    def _reply(self, text: str, notes: list[str], *, is_over: bool) -> None:
        self._last_reply = text = _THINKING.sub("", text)
        format, time = self._current_format, self._clock.now
        if format in _TALKING_MODES:
            self._conversation.reply(text, time, kind=Kind.PLAN if format == "architect" else Kind.MESSAGE)
            return
        prose, edits = split_edits(text, (format, self._format))
        self._conversation.reply(prose, time)
        for touch, outcome in outcomes.settle(edits, notes, is_over=is_over):
            result = Result(outcome, touches=(self._resolved(touch),))
            key = self._call("edit", Tool.EDIT, {"path": touch.path}, result)
            self._uncommitted += [key] * (outcome is Outcome.APPLIED)

    def _note(self, note: str, before: list[str]) -> None:
        if found := _FORMAT.match(note):
            self._format, self._editor_format = (self._format, found[2]) if found[1] else (found[2], "")
        elif (found := _ADDED.fullmatch(note)) and found[1] not in self._files_in_chat:
            self._files_in_chat.add(found[1])
            self._call("add", Tool.READ, {"path": found[1]}, Result(Outcome.APPLIED))
        elif note.startswith("Running ") and any(text.startswith(("Run shell", "Running ")) for text in before):
            self._call("run", Tool.SHELL, {"command": note.removeprefix("Running ")}, Result())
        elif _DECLINED_COMMANDS.fullmatch(note):
            for command in [text for text in before if not _ECHOED_ANSWER.fullmatch(text)][-1:]:
                self._call("run", Tool.SHELL, {"command": command}, Result(Outcome.REJECTED))
        elif found := _COMMIT.match(note):
            # Before it edits a file, Aider commits what the user had changed there.
            if not any(text.endswith(" before applying edits.") for text in before[-1:]):
                self._commit(Commit(found[1], found[2]))
        elif found := _UNDONE.match(note):
            self._undone.update(self._committed.pop(found[1], ()))

    def _commit(self, commit: Commit) -> None:
        summary = Result(Outcome.APPLIED, f"[HEAD {commit.hash}] {commit.subject}")
        key = self._call("commit", Tool.SHELL, {"command": "git commit"}, summary)
        self._committed[commit.hash], self._uncommitted = [*self._uncommitted, key], []

    def _call(self, name: str, tool: Tool, arguments: dict[str, str], result: Result) -> str:
        request = Request(name, tool, arguments, self._conversation.directory)
        self._conversation.finished_call(request, result, self._clock.now)
        return self._conversation.calls[""].turn.id

    def _resolved(self, touch: FileTouch) -> FileTouch:
        directory = self._conversation.directory
        moved_from = touch.moved_from and canonical_path(touch.moved_from, directory)
        return replace(touch, path=canonical_path(touch.path, directory), moved_from=moved_from)


def _is_aiders(entry: Entry) -> bool:
    return entry.speaker is Speaker.AIDER


def _taken_back(turn: Turn) -> Turn:
    return replace(turn, call=turn.call and replace(turn.call, outcome=Outcome.REJECTED, commits=()))
