"""The Claude Code hook."""
