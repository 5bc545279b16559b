"""The former name of `rows.decisions`."""

from backstory_server.rows.decisions import decision_row, listed_decisions

__all__ = ["decision_row", "listed_decisions"]
