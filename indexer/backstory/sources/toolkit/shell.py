"""What a shell command tells about commits and files. Commands are read, never run."""

import posixpath
import re
from collections.abc import Iterator

from backstory.domain import Action, Commit, FileTouch
from backstory.sources.toolkit import hunks
from backstory.sources.toolkit.shell_commands import Command, commands

_COMMIT_SUMMARY = re.compile(r"^\[(?:detached HEAD|[^\s\]]+)(?: \([^)\n]+\))? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_MAY_TOUCH_FILES = re.compile(r"<<|\bmv\s")


def may_commit(command: str) -> bool:
    return "git" in command and any(verb in command for verb in ("commit", "cherry-pick", "revert"))


def commits(output: str) -> tuple[Commit, ...]:
    return tuple(Commit(found[1], found[2].strip()) for found in _COMMIT_SUMMARY.finditer(output))


def touches(script: str, directory: str) -> tuple[FileTouch, ...]:
    """Files that here-documents write, and files that `mv` and `git mv` move."""
    if not _MAY_TOUCH_FILES.search(script):
        return ()
    return tuple(touch for command in commands(script, directory) for touch in (*_written(command), *_moved(command)))


def goes_on_after_writing(script: str) -> bool:
    """Whether other commands follow a here-document, so that the script's failure need not be the write's."""
    documents = [command.document for command in commands(script, "")]
    return any(documents) and documents[-1] is None


def directory_of(program: str, script: str, directory: str) -> str | None:
    """Where the script first runs a program. None if it does not, or does not tell where."""
    return next((command.directory for command in commands(script, directory) if command.words[0] == program), None)


def _written(command: Command) -> Iterator[FileTouch]:
    if command.document is None or not command.copies_input:
        return
    name, *arguments = command.words
    appends = "-a" in arguments or "--append" in arguments
    targets = [(word, appends) for word in arguments if name == "tee" and word and not word.startswith("-")]
    for target, is_appended in (*targets, (command.output, command.appends)):
        if (path := command.resolve(target)) and not (target or "").startswith("/dev/"):
            yield FileTouch(path, Action.EDIT if is_appended else Action.OVERWRITE, hunks.whole_file(command.document))


def _moved(command: Command) -> Iterator[FileTouch]:
    match command.words:
        case ["git", "-C", folder, *rest]:
            yield from _moved(Command(["git", *rest], command.resolve(folder))) if rest[:1] == ["mv"] else ()
        case ["git", "mv", *arguments] if "-n" in arguments or "--dry-run" in arguments:
            return
        case ["mv", *arguments] | ["git", "mv", *arguments]:
            for source, target in _moves(arguments):
                if (origin := command.resolve(source)) and (destination := command.resolve(target)):
                    yield FileTouch(destination, Action.MOVE, moved_from=origin)


def _moves(arguments: list[str | None]) -> Iterator[tuple[str, str]]:
    """`mv a b` counts as a renaming: the command does not tell whether `b` is a folder."""
    operands: list[str | None] = []
    folders: list[str | None] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word in ("-t", "--target-directory"):
            folders.append(next(words, None))
        elif word and word.startswith("--target-directory="):
            folders.append(word.partition("=")[2])
        elif word in ("-S", "--suffix"):
            next(words, None)
        elif not (word and word.startswith("-")):
            operands.append(word)
    *sources, target = [*operands, *folders[-1:]] or [None]
    if not target:
        return
    into_folder = folders or len(sources) > 1 or target.endswith(("/", "."))
    for source in filter(None, sources):
        yield source, posixpath.join(target, posixpath.basename(source.rstrip("/"))) if into_folder else target
