"""The `backstory` command. It imports nothing until it knows what is asked: the prompt hook has no time to spare."""

import gc
import os
import sys


def main() -> None:
    # Our matrices are too small to gain from threads, and starting them costs a third of numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and bulk reading make many objects and few cycles.
    gc.set_threshold(50_000)
    if sys.argv[1:] == ["hook"]:
        from backstory_server.hook.events import run_hook

        run_hook()
    from backstory_server.cli.main import run_command

    try:
        run_command()
    except SystemExit as end:
        if end.code:
            raise
        # Everything is closed by now, and tearing down numpy and the model would take a tenth of a search.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    main()
