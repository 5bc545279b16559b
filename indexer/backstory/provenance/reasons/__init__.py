"""What was said around an edit. Start at `reason`."""
