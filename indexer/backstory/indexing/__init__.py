"""Keep the library and the indexes up to date with the archives."""
