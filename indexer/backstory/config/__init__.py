"""Where Backstory keeps its files, and what `config.toml` says."""
