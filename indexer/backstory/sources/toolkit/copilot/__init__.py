"""The event log of GitHub Copilot's agent, which its command line and its VS Code extension both write."""
