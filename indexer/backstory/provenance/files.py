"""The sessions that edited or read a file."""

from msgspec import Struct

from backstory.library.library import Library
from backstory.library.touches import ProjectFile, Touch, touches_of
from backstory.model import Action, Outcome, Role, Session
from backstory.projects import Scope


class FileVisit(Struct, frozen=True):
    """One session's part in a file's history, at its last edit, or else at its last read."""

    session: Session
    touch: Touch

    @property
    def edited(self) -> bool:
        return self.touch.action is not Action.READ


def file_history(library: Library, scope: Scope, file: ProjectFile) -> list[FileVisit]:
    """Edits before reads, and newest first. Failed and rejected calls changed nothing, and are left out."""
    latest: dict[int, Touch] = {}
    for touch in touches_of(library, scope, file):
        earlier = latest.get(touch.session_key)
        hides_an_edit = earlier and touch.action is Action.READ and earlier.action is not Action.READ
        if touch.outcome in (Outcome.APPLIED, Outcome.UNKNOWN) and not hides_an_edit:
            latest[touch.session_key] = touch
    sessions = library.sessions_by_key(latest)
    visits = [FileVisit(sessions[key], touch) for key, touch in latest.items() if key in sessions]
    return sorted(visits, key=lambda visit: (not visit.edited, -visit.touch.time))


def request_behind(library: Library, touch: Touch) -> str:
    """What the user had last asked for, in more than a word or two."""
    prompts = [turn.text for turn in library.turns_before(touch.turn_key, 5, Role.USER)]
    return next((text for text in prompts if len(text.split()) > 3), prompts[0] if prompts else "")
