"""Which sessions make up one piece of work."""

from collections import Counter
from functools import cached_property

from backstory.domain import Kind, Session, Turn
from backstory.library.library import Library
from backstory.library.touches import project_file
from backstory.projects.checkouts import TRUNK_BRANCHES
from backstory.projects.scope import Scope
from backstory.summaries.excerpts import reports, standing
from backstory.summaries.loose_ends import edited_files

_MOST_SESSIONS = 4
_LOOK_BACK = 30
_LONGEST_PAUSE = 3 * 86400
_LONGEST_PAUSE_ON_TRUNK = 30 * 3600
_SUBSTANTIAL_REPLIES = 400


class Work:
    """A session with its turns."""

    def __init__(self, library: Library, scope: Scope, session: Session) -> None:
        self._library, self._scope, self.session = library, scope, session

    @cached_property
    def turns(self) -> list[Turn]:
        return self._library.turns(self.session)

    @cached_property
    def files(self) -> dict[str, tuple[Turn, bool]]:
        """As `edited_files`, by path within the project."""
        files: dict[str, tuple[Turn, bool]] = {}
        for path, edit in edited_files(self.turns).items():
            if file := project_file(self._library, self._scope, path):
                files.setdefault(file.path, edit)
            elif self._scope.is_everything:
                files[path] = edit
        return files

    @property
    def plans(self) -> set[str]:
        return {" ".join(turn.text.split())[:300] for turn in standing(self.turns) if turn.kind is Kind.PLAN}

    @property
    def is_substantial(self) -> bool:
        said = sum(len(report.text) for report in reports(self.turns))
        return not self.session.automated and bool(self.files or self.plans or said >= _SUBSTANTIAL_REPLIES)


def latest_work(library: Library, scope: Scope) -> list[Work]:
    """Oldest first. A session that has only just been opened, or only asked a quick question, is passed over."""
    recent = [Work(library, scope, session) for session in library.sessions(scope, _LOOK_BACK)]
    candidates = [work for work in recent if work.is_substantial] or [work for work in recent if reports(work.turns)]
    if not candidates:
        return recent[:1]
    edits = Counter(path for work in recent for path in work.files)
    everyday_files = {path for path, count in edits.items() if count > max(len(recent) / 4, _MOST_SESSIONS)}
    chain = [candidates[0]]
    for earlier in recent[recent.index(chain[0]) + 1 :]:
        if len(chain) < _MOST_SESSIONS and any(_continues(library, later, earlier, everyday_files) for later in chain):
            chain.append(earlier)
    return chain[::-1]


def with_origins(library: Library, scope: Scope, sessions: list[Session]) -> list[Work]:
    """Oldest first, and with the sessions that hold the beginnings of any forks."""
    chosen = {session.key: session for session in sessions}
    for session in sessions:
        kin = library.family(session)
        chosen |= {key: other for key, other in kin.items() if other.turn_count and other.started < session.started}
    shown = (session for session in chosen.values() if not library.is_excluded(session, scope))
    return [Work(library, scope, session) for session in sorted(shown, key=lambda session: session.updated)]


def _continues(library: Library, later: Work, earlier: Work, everyday_files: set[str]) -> bool:
    if later.plans & earlier.plans or earlier.session.key in library.family(later.session):
        return True
    # Unrelated work shares the trunk and its busiest files, so there it takes more to be joined.
    is_trunk = later.session.branch in TRUNK_BRANCHES
    pause = later.session.started - earlier.session.updated
    if later.session.branch != earlier.session.branch or pause > (
        _LONGEST_PAUSE_ON_TRUNK if is_trunk else _LONGEST_PAUSE
    ):
        return False
    ours, theirs = later.files.keys() - everyday_files, earlier.files.keys() - everyday_files
    return bool(ours & theirs) and (not is_trunk or 3 * len(ours & theirs) >= len(ours | theirs))
