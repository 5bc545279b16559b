"""Fit Windows' Python to Wine 8. Every process of the tests loads this first."""

import _winapi
import functools
import os
from importlib import _bootstrap_external as machinery


def read_whole(_loader, path):
    descriptor = os.open(path, os.O_RDONLY | os.O_BINARY)
    try:
        return b"".join(iter(lambda: os.read(descriptor, 1 << 18), b""))
    finally:
        os.close(descriptor)


# Each call about a file is several trips to Wine's server. So imports, and they alone, make as few as they can.
machinery._path_stat = functools.cache(machinery._path_stat)
machinery.FileLoader.get_data = read_whole

# Wine aborts in this function, and `shutil` does without it.
del _winapi.CopyFile2
