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

    run_command()


if __name__ == "__main__":
    main()
