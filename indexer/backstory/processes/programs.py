"""Run another program for its answer."""

import subprocess
from collections.abc import Mapping, Sequence

from backstory.system import windowless_process_flags


def output_of(
    command: Sequence[str], environment: Mapping[str, str], patience_seconds: float, given: bytes = b""
) -> bytes | None:
    """None if the program is missing, fails or takes too long."""
    try:
        done = subprocess.run(
            command,
            input=given,
            capture_output=True,
            env=environment,
            timeout=patience_seconds,
            creationflags=windowless_process_flags(),
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout
