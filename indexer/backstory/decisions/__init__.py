"""Find what was decided, by whom and why, and what has been reversed since."""
