"""Keep a read-only Markdown file per session, and find turns in it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from msgspec import Struct

from backstory.config.settings import Config
from backstory.domain import Session, Turn
from backstory.library.changes import Derived, Input
from backstory.library.library import Library, UnknownSessionError
from backstory.library.threads import turns_to_read
from backstory.sources.reader import names_in
from backstory.summaries.summary import summary_of
from backstory.system import make_private_folder, patiently, remove, write_atomically
from backstory.transcripts.render import LINES_BEFORE_TEXT, OPENS_A_TURN, key_decisions, render, summary_markdown

if TYPE_CHECKING:
    from backstory.decisions.catalog import Decisions

SUFFIX = ".backstory.md"
TRANSCRIPT = Derived("transcript", 7, Input.TURNS | Input.MARKS | Input.LINKS)
_MOST_REMEMBERED = 2000
_AFTER_A_BREAK = re.compile(OPENS_A_TURN.pattern.replace("^", "\n").encode())
"""Several times faster to search for."""
_FOOTER = re.compile(r"<!-- \w+ \d+ \d+ (?:guessing )?session (\d+) -->\s*\Z")


class Location(Struct, frozen=True):
    path: Path
    line: int
    """From 0."""


class Transcripts:
    def __init__(self, config: Config, library: Library, decisions: Callable[[], "Decisions"]) -> None:
        self._folders, self._library, self._decisions = config.folders, library, decisions
        self._shows_guesses = config.settings.infer_reversals
        self._located: dict[tuple[int, int, str | None], tuple[Location, int | None]] = {}

    def markdown(self, session: Session, *, with_ids: bool = False, with_diffs: bool = True) -> str:
        decisions = self._decisions()
        made = [(each, decisions.possible_change(each)) for each in key_decisions(decisions.of_session(session))]
        summary = summary_markdown(summary_of(self._library, session), made)
        turns = turns_to_read(self._library, session) if with_diffs else self._library.turns(session)
        return render(session, turns, summary, with_ids=with_ids)

    def locate(self, session: Session, turn_id: str | None = None) -> Location:
        """The line that opens a turn, or the top. The file is written first if it is missing or outdated."""
        key = (session.key, self._library.changes.stamp_of(session.key, TRANSCRIPT.inputs), turn_id)
        known = self._located.get(key)
        if known is None or _modified(known[0].path) != known[1]:
            if len(self._located) > _MOST_REMEMBERED:
                self._located.clear()
            location = self._find(session, turn_id)
            known = self._located[key] = location, _modified(location.path)
        return known[0]

    def refresh(self, session: Session) -> None:
        """Write the file again if there is one and it is outdated, for an editor that has it open."""
        if self.folder_of(session.id).exists() and not _ends_with(self._path(session), self._footer(session)):
            self._current(session)

    @contextmanager
    def following_decisions(self) -> Iterator[None]:
        """Refresh every file whose decisions the block marks or links. One of them may be open in an editor."""
        stamp = self._library.changes.stamp()
        yield
        changed = self._library.changes.sessions_since(stamp, Input.MARKS | Input.LINKS)
        for session in self._library.sessions_by_key(changed).values():
            self.refresh(session)

    def locate_text(self, session: Session, turn: Turn, offset: int) -> Location:
        """The line that holds a character of a turn's text."""
        opening = self.locate(session, self._library.place_of(session, turn))
        if turn.call or turn.is_retired or not offset or not opening.line:
            return opening
        return Location(opening.path, opening.line + LINES_BEFORE_TEXT + turn.text.count("\n", 0, offset))

    def session_of(self, name: str, text: str) -> Session | None:
        """The session that a document is the transcript of, if it is one."""
        footer = _FOOTER.search(text[-200:]) if name.endswith(SUFFIX) else None
        session = self._library.sessions_by_key([int(footer[1])]).get(int(footer[1])) if footer else None
        return session if session and _file_id(session) in name else None

    def turn_opened_by(self, session: Session, openings: Sequence[str]) -> str | None:
        """The id of the last turn that these lines of a buffer open, unless the transcript has other ones by now."""
        current = [line for line in self._current(session)[1].decode().split("\n") if OPENS_A_TURN.match(line)]
        ids = self._library.turn_ids(session)[: len(openings)]
        return ids[-1] if ids and current[: len(ids)] == [line.rstrip("\r\n") for line in openings] else None

    def remove(self, session_ids: Iterable[str]) -> None:
        for session_id in session_ids:
            remove(self.folder_of(session_id))

    def folder_of(self, session_id: str) -> Path:
        return self._folders.transcripts_of(session_id)

    def _find(self, session: Session, turn_id: str | None) -> Location:
        path, content = self._current(session)
        number = self._library.number_of(session, turn_id) if turn_id else None
        found = None if number is None else next(islice(_AFTER_A_BREAK.finditer(content), number, None), None)
        return Location(path, content.count(b"\n", 0, found.end()) if found else 0)

    def _path(self, session: Session) -> Path:
        """A file keeps its name when the title changes, since an editor may have it open."""
        folder, ending = self.folder_of(session.id), f".{_file_id(session)}{SUFFIX}"
        kept = (name for name in names_in(folder) if name.endswith(ending))
        return folder / next(kept, f"{_slug(session)}{ending}")

    def _footer(self, session: Session) -> bytes:
        tag = self._library.changes.tag(TRANSCRIPT, session.key) + " guessing" * self._shows_guesses
        return f"\n<!-- {tag} session {session.key} -->\n".encode()

    def _current(self, session: Session) -> tuple[Path, bytes]:
        footer, path = self._footer(session), self._path(session)
        with suppress(FileNotFoundError):
            if (content := patiently(path.read_bytes)).endswith(footer):
                return path, content
        return self._write(session.id, footer)

    def _write(self, session_id: str, footer: bytes) -> tuple[Path, bytes]:
        """The footer vouches for what is read after it, the title too, which may have been redacted meanwhile."""
        if (session := self._library.session(session_id)) is None:
            raise UnknownSessionError(f"Session {session_id} is no longer in your Backstory library.")
        path, content = self._path(session), self.markdown(session).encode() + footer
        make_private_folder(self._folders.transcripts)
        make_private_folder(path.parent)
        write_atomically(path, content, mode=0o400)
        for renamed in set(path.parent.glob(f"*{SUFFIX}")) - {path}:
            remove(renamed)
        return path, content


def file_stem(session: Session) -> str:
    return f"{_slug(session)}-{_file_id(session)}"


def _slug(session: Session) -> str:
    return "-".join(re.findall(r"[^\W_]+", session.title.lower()))[:32].rstrip("-") or "session"


def _ends_with(path: Path, footer: bytes) -> bool:
    try:
        with path.open("rb") as stream:
            stream.seek(-len(footer), os.SEEK_END)
            return stream.read() == footer
    except OSError:
        return False


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _file_id(session: Session) -> str:
    return quote(session.id, safe="")[:100]
