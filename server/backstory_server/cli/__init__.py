"""The `backstory` command."""
