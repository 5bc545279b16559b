"""A chat's requests, each a prompt with a response in many parts."""

import posixpath
import re
from collections import Counter
from typing import Any

from backstory.domain import Outcome, Role, Title
from backstory.sources.agents.vscode_chat import tools
from backstory.sources.agents.vscode_chat.state import State
from backstory.sources.reader import Reading
from backstory.sources.skips import NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import editors, turns
from backstory.sources.toolkit.conversation import Conversation, is_identifiable
from backstory.sources.toolkit.copilot.tools import REPORTING
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_text, as_time, field, first_text

_PENDING = 0
_UNDONE = 2
_SILENT_PARTS = frozenset(
    "autoModeResolution clearToPreviousToolInvocation command confirmation disabledClaudeHooks elicitation "
    "elicitation2 elicitationSerialized extensions hook info mcpAuthenticationRequired mcpServersStarting "
    "mcpServersStartingSlow multiDiffData prepareToolInvocation progressMessage progressTask progressTaskSerialized "
    "pullRequest systemNotification thinking treeData undoStop warning workspaceEdit".split()
)
_OPENING_FENCE = re.compile(r"(?<!`)`{3,20}[\w+#-]{0,20}\s*\Z")
_CLOSING_FENCE = re.compile(r"\A\s*`{3,}")


def read(state: State, conversation: Conversation) -> Reading:
    skipped, requests = Counter(state.skipped), as_objects(state.fields.get("requests"))
    if state.fields and "requests" not in state.fields:
        skipped[NOT_UNDERSTOOD] += 1
    repository = as_object(state.fields.get("repoData"))
    conversation.visit(editors.uri_path(state.fields.get("workingDirectory")), first_text(repository, "localBranch"))
    for request, undone in zip(requests, _undone_files(requests), strict=True):
        time = as_time(request.get("timestamp")) or as_time(state.fields.get("creationDate"))
        message = request.get("message")
        is_typed = not request.get("confirmation") and request.get("isSystemInitiated") is not True
        if not isinstance(message, str) and field(message, "text") is None:
            skipped[NOT_UNDERSTOOD] += 1
        elif is_typed:
            text = as_text(message) or first_text(message, "text")
            is_hidden = True in (request.get("hiddenFromTranscript"), request.get("requestHiddenFromTranscript"))
            conversation.prompt_shown_as(text, None if is_hidden else turns.message("", Role.USER, text, time))
        skipped.update(_Response(conversation, request, time, undone).add())
    name = first_text(state.fields, "customTitle", "computedTitle")
    title, remote = Title(name) if name else None, first_text(repository, "remoteUrl")
    return conversation.reading(skipped=dict(skipped), title=title, remote=remote, removal_is_rewind=True)


def _undone_files(requests: list[dict[str, Any]]) -> list[set[str]]:
    """For each request, the files whose edits the user took back. The next word on a file is in a later request."""
    undone: list[set[str]] = [set()]
    for request in reversed(requests[1:]):
        events = as_objects(request.get("editedFileEvents"))
        verdicts = {editors.uri_path(event.get("uri")): event.get("eventKind") for event in events}
        undone.append((undone[-1] - verdicts.keys()) | {path for path, kind in verdicts.items() if kind == _UNDONE})
    return undone[::-1] if requests else []


class _Response:
    def __init__(
        self, conversation: Conversation, request: dict[str, Any], time: float | None, undone: set[str]
    ) -> None:
        self._conversation, self._request, self._time, self._undone = conversation, request, time, undone
        self._edits = tools.Edits(request, conversation.directory)
        self._prose = ""
        self._in_edit_block = False
        """The editor wraps each edit in a code block that holds nothing else."""

    def add(self) -> list[str]:
        """Returns the reasons for which parts were skipped."""
        skipped = []
        for part in as_list(self._request.get("response")):
            match kind := first_text(part, "kind"):
                case "" | "markdownContent" | "markdownVuln":
                    self._add_prose(
                        as_text(part) or first_text(part, "value") or first_text(field(part, "content"), "value")
                    )
                case "inlineReference":
                    self._prose += _reference(part)
                case "codeblockUri":
                    if part.get("isEdit") is True:
                        self._prose, self._in_edit_block = _OPENING_FENCE.sub("", self._prose), True
                case "textEditGroup" | "notebookEditGroup":
                    is_undone = editors.uri_path(part.get("uri")) in self._undone
                    self._add_calls(self._edits.of_group(part, Outcome.REJECTED if is_undone else Outcome.APPLIED))
                case "toolInvocationSerialized" | "toolInvocation":
                    self._add_calls(tools.invocation(part, self._edits))
                    self._add_subagent(part)
                case "externalEdit":
                    self._add_calls(self._edits.made_elsewhere(part))
                case "planReview":
                    self._add_plan(part)
                case "questionCarousel":
                    self._add_calls(tools.questions(part))
                case _ if kind not in _SILENT_PARTS:
                    skipped.append(unknown("response part", kind, part))
        if field(self._request, "modelState", "value") != _PENDING or is_identifiable(self._prose):
            self._conversation.reply(self._prose, self._time)
        for request in tools.requested(self._request, self._conversation.directory):
            if request.name == REPORTING:
                self._conversation.reply(request.text("summary"), self._time, stream=REPORTING)
        return skipped

    def _add_subagent(self, invocation: dict[str, Any]) -> None:
        detail, thread = invocation.get("toolSpecificData"), first_text(invocation, "toolCallId") or "subagent"
        if field(detail, "kind") == "subagent":
            self._conversation.prompt(first_text(detail, "prompt"), self._time, thread)
            self._conversation.reply(first_text(detail, "result"), self._time, thread)

    def _add_plan(self, review: dict[str, Any]) -> None:
        request, result = tools.plan_review(review)
        self._add_calls([(request, result)])
        if result.outcome is Outcome.APPLIED:
            remark = turns.message("", Role.USER, first_text(review["data"], "feedback"), self._time)
            self._conversation.aside(remark, first_text(review, "resolveId", "content"))

    def _add_prose(self, text: str) -> None:
        if self._in_edit_block and text.strip():
            text, self._in_edit_block = _CLOSING_FENCE.sub("", text), False
        self._prose += text

    def _add_calls(self, calls: tools.Calls) -> None:
        self._conversation.reply(self._prose, self._time)
        self._prose = ""
        for request, result in calls:
            self._conversation.finished_call(request, result, self._time)


def _reference(part: dict[str, Any]) -> str:
    """A file or symbol, named in mid-sentence."""
    target = part.get("inlineReference")
    name = first_text(part, "name") or first_text(target, "name")
    name = name or posixpath.basename(editors.uri_path(field(target, "uri") or target))
    return f"`{name}`" if name else ""
