"""Plain text and Markdown: decoding, shortening, reading and writing it. Nothing here knows of a library."""
