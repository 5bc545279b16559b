WRITE_PATIENCE_SECONDS = 30
"""How long a write waits for another process before it fails with `BusyError`."""


class BackstoryError(Exception):
    """A failure that the user can act on. Its message names the cause and is shown as it is."""


class BadRequestError(BackstoryError):
    """The caller asked for something that cannot be answered as it stands."""


class ModelUnavailableError(BackstoryError):
    pass


class BusyError(BackstoryError):
    """Another process is writing, and the caller would wait no longer."""


def describe(error: BaseException) -> str:
    """One line that names the cause."""
    if isinstance(error, BackstoryError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error}".splitlines()[0][:300]
