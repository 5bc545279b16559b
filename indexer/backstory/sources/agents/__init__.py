"""One module per agent. Nothing outside its module knows an agent's format."""
