import os

import click

from backstory_server.cli import options


@click.command("mcp")
@options.workspace
def command(workspace: str) -> None:
    """Run an MCP server with read-only tools, on standard input and output."""
    from backstory_server.mcp.server import serve

    serve(os.path.abspath(workspace))
