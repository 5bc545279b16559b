"""Which decisions restate or reverse others."""
