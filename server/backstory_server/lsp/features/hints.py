"""Keep notes honest: flag citations of superseded decisions, and proposals that were rejected before."""

from collections.abc import Iterator

from lsprotocol import types

from backstory.citations import citations_in
from backstory.domain import Decision, Mark
from backstory.notes import stale_citations
from backstory.notes.quotes import decider
from backstory.notes.reproposals import Reproposal, reproposals
from backstory.notes.stale_citations import Outdated
from backstory.text.dates import day
from backstory.text.plain import one_line
from backstory_server.lsp import writing
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature
from backstory_server.lsp.features.decisions import mark_action
from backstory_server.lsp.links import lsp_location, saved_turn

_SOURCE = "Backstory"
_QUOTED_CHARACTERS = 240


def diagnostics(context: Context) -> Iterator[types.Diagnostic | None]:
    for outdated in _outdated(context, range(len(context.document.lines))):
        yield _superseded(context, outdated) if outdated else None
    if context.settings.rejection_hints and writing.is_note(context.document):
        for found in reproposals(context.history.decisions, writing.note_of(context.document)):
            yield _rejected(context, found) if found else None


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    document = context.document
    lines = range(params.range.start.line, params.range.end.line + 1)
    for outdated in filter(None, _outdated(context, lines)):
        if outdated.current:
            syntax = writing.syntax_at(document, outdated.cited.line)
            fix = stale_citations.updated(context.history.decisions, document.lines, outdated, outdated.current, syntax)
            yield types.CodeAction(
                f"Cite the current decision ({day(outdated.current.time)})",
                types.CodeActionKind.QuickFix,
                diagnostics=[_superseded(context, outdated)],
                is_preferred=True,
                edit=writing.replacement_edit(document, fix.start, fix.end, fix.text),
            )
    for diagnostic in params.context.diagnostics:
        if (diagnostic.source, diagnostic.code) == (_SOURCE, "rejected"):
            yield from _answers_to_a_hint(context, diagnostic)


def _outdated(context: Context, lines: range) -> Iterator[Outdated | None]:
    document = context.document
    if context.settings.superseded_hints and not writing.is_transcript(document):
        all_cited = list(citations_in(document.lines))
        citations = {cited.citation for cited in all_cited}
        for cited in all_cited:
            if cited.line in lines:
                yield stale_citations.outdated_citation(context.history.decisions, cited, citations)


def _superseded(context: Context, outdated: Outdated) -> types.Diagnostic:
    cited, current, is_confirmed = outdated.cited, outdated.current, outdated.decision.mark is Mark.SUPERSEDED
    message = f"This decision {'was' if is_confirmed else 'seems to have been'} superseded"
    diagnostic = _diagnostic(
        context,
        context.document.range(cited.line, cited.start, cited.end),
        "superseded",
        f"{message} on {_dated_quote(current)}" if current else f"{message}.",
        current,
    )
    diagnostic.severity = types.DiagnosticSeverity.Warning if is_confirmed else types.DiagnosticSeverity.Hint
    diagnostic.tags = [types.DiagnosticTag.Deprecated]
    return diagnostic


def _rejected(context: Context, found: Reproposal) -> types.Diagnostic:
    message = f"This was turned down by {decider(found.rejection)} on {_dated_quote(found.rejection)}"
    return _diagnostic(
        context, writing.span(context.document, found.start, found.end), "rejected", message, found.rejection
    )


def _answers_to_a_hint(context: Context, diagnostic: types.Diagnostic) -> Iterator[types.CodeAction]:
    document, decisions = context.document, context.history.decisions
    line, _ = document.point(diagnostic.range.start)
    for found in filter(None, reproposals(decisions, writing.note_of(document), line)):
        rejection = found.rejection
        edit = writing.decision_edit(document, line, decisions.session_of(rejection), rejection, "quote")
        yield types.CodeAction("Quote the earlier rejection", types.CodeActionKind.QuickFix, [diagnostic], edit=edit)
        yield mark_action(rejection, Mark.SUPERSEDED, "That rejection no longer holds")


def _diagnostic(
    context: Context, range: types.Range, code: str, message: str, linked: Decision | None
) -> types.Diagnostic:
    diagnostic = types.Diagnostic(range, message, types.DiagnosticSeverity.Hint, code=code, source=_SOURCE)
    if linked:
        session, turn = saved_turn(context.history, linked.session, linked.turn)
        location = context.history.transcripts.locate_text(session, turn, linked.start)
        diagnostic.code_description = types.CodeDescription(f"{location.path.as_uri()}#L{location.line + 1}")
        diagnostic.related_information = [
            types.DiagnosticRelatedInformation(lsp_location(location), one_line(session.title))
        ]
    return diagnostic


def _dated_quote(decision: Decision) -> str:
    return f"{day(decision.time)}: “{one_line(decision.statement, _QUOTED_CHARACTERS)}”"


FEATURE = Feature(order=10, code_actions=code_actions, diagnostics=diagnostics)
