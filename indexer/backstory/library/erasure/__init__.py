"""Take text out of the library for good."""
