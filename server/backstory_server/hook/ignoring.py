"""Keep the settings file, which holds this machine's paths, out of the repository."""

import re
from pathlib import Path

from backstory.projects import git


def keep_out_of_git(file: Path) -> str:
    """Through the clone's own `info/exclude`, which is never committed. Returns what the user should know."""
    folder = str(file.parent)
    found = git.ask(folder, "rev-parse", "--show-prefix", "--git-path", "info/exclude")
    if found is None:
        return "It holds paths of this machine, so keep it out of version control."
    if git.ask(folder, "ls-files", "--", file.name):
        return f"Git tracks that file, and it now holds paths of this machine. To stop that: git rm --cached {file}"
    if git.ask(folder, "check-ignore", "--", file.name):
        return ""
    prefix, exclude_path = found.splitlines()
    exclude = (file.parent / exclude_path).resolve()
    literal = re.sub(r"[][*?\\]", r"\\\g<0>", prefix + file.name)
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("ab") as stream:
        stream.write(f"\n/{literal}\n".encode())
    return f"It holds paths of this machine, so it was added to {exclude}."
