"""A buffer as something to write history into: a note, or a source file that takes comments."""

from functools import lru_cache
from typing import Literal

from lsprotocol import types

from backstory.citations import Citation, citations_in, decision_link
from backstory.domain import Session
from backstory.domain.decisions import Decision
from backstory.errors import BadRequestError
from backstory.notes import comments, quotes
from backstory.notes.comments import Syntax
from backstory.notes.note import Note
from backstory.transcripts.files import SUFFIX
from backstory_server.lsp.documents import Document

Form = Literal["quote", "record"]

_COMMIT_LANGUAGES = frozenset({"git-commit", "gitcommit", "scminput"})
_TAKES_TEXT = frozenset({"restructuredtext", "rst", "asciidoc", "org"})


def is_transcript(document: Document) -> bool:
    return document.uri.endswith(SUFFIX)


def is_note(document: Document) -> bool:
    return document.is_prose and not is_transcript(document) and not syntax_at(document, 0)


@lru_cache(maxsize=4)
def note_of(document: Document) -> Note:
    is_commit_message = document.language in _COMMIT_LANGUAGES or document.uri.endswith("/COMMIT_EDITMSG")
    return Note(document.lines, is_commit_message=is_commit_message)


def cited_in(document: Document) -> set[Citation]:
    return {cited.citation for cited in citations_in(document.lines)}


def syntax_at(document: Document, line: int) -> Syntax | None:
    return comments.comment_syntax(document.language, document.path or "", document.lines, line)


def block_edit(document: Document, line: int, block: list[str]) -> types.WorkspaceEdit:
    """`block` is Markdown, and becomes a comment in a source file."""
    if syntax := syntax_at(document, line):
        return _comment_edit(document, line, comments.markdown_comment(syntax, block))
    if is_transcript(document):
        raise BadRequestError("A transcript is read-only. Insert into a note or a source file.")
    if not document.is_prose and document.language not in _TAKES_TEXT:
        raise BadRequestError("Backstory knows no way to write a comment in this kind of file.")
    return document.edit(note_of(document).place(line, block))


def decision_edit(
    document: Document, line: int, session: Session, decision: Decision, form: Form
) -> types.WorkspaceEdit:
    link = decision_link(session, decision)
    if syntax := syntax_at(document, line):
        as_comment = comments.quote_comment if form == "quote" else comments.record_comment
        return _comment_edit(document, line, as_comment(syntax, decision, link))
    return block_edit(document, line, (quotes.quote if form == "quote" else quotes.record)(decision, link))


def replacement_edit(
    document: Document, start: tuple[int, int], end: tuple[int, int], text: str
) -> types.WorkspaceEdit:
    text = text.replace("\n", "\r\n") if "\r\n" in document.text else text
    return types.WorkspaceEdit(changes={document.uri: [types.TextEdit(span(document, start, end), text)]})


def span(document: Document, start: tuple[int, int], end: tuple[int, int]) -> types.Range:
    return types.Range(document.position(*start), document.position(*end))


def _comment_edit(document: Document, line: int, comment: list[str]) -> types.WorkspaceEdit:
    return document.edit(comments.place_comment(document.lines, line, comment))
