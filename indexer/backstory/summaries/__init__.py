"""What a session was about. Start at `summary`."""
