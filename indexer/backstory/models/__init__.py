"""The models that Backstory runs on this machine, by name."""
