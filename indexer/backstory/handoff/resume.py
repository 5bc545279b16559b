"""The command that resumes a session in its agent, as text to type into a shell."""

import os
import re
import shlex

from msgspec import Struct

from backstory.domain import Session
from backstory.errors import BackstoryError, describe
from backstory.library.ledger import Ledger
from backstory.library.library import Library
from backstory.sources import agent_name, readers
from backstory.sources.reader import Reader
from backstory.system import on_disk

_PLAIN_WORD = re.compile(r"[A-Za-z0-9_-][A-Za-z0-9_.-]*")


class CannotResumeError(BackstoryError):
    pass


class Resumption(Struct, frozen=True):
    command: str
    directory: str


def resumption(library: Library, session: Session, shell: str) -> Resumption:
    """`shell` is the shell's name or path."""
    reader, agent = readers().get(session.agent), agent_name(session.agent)
    if reader is None or reader.resume_command is None:
        raise CannotResumeError(f"{agent} has no command that resumes a session.")
    if not (paths := _remaining_files(library, reader, session)):
        raise CannotResumeError(f"{agent} no longer has this session. Backstory's copy can still be read.")
    if not any(path.endswith(reader.resumable_suffix) for path in paths):
        raise CannotResumeError(f"{agent} has no command that resumes this kind of session.")
    if not os.path.isdir(directory := on_disk(session.directory)):
        raise CannotResumeError(f"The folder that this session ran in is gone: {session.directory}")
    if session.id.startswith("-") or not session.id.isprintable():
        raise CannotResumeError("This session's id cannot be passed on a command line.")
    return Resumption(" ".join(quoted(word, shell) for word in reader.resume_command(session.id)), directory)


def _remaining_files(library: Library, reader: Reader, session: Session) -> list[str]:
    sources = (entry.state.source for entry in Ledger(library).of_session(session.id))
    try:
        return [
            path for source in sources for path in source.paths if os.path.exists(path) and reader.still_has(source)
        ]
    except Exception as error:
        # Readers meet formats that nobody promised.
        raise CannotResumeError(f"{reader.name}'s archive cannot be read: {describe(error)}") from None


def quoted(word: str, shell: str) -> str:
    name = re.split(r"[\\/]", shell)[-1].lower().removesuffix(".exe")
    if _PLAIN_WORD.fullmatch(word):
        return word
    if name in ("pwsh", "powershell"):
        # PowerShell takes typographic quotes for plain ones.
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    if name == "fish":
        return "'" + re.sub(r"[\\']", r"\\\g<0>", word) + "'"
    if name in ("sh", "bash", "zsh", "dash", "ksh", "ash"):
        return shlex.quote(word)
    raise CannotResumeError(f"This session's id cannot be quoted safely for {name or 'this shell'}.")
