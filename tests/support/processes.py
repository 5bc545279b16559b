import psutil


def children(pid):
    return [child.pid for child in psutil.Process(pid).children(recursive=True)]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
