"""The record: one SQLite file of redacted sessions, which outlives the archives it was read from."""
