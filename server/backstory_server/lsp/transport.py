"""Standard input for pygls. Its own reader crosses to a thread and back for each line, which shows in every request."""

import asyncio
import os
import sys

from backstory.processes.lanes import Lane

_CHUNK = 1 << 18


class BufferedInput:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._thread = Lane("input")

    async def readline(self) -> bytes:
        # The last request's handler must take its buffer before the next message can change it.
        await asyncio.sleep(0)
        while (end := self._buffer.find(b"\n")) < 0 and await self._fill():
            pass
        return self._take(end + 1 or len(self._buffer))

    async def readexactly(self, n: int) -> bytes:
        while len(self._buffer) < n and await self._fill():
            pass
        return self._take(n)

    async def _fill(self) -> bool:
        chunk = await asyncio.get_running_loop().run_in_executor(self._thread, os.read, sys.stdin.fileno(), _CHUNK)
        self._buffer += chunk
        return bool(chunk)

    def _take(self, count: int) -> bytes:
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        return taken
