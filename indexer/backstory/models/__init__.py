"""The embedding models that Backstory runs on this machine, and the `language` model that the user may lend it."""
