"""Find decisions among all of a scope's, by their words and their meaning."""
