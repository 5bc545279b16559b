"""Which sessions are behind a file or a line."""
