"""Backstory's engine. Its modules are internal: the stable interfaces are the command line, LSP and MCP."""

__version__ = "0.2.0"
