"""Where a note proposes what was turned down before."""

from collections.abc import Iterator

from msgspec import Struct

from backstory.citations import Citation, citations_in
from backstory.decisions import proposals
from backstory.decisions.catalog import Decisions
from backstory.domain.decisions import Decision
from backstory.notes.note import Note, TextPosition
from backstory.text.prose import sentence_spans


class Reproposal(Struct, frozen=True):
    start: TextPosition
    end: TextPosition
    rejection: Decision


def reproposals(decisions: Decisions, note: Note, line: int | None = None) -> Iterator[Reproposal | None]:
    """At most one for each paragraph, or for that at `line`. None follows each costly step that found nothing."""
    cited = {found.citation for found in citations_in(note.lines)}
    for first, last, heading in note.paragraphs():
        if line is not None and not first <= line <= last:
            continue
        text = "\n".join(note.lines[first : last + 1])
        for span in sentence_spans(text, note.text_column(first), len(text.rstrip())):
            proposal = proposals.proposal_in(" ".join(text[span.start : span.end].split()), heading)
            if proposal is None:
                continue
            yield from decisions.register.catch_up()
            rejection = proposals.earlier_rejection(decisions, proposal, f"{heading} {text}")
            if rejection and Citation.of(rejection) not in cited:
                yield Reproposal(_point(text, span.start, first), _point(text, span.end, first), rejection)
                break
            yield None


def _point(text: str, offset: int, first_line: int) -> TextPosition:
    return first_line + text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1
