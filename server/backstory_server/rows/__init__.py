"""The JSON shapes that the command line and LSP share. Fields may be added, but never changed or removed."""

from backstory_server.rows.hits import Explanation, hit_row
from backstory_server.rows.sessions import list_row
from backstory_server.rows.status import Status, status_row

__all__ = ["DEFAULT_LIMIT", "Explanation", "Status", "hit_row", "list_row", "status_row"]

DEFAULT_LIMIT = 20
