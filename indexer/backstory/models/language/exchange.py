"""One HTTP request to the very address given. No proxy is used and no redirect followed, whatever the environment."""

import socket
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Event
from urllib.parse import urlsplit

from msgspec import Struct

from backstory.processes.daemons import start_timer

_MOST_BYTES = 20_000_000


class HttpReply(Struct, frozen=True):
    status: int
    body: bytes


def exchange(url: str, body: bytes | None, headers: Mapping[str, str], patience_seconds: float) -> HttpReply:
    """A POST if there is a body. Raises `OSError`, which is a `TimeoutError` once the patience is spent in all."""
    address, is_overdue = urlsplit(url), Event()
    kind = HTTPSConnection if address.scheme == "https" else HTTPConnection
    with closing(kind(address.netloc, timeout=patience_seconds)) as connection:
        connection.connect()
        # The socket's own timeout starts again with every byte.
        line = connection.sock
        timer = start_timer(patience_seconds, lambda: _hang_up(line, is_overdue))
        try:
            connection.request("GET" if body is None else "POST", address.path, body, headers)
            with connection.getresponse() as response:
                return HttpReply(response.status, response.read(_MOST_BYTES))
        except HTTPException as error:
            raise ConnectionError(0, f"Its reply broke off, or is not HTTP ({type(error).__name__})") from None
        finally:
            timer.cancel()
            if is_overdue.is_set():
                raise TimeoutError


def _hang_up(line: socket.socket, is_overdue: Event) -> None:
    is_overdue.set()
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
