"""The low-priority child process that does a server's bulk work. It ends when its standard input does."""

import logging
import os
import sys

import msgspec

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.live.board import Board
from backstory.live.loops import KeywordLoop, VectorLoop
from backstory.live.messages import Order
from backstory.processes.children import await_folders, take_standard_output
from backstory.processes.daemons import start_thread
from backstory.system import lower_own_priority


def main() -> None:
    lower_own_priority()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s indexer: %(message)s")
    board = Board(take_standard_output())
    folders, config = await_folders(), load_config(Folders.from_environment())
    keywords = KeywordLoop(config, folders, board, VectorLoop(config, folders, board))
    start_thread(keywords.run)
    for line in sys.stdin.buffer:
        keywords.orders.put(msgspec.json.decode(line, type=Order))
    # Every write is atomic, so there is nothing to finish. Lingering could put files back into a deleted folder.
    os._exit(0)


if __name__ == "__main__":
    main()
