"""The JSON shapes that the command line and LSP share. Fields may be added, but never changed or removed."""

DEFAULT_LIMIT = 20
