"""On another server's diagnostic, offer the fix from when a command last printed it."""

from collections.abc import Iterator

from lsprotocol import types

from backstory.fixes.fix import fix_of_passage
from backstory.search.query.parsing import MAX_QUERY_CHARACTERS, Query
from backstory.text import error_lines
from backstory.text.dates import day
from backstory.text.plain import one_line
from backstory.text.titles import shown_title
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature
from backstory_server.lsp.features.hints import SOURCE
from backstory_server.lsp.links import OPEN_COMMAND

_MOST_DIAGNOSTICS, _FAILURES_COMPARED = 5, 5


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    foreign = [diagnostic for diagnostic in params.context.diagnostics if diagnostic.source != SOURCE]
    return filter(None, (_earlier_fix(context, diagnostic) for diagnostic in foreign[:_MOST_DIAGNOSTICS]))


def _earlier_fix(context: Context, diagnostic: types.Diagnostic) -> types.CodeAction | None:
    history = context.history
    message = diagnostic.message if isinstance(diagnostic.message, str) else diagnostic.message.value
    # The lines after the first explain it, and differ between a server and its compiler.
    first = one_line("".join(error_lines.output_lines(message[:MAX_QUERY_CHARACTERS])[:1]))
    met = history.searcher.failures(Query(first, pasted=(first,)))
    same = [each.passage for each in met if error_lines.names_the_same(first, each.passage.text)][:_FAILURES_COMPARED]
    fixes = [(passage.session, fix) for passage in same if (fix := fix_of_passage(history.library, passage))]
    if not fixes:
        return None
    session, fix = min(fixes, key=lambda found: found[1].passed is None)
    facts = f"{shown_title(session, 50)}, {day(fix.failure.time or session.started)}"
    title = f"This error came up before: {facts}{' (never seen to pass)' * (fix.passed is None)}"
    place = {"session": session.id, "turn": fix.opening.id, "start": fix.diagnosis.start if fix.diagnosis else 0}
    command = types.Command(title, OPEN_COMMAND, arguments=[place])
    return types.CodeAction(title, types.CodeActionKind.QuickFix, [diagnostic], command=command)


FEATURE = Feature(order=20, code_actions=code_actions)
