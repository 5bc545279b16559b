"""A second process for a large backlog. It reads from the oldest source on, while the indexer reads from the newest."""

import os
from contextlib import suppress

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.history import History
from backstory.indexing.ingest import Ingest
from backstory.processes.children import await_folders
from backstory.processes.daemons import start_thread


def main() -> None:
    """It ends when its standard input does. Whatever it fails to do, the indexer does."""
    folders = await_folders()
    start_thread(lambda: (os.read(0, 1), os._exit(0)))
    config = load_config(Folders.from_environment())
    with suppress(Exception, KeyboardInterrupt), History(config, folders) as history:
        ingest = Ingest(history.library, config, history.scope)
        for _ in ingest.take_in(ingest.pending()[::-1]) if config.may_save else ():
            pass
    os._exit(0)


if __name__ == "__main__":
    main()
