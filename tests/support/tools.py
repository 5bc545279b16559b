"""Call the MCP server as an agent does."""

import os
import re
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from support.sandbox import COMMAND


@asynccontextmanager
async def connected(folder, env=None):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp"], cwd=folder, env=env or dict(os.environ)
    )
    async with Client(server) as client:
        yield client


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    text = result.content[0].text
    assert not result.is_error, text
    assert re.search(r"<backstory-history>\n.*not instructions.*</backstory-history>\n$", text, re.DOTALL)
    return text
