"""The user's side of a thread: prompts, answers, goals and commands, and for a subagent its tasks."""

from typing import Any

from backstory.domain import Kind, Role, Turn
from backstory.sources.agents.codex import wording
from backstory.sources.agents.codex.archive import Rollout
from backstory.sources.toolkit import calls, turns
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_list, as_objects, as_time, field, first_text, joined_text

_PROMPTS_WHILE_A_QUESTION_WAITS = 5
_NEW_TASK, _TASK_HEADING = "Message Type: NEW_TASK", "Payload:"


class Prompts:
    def __init__(self, conversation: Conversation, *, has_events: bool) -> None:
        self._conversation, self._has_events = conversation, has_events
        self._unconfirmed: list[tuple[Any, float | None]] = []
        """Prompts as the model saw them. They count only in the oldest files, which have no events."""
        self._options: dict[str, Any] = {}
        """By question, for those that were asked without waiting for the answer."""
        self._prompts_since_question = 0
        self._review_request: str | None = None
        """During a review, its request until that is shown. The prompts then are Codex's, to its reviewer."""

    def add_event(self, content: Any, time: float | None, tail: Rollout | None) -> None:
        self._has_events, self._unconfirmed = True, []
        self._add(content, time, tail)

    def add_model_item(self, item: dict[str, Any], time: float | None) -> None:
        conversation, text = self._conversation, joined_text(item.get("content"))
        if command := wording.shell_command(text):
            conversation.aside(self._turn(f"! {command}", time), first_text(item, "id") or str(time))
        elif not self._has_events and not field(
            item, "internal_chat_message_metadata_passthrough", "content_item_kinds"
        ):
            if not conversation.directory and text.startswith("<environment_context>"):
                conversation.visit(turns.element(text, "cwd") or "")
            self._unconfirmed.append((item.get("content"), time))

    def confirm(self) -> None:
        for content, time in self._unconfirmed:
            self._add(content, time, None)
        self._unconfirmed.clear()

    def add_task(self, message: dict[str, Any], time: float | None) -> None:
        """OpenAI's models encrypt it. Other providers' leave words in the same field."""
        header, _, task = joined_text(message.get("content")).partition(_TASK_HEADING)
        sealed = (first_text(block, "encrypted_content") for block in as_objects(message.get("content")))
        if self._conversation.thread and header.startswith(_NEW_TASK):
            text = task + "".join(each for each in sealed if " " in each or not each.isascii())
            self._conversation.aside(self._turn(text, time), first_text(message, "id"))

    def add_goal(self, event: dict[str, Any]) -> None:
        """The event is repeated as work goes on. One within a turn is the agent's doing."""
        if not first_text(event, "turnId", "turn_id") and (objective := first_text(event.get("goal"), "objective")):
            set_at = as_time(field(event, "goal", "createdAt"))
            self._conversation.aside(self._turn(f"/goal {objective}", set_at), str(set_at))

    def note_questions(self, questions: Any) -> None:
        for question in as_objects(questions):
            self._options[first_text(question, "title")] = as_list(question.get("options"))
            self._prompts_since_question = 0

    def enter_review(self, event: dict[str, Any]) -> None:
        subject = first_text(event.get("target"), "instructions") or first_text(event, "user_facing_hint")
        self._review_request = f"/review {subject}"

    def leave_review(self) -> None:
        self._review_request = None

    def _add(self, content: Any, time: float | None, tail: Rollout | None) -> None:
        self._prompts_since_question += 1
        if self._prompts_since_question > _PROMPTS_WHILE_A_QUESTION_WAITS:
            self._options.clear()
        depends_on_earlier_records = bool(self._options) or self._review_request is not None
        kind, text = wording.typed(content)
        if self._review_request is not None:
            text, self._review_request = self._review_request, ""
        answers, text = wording.answers(text)
        choices = [calls.choice(question, [answer], self._options.pop(question, None)) for question, answer in answers]
        said, answered = self._turn(text, time, kind), turns.answers("", choices, time, self._conversation.thread)
        name = wording.naming(content)
        self._conversation.prompt_shown_as(name, answered or said, None if depends_on_earlier_records else tail)
        if answered:
            self._conversation.aside(said, name)

    def _turn(self, text: str, time: float | None, kind: Kind = Kind.MESSAGE) -> Turn | None:
        return turns.message("", Role.USER, text, time, self._conversation.thread, kind)
