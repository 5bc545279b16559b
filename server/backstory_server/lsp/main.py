import asyncio
import contextlib
import logging
import os
import sys
import threading

from pygls.io_ import StdoutWriter, run_async

from backstory.processes.children import Child
from backstory_server.lsp.features import all_features
from backstory_server.lsp.server import Server
from backstory_server.lsp.transport import BufferedInput


def serve(spare_worker: Child) -> None:
    # pygls logs whole messages, transcript text included, and a traceback for every refused request.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s server: %(message)s")
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    channel, sys.stdout = sys.stdout.buffer, sys.stderr
    server = Server(all_features, spare_worker)
    server.protocol.set_writer(StdoutWriter(channel))
    try:
        with contextlib.suppress(BrokenPipeError, KeyboardInterrupt, SystemExit):
            asyncio.run(
                run_async(threading.Event(), BufferedInput(), server.protocol, None, server.report_server_error)
            )
    finally:
        server.close()
    # Native threads, such as a model that is still loading, must not hold up the exit.
    os._exit(0 if server.protocol.was_shut_down else 1)
