"""Find sessions and passages by keyword and by meaning."""
