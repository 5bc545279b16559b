"""Insert a passage into a note as a cited quote."""

from collections.abc import Sequence

from msgspec import Struct

from backstory import markdown
from backstory.model import Session, Turn
from backstory.notes.citations import Citation, citation_link
from backstory.notes.topic import paragraph_bounds
from backstory.search.passages import searchable_text


class Insertion(Struct, frozen=True):
    """Text to insert at a place. Columns count code points, and lines end in `\\n`."""

    line: int
    column: int
    text: str


def cited_quote(session: Session, turn: Turn, start: int, end: int) -> list[str]:
    text = searchable_text(turn)
    starts_in_code = text.count("```", 0, start) % 2
    quote = markdown.block_quote("```\n" * starts_in_code + text[start:end])
    return [*quote, ">", f"> — {citation_link(session, Citation(session.id, turn.id), turn.time)}"]


def place_block(lines: Sequence[str], line: int, block: list[str]) -> Insertion:
    """On the line if it is blank, else after its paragraph, with a blank line on either side."""
    last = paragraph_bounds(lines, line)[1]
    is_blank = not lines[last].strip()
    before = ("\n" if last and lines[last - 1].strip() else "") if is_blank else "\n\n"
    after = "\n" if last + 1 == len(lines) or lines[last + 1].strip() else ""
    return Insertion(last, 0 if is_blank else len(lines[last]), before + "\n".join(block) + after)
