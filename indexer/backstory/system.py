"""All that differs by operating system."""

import contextlib
import io
import os
import posixpath
import re
import stat
import sys
import tempfile
import threading
import time
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TypeVar
from urllib.parse import unquote

WINDOWS = sys.platform == "win32"
MACOS = sys.platform == "darwin"
SCRATCH_PREFIX = "copying-"

_URI = re.compile(r"(?:file|vscode-remote)://([^/]*)(/.*)", re.DOTALL)
_DRIVE = re.compile(r"(?://\?)?/?([A-Za-z]):(?=/|$)")
_MOUNTED_DRIVE = re.compile(r"/mnt/([a-z])(?=/|$)")
_ROOTED = re.compile(r"/(?!/)")
_LONG_SHARE = re.compile(r"^//\?/UNC/", re.IGNORECASE)
_WSL_SHARE = re.compile(r"//wsl(?:\$|\.localhost)/([^/]+)", re.IGNORECASE)
_WSL_WINDOW = re.compile(r"wsl\+(.+)", re.IGNORECASE)
_BACKSLASHED = re.compile(r"/?[A-Za-z]:[\\/]|\\\\")
_PAUSES_SECONDS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5)
_FOLDER_NOT_EMPTY = 145

Result = TypeVar("Result")


@lru_cache(maxsize=8192)
def canonical_path(path: str, base: str = "") -> str:
    """One spelling for a path or file URI that any system recorded: forward slashes, NFC, this system's drives.

    A relative path is joined to `base`. The disk is not consulted.
    """
    if uri := _URI.fullmatch(path):
        is_share = path.startswith("file") and uri[1] not in ("", "localhost")
        path = unquote(f"//{uri[1]}{uri[2]}" if is_share else uri[2])
        if window := _WSL_WINDOW.fullmatch(unquote(uri[1])):
            path = f"//wsl$/{window[1]}{path}"
    if WINDOWS or _BACKSLASHED.match(path) or _BACKSLASHED.match(base) or _MOUNTED_DRIVE.match(base):
        path = path.replace("\\", "/")
    path = _LONG_SHARE.sub("//", unicodedata.normalize("NFC", path.replace("\0", "")))
    if share := _WSL_SHARE.match(path):
        path = path[share.end() :] or "/"
    if drive := _DRIVE.match(path) or _MOUNTED_DRIVE.match(path):
        root = f"{drive[1].lower()}:" if WINDOWS else f"/mnt/{drive[1].lower()}"
        return _below(root, path[drive.end() :])
    if WINDOWS and base and not share and _ROOTED.match(path):
        share = _WSL_SHARE.match(canonical_path(base))
    if WINDOWS and share:
        # Windows reaches a distribution's files only through its share, and older versions only by this name.
        return _below(f"//wsl$/{share[1]}", path)
    if base and not path.startswith("/"):
        return canonical_path(f"{canonical_path(base).rstrip('/')}/{path}")
    return posixpath.normpath(path)


def _below(root: str, path: str) -> str:
    return root + posixpath.normpath("/" + path.lstrip("/")).rstrip("/")


def real_path(path: str | Path) -> str:
    """The canonical spelling of a path on this machine, with symbolic links followed."""
    if WINDOWS and _ROOTED.match(str(path)) and not os.path.lexists(path):
        return canonical_path(str(path))  # Another system recorded it, so it is not on the current drive.
    return canonical_path(os.path.realpath(on_disk(str(path))))


def on_disk(path: str) -> str:
    """Linux tells the two Unicode forms of a name apart, so a canonical path may need its other form."""
    if WINDOWS and _DRIVE.fullmatch(path):
        return f"{path}/"  # A bare drive would mean the current directory on it.
    if path.isascii() or os.path.lexists(path):
        return path
    parent, name = os.path.split(path)
    if not name:
        return path
    parent = on_disk(parent)
    decomposed = os.path.join(parent, unicodedata.normalize("NFD", name))
    return decomposed if os.path.lexists(decomposed) else os.path.join(parent, name)


def native_spellings(path: str) -> list[str]:
    """How an agent may have written a canonical path, for archives that keep only a hash of it."""
    spellings = [path]
    if drive := _DRIVE.match(path) or _MOUNTED_DRIVE.match(path):
        spellings.append(f"/mnt/{drive[1].lower()}{path[drive.end() :]}")
        rest = path[drive.end() :].replace("/", "\\")
        spellings += [f"{letter}:{rest}" for letter in (drive[1].upper(), drive[1].lower())]
    if share := _WSL_SHARE.match(path):
        rest = path[share.end() :]
        spellings += [rest, *(f"//{host}/{share[1]}{rest}".replace("/", "\\") for host in ("wsl$", "wsl.localhost"))]
    return list(dict.fromkeys([*spellings, *(unicodedata.normalize("NFD", spelling) for spelling in spellings)]))


