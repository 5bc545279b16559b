"""Read a query: its filters, its spelling, and the history's own words for it."""
