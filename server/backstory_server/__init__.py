"""The fronts: each converts a request, calls the engine, and converts the answer back."""
