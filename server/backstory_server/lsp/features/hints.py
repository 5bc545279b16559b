"""Keep notes honest: flag citations of decisions that have or may have changed, and proposals rejected before."""

from collections.abc import Iterator

from lsprotocol import types

from backstory.citations import citations_in
from backstory.decisions.headlines import POSSIBLY_CHANGED, distilled_line
from backstory.domain.decisions import Decision, Mark
from backstory.notes import stale_citations
from backstory.notes.cited_turns import all_cited
from backstory.notes.quotes import decider
from backstory.notes.reproposals import Reproposal, reproposals
from backstory.notes.stale_citations import Outdated, Rewrite
from backstory.text.dates import day
from backstory.text.plain import one_line
from backstory.text.prose import without_markup
from backstory.text.titles import shown_title
from backstory_server.lsp import writing
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature
from backstory_server.lsp.features.marks import mark_action, short_title, successor_action
from backstory_server.lsp.links import lsp_location, saved_turn

SOURCE = "Backstory"
_QUOTED_CHARACTERS = 240


def diagnostics(context: Context) -> Iterator[types.Diagnostic | None]:
    for outdated in _outdated(context, range(len(context.document.lines))):
        yield _hint(context, outdated) if outdated else None
    if context.settings.rejection_hints and writing.is_note(context.document):
        for found in reproposals(context.history.decisions, writing.note_of(context.document)):
            yield _rejected(context, found) if found else None


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    lines = range(params.range.start.line, params.range.end.line + 1)
    for outdated in filter(None, _outdated(context, lines)):
        hint = _hint(context, outdated)
        for action in _answers_to_a_change(context, outdated):
            action.diagnostics = [hint]
            yield action
    for diagnostic in params.context.diagnostics:
        if (diagnostic.source, diagnostic.code) == (SOURCE, "rejected"):
            yield from _answers_to_a_rejection(context, diagnostic)


def _outdated(context: Context, lines: range) -> Iterator[Outdated | None]:
    document, decisions = context.document, context.history.decisions
    if not context.settings.superseded_hints or writing.is_transcript(document):
        return
    here = [cited for cited in citations_in(document.lines) if cited.line in lines]
    citations = all_cited(decisions, document.lines) if here else set()
    yield from (stale_citations.outdated_citation(decisions, document.lines, cited, citations) for cited in here)


def _hint(context: Context, outdated: Outdated) -> types.Diagnostic:
    cited, current, change = outdated.cited, outdated.current, outdated.possible_change
    place = context.document.range(cited.line, cited.start, cited.end)
    if change and not outdated.decision.is_superseded:
        message = f"{_quote(outdated.decision)} was {POSSIBLY_CHANGED}, on {_dated_quote(change)}"
        return _diagnostic(context, place, "possibly-changed", message, change)
    message = f"This decision was superseded{f' on {_dated_quote(current)}' if current else '.'}"
    diagnostic = _diagnostic(context, place, "superseded", message, current)
    diagnostic.severity, diagnostic.tags = types.DiagnosticSeverity.Warning, [types.DiagnosticTag.Deprecated]
    return diagnostic


def _answers_to_a_change(context: Context, outdated: Outdated) -> Iterator[types.CodeAction]:
    """Only the user's word leads to an edit."""
    document, decisions, decision = context.document, context.history.decisions, outdated.decision
    if current := outdated.current:
        syntax = writing.syntax_at(document, outdated.cited.line)
        fix = stale_citations.updated(decisions, document.lines, outdated, current, syntax)
        yield _rewriting(context, f"Cite the current decision ({day(current.time)})", fix, is_preferred=True)
        return
    if change := outdated.possible_change:
        yield mark_action(decision, Mark.SUPERSEDED, f"Confirm that {short_title(change)} supersedes it", change)
    if decision.is_superseded:
        yield successor_action(context, decisions.current(decision))
        yield _rewriting(context, "Note that it was superseded", stale_citations.noted(outdated.cited))
    else:
        yield mark_action(decision, Mark.CONFIRMED)


def _rewriting(context: Context, title: str, fix: Rewrite, is_preferred: bool | None = None) -> types.CodeAction:
    edit = writing.replacement_edit(context.document, fix.start, fix.end, fix.text)
    return types.CodeAction(title, types.CodeActionKind.QuickFix, is_preferred=is_preferred, edit=edit)


def _rejected(context: Context, found: Reproposal) -> types.Diagnostic:
    message = f"This was turned down by {decider(found.rejection)} on {_dated_quote(found.rejection)}"
    if found.rejection.distilled:
        message += f"\n{distilled_line(found.rejection.distilled)}"
    return _diagnostic(
        context, writing.span(context.document, found.start, found.end), "rejected", message, found.rejection
    )


def _answers_to_a_rejection(context: Context, diagnostic: types.Diagnostic) -> Iterator[types.CodeAction]:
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
    diagnostic = types.Diagnostic(range, message, types.DiagnosticSeverity.Hint, code=code, source=SOURCE)
    if linked:
        session, turn = saved_turn(context.history, linked.session, linked.turn)
        location = context.history.transcripts.locate_text(session, turn, linked.start)
        diagnostic.code_description = types.CodeDescription(f"{location.path.as_uri()}#L{location.line + 1}")
        # VS Code would print the file's whole name, and has the link on the code.
        related = types.DiagnosticRelatedInformation(lsp_location(location), shown_title(session))
        diagnostic.related_information = None if context.profile.is_vscode else [related]
    return diagnostic


def _dated_quote(decision: Decision) -> str:
    return f"{day(decision.time)}: {_quote(decision)}"


def _quote(decision: Decision) -> str:
    return f"“{one_line(without_markup(decision.statement).replace('`', ''), _QUOTED_CHARACTERS)}”"


FEATURE = Feature(order=10, code_actions=code_actions, diagnostics=diagnostics)
