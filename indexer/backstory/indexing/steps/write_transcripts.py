"""Keep a Markdown file of each session, so that opening one is instant."""

from collections.abc import Iterator
from contextlib import suppress

from backstory.history import History
from backstory.indexing.steps.step import Step, Task
from backstory.library.erasure.forgetting import forgettings
from backstory.library.following import Follower
from backstory.library.library import UnknownSessionError
from backstory.transcripts.files import TRANSCRIPT

_LONG_SESSION = 1000


class WriteTranscripts(Step):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self._follower = Follower(self._library, self._scope, TRANSCRIPT)

    def pending(self, task: Task) -> int:
        return len(self._follower.news().changed)

    def run(self, task: Task) -> Iterator[None]:
        """A long session is written again only when it is opened, since each new turn would cost all of it."""
        news, transcripts = self._follower.news(), self._history.transcripts
        sessions = self._library.sessions_by_key(news.changed)
        for session in filter(None, map(sessions.get, news.changed)):
            with suppress(UnknownSessionError):  # Another process has forgotten it meanwhile.
                if session.turn_count and not transcripts.folder_of(session.id).exists():
                    transcripts.locate(session)
                elif 0 < session.turn_count < _LONG_SESSION:
                    transcripts.refresh(session)
            yield
        self._follower.accept(news)

    def forget(self, unchanged: dict[int, str], task: Task) -> None:
        """The transcript of a session that the library does not know may be its last copy, and stays."""
        known = {session.id for session in self._library.every_session()} | forgettings(self._library).sessions
        self._history.transcripts.remove(known - set(unchanged.values()))
