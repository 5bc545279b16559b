"""Score passages and sessions, by keyword and by meaning, and fuse the scores."""
