"""A sample project with a made-up history, and a tour of it through the real server."""
