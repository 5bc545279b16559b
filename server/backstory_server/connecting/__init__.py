"""Put the MCP server and the prompt hook into agents' settings, and take them out again."""
