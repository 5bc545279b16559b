"""Find the decisions in one session. Start at `findings`."""
