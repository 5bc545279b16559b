"""The hook that agents run on a prompt, and Claude Code also at the end of a session."""
