"""Have the user's language model read sessions, and check all that it answers."""
