"""Which session wrote a line, and why: the hover card, and `backstory/lines` for a whole buffer."""

from collections.abc import Iterator

from lsprotocol import types

from backstory.history import History
from backstory.live.messages import State
from backstory.provenance.lines.tracing import reason_to_skip
from backstory.provenance.why import InferredLines, LineStory, SessionTouch
from backstory.sources import agent_name
from backstory.text import markdown
from backstory.text.dates import age
from backstory.text.plain import one_line, shorten
from backstory.text.titles import shown_title
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route, markdown_hover
from backstory_server.lsp.features.file_history import FileParams
from backstory_server.lsp.links import transcript_link
from backstory_server.rows.credits import LinesRow, lines_rows

_LONGEST_QUOTE = 240
_MOST_EARLIER, _MOST_SUSPECTS = 2, 2
_SURE = 0.6


class LinesParams(FileParams):
    inferred: bool = False


def lines(context: Context, params: LinesParams) -> list[LinesRow]:
    provenance, document = context.history.provenance, context.document
    file = provenance.file(document.path)
    if file is None:
        return []
    trail = provenance.trail(file) if params.inferred else None
    inferred = provenance.inferred(file, document.text, range(len(document.lines)), trail) if trail else []
    return lines_rows(provenance.lines(file, document.text), inferred)


def ask_git_ahead(context: Context) -> Iterator[None]:
    """It finds no diagnostic, but needs their occasion: a buffer was opened, or the history changed."""
    if context.settings.line_hover != "off" and context.workspace.activity().keywords is State.READY:
        history = context.history
        if (file := history.provenance.file(context.document.path)) and not reason_to_skip(context.document.text):
            context.workspace.scout(history).trail(file)
    yield None


def hover(context: Context, params: types.HoverParams) -> types.Hover | None:
    document, where = context.document, context.settings.line_hover
    line, column = document.point(params.position)
    text = document.lines[line]
    start = len(text) - len(text.lstrip())
    if where == "off" or (where == "start" and column > start):
        return None
    card = _card_at(context, line)
    if not card:
        return None
    # Without a range the editor takes the word, as other servers do, and does not highlight the whole line.
    span = document.range(line, 0, min(start + 1, len(text))) if where == "start" else None
    return markdown_hover(card, span)


def _card_at(context: Context, line: int) -> str:
    history, text = context.history, context.document.text
    file = history.provenance.file(context.document.path)
    if file is None or reason_to_skip(text):
        return ""
    trail = context.workspace.scout(history).trail(file)
    if stories := history.provenance.why_line(file, text, line, trail, with_rivals=False):
        return _card(history, stories[0])
    inferred = history.provenance.inferred(file, text, range(line, line + 1), trail)
    return (
        _inferred_card(history, inferred[0], "no recorded edit") if inferred and context.settings.commit_hover else ""
    )


def _card(history: History, story: LineStory) -> str:
    author, reason = story.author, story.reason
    facts = [f"**{_link(history, author, 70)}**", agent_name(author.session.agent), age(author.touch.time)]
    facts += [markdown.code(reason.commit.hash[:7])] if reason.commit else []
    facts += ["*uncertain match*"] if story.confidence < _SURE else []
    rows = [" · ".join(facts)]
    rows += (f"*{label}:* {_quote(text)}" for label, text in reason.labelled())
    rows += [f"*Commit:* {_quote(reason.commit.subject)}"] if reason.commit and reason.commit.subject else []
    if moved := story.moved_from:
        rows.append(f"*Moved from* {markdown.code(moved.path)}, *written in:* {_link(history, moved.author, 70)}")
        rows += (f"*{label} then:* {_quote(text)}" for label, text in moved.reason.labelled()[:1])
    if story.older:
        rows.insert(1, "*This edit only moved the line, or wrote it out again.*")
        rows.append(_inferred_card(history, story.older, "first committed"))
    if story.earlier:
        earlier = [_link(history, visit, 40) for visit in story.earlier[:_MOST_EARLIER]]
        earlier += [f"{more} more"] if (more := len(story.earlier) - _MOST_EARLIER) > 0 else []
        rows.append(f"*Earlier:* {' · '.join(earlier)}")
    return "  \n".join(rows)


def _inferred_card(history: History, lines: InferredLines, note: str) -> str:
    commit = lines.commit
    rows = [f"{markdown.code(commit.short_hash)} **{_quote(commit.subject)}** · {age(commit.authored)} · *{note}*"]
    rows += [_quote(one_line(commit.body, 2 * _LONGEST_QUOTE))] if commit.body else []
    for suspect in lines.suspects[:_MOST_SUSPECTS]:
        link = transcript_link(history, suspect.session, suspect.contribution.turn_id)
        rows.append(f"*Inferred from the commit:* {link} · {agent_name(suspect.session.agent)}")
        if request := history.provenance.request(suspect.contribution.turn_key):
            rows.append(f"*Asked:* {_quote(request)}")
    return "  \n".join(rows)


def _quote(text: str) -> str:
    short = shorten(text, _LONGEST_QUOTE)
    ends_within_code = short != text and short.count("`") % 2
    return markdown.inline(short + "`" * ends_within_code)


def _link(history: History, visit: SessionTouch, limit: int) -> str:
    return transcript_link(
        history, visit.session, visit.touch.turn_id, markdown.literal(shown_title(visit.session, limit))
    )


FEATURE = Feature(
    order=20, hover=hover, methods=(Route("backstory/lines", lines, LinesParams),), diagnostics=ask_git_ahead
)
