"""Which project a directory belongs to, and which projects a workspace covers."""
