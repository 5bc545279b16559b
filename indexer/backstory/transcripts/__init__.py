"""A session as Markdown, and the read-only files that editors open. They are caches of the library."""
