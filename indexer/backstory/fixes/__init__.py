"""What became of a failed command."""
