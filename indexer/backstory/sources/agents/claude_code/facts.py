"""What a transcript's path and records say about the session as a whole."""

from pathlib import Path

from backstory.domain import Title
from backstory.sources.agents.claude_code.records import Record
from backstory.sources.toolkit.values import as_object, as_text


class Facts:
    def __init__(self, path: Path) -> None:
        is_subagent = path.stem.startswith("agent-")
        folders = path.parent.parts
        in_session_folder = is_subagent and "subagents" in folders[-3:]
        self.session = folders[-2 - folders[::-1].index("subagents")] if in_session_folder else path.stem
        self.thread = (path.stem.removeprefix("agent-") or "subagent") if is_subagent else ""
        """The subagent whose file this is, if it is one's."""
        self.directory = self.branch = ""
        self.visits: dict[tuple[str, str], None] = {}
        self.forked_from: str | None = None
        self._session_is_guessed = is_subagent and not in_session_folder
        self._title: Title | None = None
        self._summaries: dict[str, str] = {}
        self._uuids: set[str] = set()

    @property
    def title(self) -> Title | None:
        # A summary may describe a session in another file.
        own_summaries = (Title(text) for leaf, text in reversed(self._summaries.items()) if leaf in self._uuids)
        return self._title or next(own_summaries, None)

    def note(self, record: Record) -> None:
        if uuid := as_text(record.uuid):
            self._uuids.add(uuid)
        if directory := as_text(record.cwd):
            self.directory, self.branch = directory, as_text(record.git_branch) or self.branch
            self.visits[directory, self.branch] = None
        if self._session_is_guessed and as_text(record.session_id):
            self.session, self._session_is_guessed = record.session_id, False
        if record.forked_from:
            self.forked_from = as_text(as_object(record.forked_from).get("sessionId")) or None
        elif record.uuid and not self.thread and as_text(record.session_id) not in ("", self.session):
            self.forked_from = record.session_id

    def note_title(self, record: Record) -> None:
        if summary := as_text(record.summary):
            self._summaries[as_text(record.leaf_uuid)] = summary
        for title in (Title(as_text(record.ai_title)), Title(as_text(record.custom_title), by_user=True)):
            if title.text and title.replaces(self._title):
                self._title = title

    def thread_of(self, record: Record) -> str:
        return self.thread or ((as_text(record.agent_id) or "subagent") if record.is_sidechain is True else "")
