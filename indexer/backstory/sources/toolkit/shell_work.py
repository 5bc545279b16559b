"""Tell the commands of a script that do something from those that only look, print or set the scene."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from backstory.sources.toolkit.shell_commands import commands

_LOOKING = frozenset(
    ": [ [[ ack ag awk basename bat cat cd column cut date diff dirname du echo egrep env exit export false fd file "
    "find grep head jq less ls lsof nl od popd printenv printf ps pushd pwd read realpath rg sed set sleep sort stat "
    "strings tail tee test tr tree true type uniq wait wc which xargs xxd yq "
    "Get-ChildItem Get-Content Select-Object Select-String Set-Location Write-Host".split()
)
_GIT_LOOKING = frozenset("blame cat-file diff grep log ls-files ls-tree reflog rev-parse show status".split())
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c")
_WRAPPERS = frozenset({"time", "timeout", "nohup", "nice", "command", "exec", "env"})
_DOES_NOT_RUN = frozenset({"--version", "--help", "--dry-run", "--collect-only", "--co", "--list", "--no-run"})

Words = tuple[str, ...]


@lru_cache(maxsize=4096)
def work_in(script: str) -> tuple[Words, ...]:
    """The words of each such command, without those that only running it would tell."""
    return tuple(words for words in _commands_in(script) if not _only_looks(words))


def real_work_in(script: str) -> list[Words]:
    """Without the commands that only ask what a program is, or what it would do."""
    return [words for words in work_in(script) if _DOES_NOT_RUN.isdisjoint(words)]


def programs_in(script: str) -> set[str]:
    return {posixpath.basename(words[0]) for words in _commands_in(script)}


def _commands_in(script: str) -> Iterator[Words]:
    spelled = ([word for word in command.words if word] for command in commands(script, ""))
    return filter(None, map(_unwrapped, spelled))


def _unwrapped(words: list[str]) -> Words:
    while words and words[0] in _WRAPPERS:
        words = words[1:]
        while words and (words[0][0] in "-0123456789" or "=" in words[0]):
            words = words[1:]
    return tuple(words)


def _only_looks(words: Words) -> bool:
    program, *arguments = words
    if program != "git":
        return posixpath.basename(program) in _LOOKING
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in _GIT_OPTIONS_WITH_A_VALUE else 1 :]
    return not arguments or arguments[0] in _GIT_LOOKING
