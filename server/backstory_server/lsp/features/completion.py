"""After `[[why ` in a note or a commit message, decisions are searched as one types."""

import re

from lsprotocol import types

from backstory.citations import decision_link
from backstory.decisions.headlines import headline
from backstory.notes import suggestions
from backstory.notes.cited_turns import all_cited
from backstory.notes.decision_log import full_record
from backstory.notes.quotes import inline_quote
from backstory.text.dates import day
from backstory.text.plain import one_line
from backstory.text.titles import shown_title
from backstory_server.lsp import writing
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.markup import markup

NO_MATCH = "No decision matches"

_TYPED = re.compile(r"\[\[why ([^\[\]]{0,300})$", re.IGNORECASE)
_CLOSING = re.compile(r"\]{0,2}")
_LABEL_CHARACTERS = 80


def completion(context: Context, params: types.CompletionParams) -> types.CompletionList | None:
    document = context.document
    line, column = document.point(params.position)
    typed = _TYPED.search(document.lines[line], 0, column) if writing.is_note(document) else None
    if typed is None:
        return None
    decisions = context.history.decisions
    # Editors close brackets as they are opened.
    closing = _CLOSING.match(document.lines[line], column)
    replaced = document.range(line, typed.start(), closing.end() if closing else column)
    items = [
        types.CompletionItem(
            label=one_line(headline(hit.decision), _LABEL_CHARACTERS),
            kind=types.CompletionItemKind.Reference,
            detail=f"{shown_title(hit.session)} · {day(hit.decision.time)}",
            documentation=markup(
                "\n".join(full_record(decisions, hit.decision)), is_plain=context.profile.documents_in_plain_text
            ),
            filter_text=typed[0],
            sort_text=f"{rank:03}",
            insert_text_format=types.InsertTextFormat.PlainText,
            text_edit=types.TextEdit(replaced, inline_quote(hit.decision, decision_link(hit.session, hit.decision))[0]),
        )
        for rank, hit in enumerate(suggestions.as_typed(decisions, typed[1], all_cited(decisions, document.lines)))
    ]
    # An empty list would close, and not open again as the word goes on.
    unchanged = types.TextEdit(document.range(line, typed.start(), column), typed[0])
    notice = types.CompletionItem(
        NO_MATCH, kind=types.CompletionItemKind.Text, filter_text=typed[0], text_edit=unchanged
    )
    return types.CompletionList(is_incomplete=True, items=items or [notice])


_OPTIONS = types.CompletionOptions(trigger_characters=[" "])
FEATURE = Feature(methods=(Route(types.TEXT_DOCUMENT_COMPLETION, completion, options=_OPTIONS),))