def path_key(path: str) -> str:
    """Canonical paths name the same file when their keys are equal."""
    return path.lower() if WINDOWS or MACOS else path


def relative_to(path: str, folder: str) -> str | None:
    """`path` as seen from `folder`, by whole components; empty for the folder itself, None for a path outside it."""
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if path_key(path + "/").startswith(path_key(prefix)) else None


def file_system_roots() -> list[str]:
    return [f"{letter}:/" for letter in "cdefghijklmnopqrstuvwxyz"] if WINDOWS else ["/"]


def application_data() -> Path:
    """Where desktop applications such as VS Code keep their user folders."""
    if WINDOWS:
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
    if MACOS:
        return Path.home() / "Library" / "Application Support"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def make_private_folder(folder: Path) -> None:
    """On Windows, the user's profile already keeps other users out."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = stat.S_IMODE(folder.stat().st_mode)
    if not WINDOWS and mode & 0o077:
        folder.chmod(mode & 0o700)


def sqlite_uri(path: str | Path) -> str:
    """SQLite refuses a URI that names a host, so a share's host goes into the path."""
    uri = Path(path).as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def patiently(action: Callable[[], Result]) -> Result:
    """Windows refuses a file for as long as another process is reading, replacing or removing it. Wait that out."""
    for pause in _PAUSES_SECONDS if WINDOWS else ():
        try:
            return action()
        except OSError as error:
            if not isinstance(error, PermissionError) and getattr(error, "winerror", None) != _FOLDER_NOT_EMPTY:
                raise
        time.sleep(pause)
    return action()


def open_to_keep(path: Path) -> BinaryIO:
    """Open a file that never changes, to read it for long while any process may remove it.

    On Windows an open file may keep its name and its folder in place, however it was opened, so there it is copied
    into memory.
    """
    return io.BytesIO(patiently(path.read_bytes)) if WINDOWS else path.open("rb")


def open_foreign(path: str | Path) -> BinaryIO:
    """Open another program's file for reading, without keeping that program from moving or removing it."""
    return open(path, "rb", buffering=1 << 18, opener=_open_sharing_all)


def _open_sharing_all(path: str, flags: int) -> int:
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        read, share_all, existing = ctypes.c_uint32(0x80000000), 7, 3
        create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create_file.restype = ctypes.c_ssize_t
        handle = create_file(os.fspath(path), read, share_all, None, existing, 0, None)
        if handle == -1:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code), os.fspath(path), code)
        return msvcrt.open_osfhandle(handle, flags)
    return os.open(path, flags)


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}.partial")

    def replace() -> None:
        _allow_removal(path)
        partial.replace(path)

    try:
        partial.touch(0o600)
        partial.write_bytes(content)
        partial.chmod(mode)
        patiently(replace)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    """Remove a file or a whole folder, read-only or not, if it is there."""
    patiently(lambda: _remove(path))


def _remove(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        if path.is_dir() and not path.is_symlink():
            for child in path.iterdir():
                _remove(child)
            path.rmdir()
        else:
            _allow_removal(path)
            path.unlink()


def _allow_removal(path: Path) -> None:
    if WINDOWS:
        with contextlib.suppress(FileNotFoundError):
            path.chmod(stat.S_IREAD | stat.S_IWRITE)


def lower_own_priority() -> None:
    if sys.platform == "win32":
        import ctypes

        below_normal = 0x4000
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), below_normal)
    else:
        os.nice(10)


def is_running(process_id: int) -> bool:
    if sys.platform == "win32":
        import ctypes

        synchronize, still_running = 0x100000, 0x102
        kernel = ctypes.windll.kernel32
        handle = kernel.OpenProcess(synchronize, False, process_id)
        running = bool(handle) and kernel.WaitForSingleObject(handle, 0) == still_running
        kernel.CloseHandle(handle)
        return running
    try:
        os.kill(process_id, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def find_program(name: str, search_path: str) -> str | None:
    """Unlike `shutil.which`, never in the current directory, which may be anyone's repository."""
    extensions = os.environ.get("PATHEXT", ".EXE;.CMD").lower().split(";")
    endings = extensions if WINDOWS and not name.lower().endswith(tuple(filter(None, extensions))) else [""]
    files = (os.path.join(folder, name + ending) for folder in search_path.split(os.pathsep) for ending in endings)
    return next(
        (file for file in files if os.path.isabs(file) and os.path.isfile(file) and os.access(file, os.X_OK)), None
    )


def windowless_process_flags() -> int:
    create_no_window = 0x08000000
    return create_no_window if WINDOWS else 0


def scratch_folder(parent: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=parent)
