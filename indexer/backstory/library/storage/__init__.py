"""The SQLite file itself. Nothing outside the library imports it."""
