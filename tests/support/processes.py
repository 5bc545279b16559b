from contextlib import suppress

import psutil


def children(pid):
    """Without the console hosts that Windows adds."""
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            if "conhost.exe" not in " ".join(child.cmdline()[:1]):
                found.append(child.pid)
    return found


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
