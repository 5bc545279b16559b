"""Cope with a library that was damaged, replaced or lost."""
