"""Which edit wrote each line of a buffer. Start at `tracing`."""
