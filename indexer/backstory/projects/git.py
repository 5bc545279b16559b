"""Ask git about a repository. Nothing here writes to one, and where git is missing there is no answer."""

import hashlib
import os
import re

from backstory.processes.programs import output_of
from backstory.system import on_disk

_PATIENCE_SECONDS = 20
_SCHEME_AND_USER = re.compile(r"^(?:[\w+]+://)?(?:[^/]*@)?")
_PORT_OR_COLON = re.compile(r"^([^/:]+):(?:\d+(?=/))?/?")
_FIRST_COMMIT = "commit "
_POINTERS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""With these, an agent's hook or a git hook may have pointed git at another repository."""
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
"""A partial clone would otherwise fetch what it lacks."""


def ask(folder: str, *arguments: str, given: str = "") -> str | None:
    """What git prints, or None if it fails."""
    output = ask_for_bytes(folder, *arguments, given=given)
    return None if output is None else output.decode(errors="replace")


def ask_for_bytes(folder: str, *arguments: str, given: str = "") -> bytes | None:
    inherited = {name: value for name, value in os.environ.items() if name not in _POINTERS}
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", on_disk(folder), *arguments]
    return output_of(command, inherited | _OFFLINE, _PATIENCE_SECONDS, given.encode(errors="replace"))


def is_repository(folder: str) -> bool:
    return os.path.lexists(os.path.join(on_disk(folder), ".git"))


def signatures(repository: str, known: frozenset[str] = frozenset()) -> frozenset[str]:
    """What clones of one repository have in common: a remote or a first commit. The `known` ones are kept."""
    if not is_repository(repository):
        return known
    # Finding the first commit walks the whole history, so it is done once.
    has_first_commit = any(signature.startswith(_FIRST_COMMIT) for signature in known)
    firsts = "" if has_first_commit else ask(repository, "rev-list", "--max-parents=0", "--first-parent", "HEAD") or ""
    return known | current_remotes(repository) | {f"{_FIRST_COMMIT}{commit}" for commit in firsts.split()}


def current_remotes(repository: str) -> set[str]:
    settings = ask(repository, "config", "--local", "--get-regexp", r"^remote\..*\.url$") or ""
    return {remote_signature(line.partition(" ")[2]) for line in settings.splitlines()}


def remotes(signatures: frozenset[str]) -> set[str]:
    return {signature for signature in signatures if not signature.startswith(_FIRST_COMMIT)}


def remote_signature(url: str) -> str:
    """The same for SSH and HTTPS. It is a hash, since an address may be private."""
    address = _PORT_OR_COLON.sub(r"\1/", _SCHEME_AND_USER.sub("", url.strip()))
    name = address.lower().rstrip("/").removesuffix(".git")
    return f"remote {hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}"
