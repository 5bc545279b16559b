"""Which session wrote a line, and why: the hover card, and `backstory/lines` for a whole buffer."""

from lsprotocol import types

from backstory.history import History
from backstory.provenance.why import LineStory, SessionTouch
from backstory.sources import agent_name
from backstory.text import markdown
from backstory.text.dates import age
from backstory.text.plain import shorten
from backstory.text.titles import shown_title
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route, markdown_hover
from backstory_server.lsp.features.file_history import FileParams
from backstory_server.lsp.links import transcript_link
from backstory_server.rows.credits import LinesRow, lines_row

_LONGEST_QUOTE = 180
_MOST_EARLIER = 2
_SURE = 0.6


def lines(context: Context, _: FileParams) -> list[LinesRow]:
    provenance, document = context.history.provenance, context.document
    file = provenance.file(document.path)
    return [lines_row(span) for span in provenance.lines(file, document.text)] if file else []


def hover(context: Context, params: types.HoverParams) -> types.Hover | None:
    document, where = context.document, context.settings.line_hover
    line, column = document.point(params.position)
    text = document.lines[line]
    start = len(text) - len(text.lstrip())
    if where == "off" or (where == "start" and column > start):
        return None
    provenance = context.history.provenance
    file = provenance.file(document.path)
    stories = provenance.why_line(file, document.text, line, with_rivals=False) if file else []
    if not stories:
        return None
    # Without a range the editor takes the word, as other servers do, and does not highlight the whole line.
    span = document.range(line, 0, min(start + 1, len(text))) if where == "start" else None
    return markdown_hover(_card(context.history, stories[0]), span)


def _card(history: History, story: LineStory) -> str:
    author, reason = story.author, story.reason
    facts = [f"**{_link(history, author, 70)}**", agent_name(author.session.agent), age(author.touch.time)]
    facts += [markdown.code(reason.commit.hash[:7])] if reason.commit else []
    facts += ["*uncertain match*"] if story.confidence < _SURE else []
    rows = [" · ".join(facts)]
    rows += (f"*{label}:* {_quote(text)}" for label, text in reason.labelled())
    if story.earlier:
        earlier = [_link(history, visit, 40) for visit in story.earlier[:_MOST_EARLIER]]
        earlier += [f"{more} more"] if (more := len(story.earlier) - _MOST_EARLIER) > 0 else []
        rows.append(f"*Earlier:* {' · '.join(earlier)}")
    return "  \n".join(rows)


def _quote(text: str) -> str:
    short = shorten(text, _LONGEST_QUOTE)
    ends_within_code = short != text and short.count("`") % 2
    return markdown.inline(short + "`" * ends_within_code)


def _link(history: History, visit: SessionTouch, limit: int) -> str:
    return transcript_link(
        history, visit.session, visit.touch.turn_id, markdown.literal(shown_title(visit.session, limit))
    )


FEATURE = Feature(order=20, hover=hover, methods=(Route("backstory/lines", lines, FileParams),))
