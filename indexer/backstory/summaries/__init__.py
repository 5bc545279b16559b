"""A session in a few lines, all of them extracts."""
