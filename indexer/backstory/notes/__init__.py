"""Bring history into the documents that people write."""
