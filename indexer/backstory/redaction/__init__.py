"""Find the secrets in a text, and take them out. Start at `redactor`."""
