"""Former names of `rows.credits` and `History.provenance`."""

from backstory.history import History
from backstory.provenance.why import Provenance
from backstory_server.rows.credits import file_row, lines_row, story_row

__all__ = ["file_row", "lines_row", "provenance_of", "story_row"]


def provenance_of(history: History) -> Provenance:
    return history.provenance
