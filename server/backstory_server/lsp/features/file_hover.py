"""Hover on a file's first line, or on a path in any document: the sessions that edited or read that file."""

from lsprotocol import types

from backstory import markdown
from backstory.history import History
from backstory.library.touches import ProjectFile, project_file
from backstory.provenance.files import FileVisit, file_history, request_behind
from backstory.provenance.mentions import mention_at
from backstory.sources import agent_name
from backstory.text import counted, day
from backstory_server.lsp.feature import Context, Feature, markdown_hover
from backstory_server.lsp.links import transcript_link

_MOST_SESSIONS = 5


def hover(context: Context, params: types.HoverParams) -> types.Hover | None:
    if not context.settings.file_hover:
        return None
    history, document = context.history, context.document
    line, column = document.point(params.position)
    if mention := mention_at(history.library, history.scope, document.lines[line], column, document.path):
        card = _card(history, mention.file)
        if card:
            return markdown_hover(card, document.range(line, mention.start, mention.end))
    file = project_file(history.library, history.scope, document.path) if line == 0 and document.path else None
    card = _card(history, file) if file else None
    return markdown_hover(card, document.range(0)) if card else None


def _card(history: History, file: ProjectFile) -> str | None:
    visits = file_history(history.library, history.scope, file)
    if not visits:
        return None
    lines = [f"**{counted(len(visits), 'session')}** touched {markdown.code(file.path)}", ""]
    lines += (_entry(history, visit) for visit in visits[:_MOST_SESSIONS])
    if len(visits) > _MOST_SESSIONS:
        lines += ("", f"and {len(visits) - _MOST_SESSIONS} more")
    return "\n".join(lines)


def _entry(history: History, visit: FileVisit) -> str:
    link = transcript_link(history, visit.session, visit.touch.turn_id)
    facts = f"{'edited' if visit.edited else 'read'} {day(visit.touch.time)} · {agent_name(visit.session.agent)}"
    request = request_behind(history.library, visit.touch)
    adds_to_title = request and visit.session.title.rstrip("…")[:60] not in request[:100]
    return f"- {link} · {facts}" + (f"  \n  “{markdown.inline(request, 110)}”" if adds_to_title else "")


FEATURE = Feature(order=30, hover=hover)
