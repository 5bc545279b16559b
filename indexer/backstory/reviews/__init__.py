"""What led to a commit, to a branch, or to a week's work."""
