"""Ways to send the user to a turn of a transcript."""

from lsprotocol import types

from backstory.domain import Session, Turn
from backstory.history import History
from backstory.library.library import UnknownSessionError
from backstory.text import markdown
from backstory.text.titles import shown_title
from backstory.transcripts.files import Location
from backstory.transcripts.structure import openings
from backstory_server.lsp.connection import Context
from backstory_server.lsp.documents import line_range

OPEN_COMMAND = "backstory.openTurn"


def transcript_link(history: History, session: Session, turn_id: str | None, label: str | None = None) -> str:
    """A plain file link, which needs no trust in any editor. `label` is Markdown, and by default the title."""
    location = history.transcripts.locate(session, turn_id)
    return markdown.file_link(label or markdown.literal(shown_title(session, 70)), location.path, location.line)


def lsp_location(location: Location) -> types.Location:
    return types.Location(location.path.as_uri(), line_range(location.line))


def saved_session(history: History, session_id: str) -> Session:
    session = history.library.session(session_id)
    if session is None or history.library.is_excluded(session, history.scope):
        raise UnknownSessionError(f"Session {session_id} is not in your Backstory library.")
    return session


def saved_turn(history: History, session_id: str, turn_id: str) -> tuple[Session, Turn]:
    found = history.library.find_turn(saved_session(history, session_id).id, turn_id)
    if found is None:
        raise UnknownSessionError(f"Session {session_id} has no turn {turn_id}.")
    return found


def turn_in_transcript(context: Context, line: int) -> tuple[Session | None, Turn | None, int]:
    """If the document is a transcript: its session, and the turn at a line with the line that opens it."""
    history, document = context.history, context.document
    session = history.transcripts.session_of(document.uri, document.text)
    starts = [start for start in openings(document.lines) if start <= line] if session else []
    turn_id = session and history.transcripts.turn_opened_by(session, [document.lines[start] for start in starts])
    if not (session and turn_id):
        return session, None, 0
    return *saved_turn(history, session.id, turn_id), starts[-1]
