"""A second process for a large backlog. It reads from the oldest source on, while the indexer reads from the newest."""

import os
import threading
from contextlib import closing, suppress

from backstory.config import Folders, load_config
from backstory.indexing.children import await_folders
from backstory.indexing.ingest import Ingest
from backstory.library.library import Library
from backstory.projects import Scope


def main() -> None:
    """It ends when its standard input does. Whatever it fails to do, the indexer does."""
    folders = await_folders()
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    config = load_config(Folders.from_environment())
    scope = Scope(folders, config.settings)
    with suppress(Exception, KeyboardInterrupt), closing(Library(config.folders.library)) as library:
        ingest = Ingest(library, config, scope)
        for job in reversed(ingest.pending()) if config.may_save else ():
            ingest.take_in(job)
    os._exit(0)


if __name__ == "__main__":
    main()
