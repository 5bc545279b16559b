"""Hover on a file's first line, or on a path in any document: the sessions that edited or read that file."""

import posixpath

from lsprotocol import types

from backstory.history import History
from backstory.library.touches import ProjectFile
from backstory.provenance.mentions import mention_at
from backstory.provenance.why import SessionTouch, saved_text
from backstory.sources import agent_name
from backstory.text import markdown
from backstory.text.dates import day
from backstory.text.plain import counted
from backstory.text.titles import shown_title
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, markdown_hover
from backstory_server.lsp.links import transcript_link

_MOST_SESSIONS = 5


def hover(context: Context, params: types.HoverParams) -> types.Hover | None:
    if not context.settings.file_hover:
        return None
    history, document = context.history, context.document
    line, column = document.point(params.position)
    if mention := mention_at(history.library, history.scope, document.lines[line], column, document.path):
        file = mention.file
        if card := _card(history, file, saved_text(posixpath.join(file.project.checkout, file.path))):
            return markdown_hover(card, document.range(line, mention.start, mention.end))
    own = history.provenance.file(document.path) if line == 0 else None
    card = _card(history, own, document.text) if own else None
    return markdown_hover(card, document.range(0)) if card else None


def _card(history: History, file: ProjectFile, text: str) -> str | None:
    visits = history.provenance.why_file(file, text)
    if not visits:
        return None
    lines = [f"**{counted(len(visits), 'session')}** touched {markdown.code(file.path)}", ""]
    lines += (_entry(history, visit) for visit in visits[:_MOST_SESSIONS])
    if len(visits) > _MOST_SESSIONS:
        lines += ("", f"and {len(visits) - _MOST_SESSIONS} more")
    return "\n".join(lines)


def _entry(history: History, visit: SessionTouch) -> str:
    link = transcript_link(history, visit.session, visit.touch.turn_id)
    facts = f"{visit.action} {day(visit.touch.time)} · {agent_name(visit.session.agent)}"
    request = history.provenance.request(visit.touch.turn_key)
    adds_to_title = request and shown_title(visit.session).rstrip("…")[:60] not in request[:100]
    return f"- {link} · {facts}" + (f"  \n  “{markdown.inline(request, 110)}”" if adds_to_title else "")


FEATURE = Feature(order=30, hover=hover)
