"""Find, save, index and embed what is new. Start at `pipeline`."""
