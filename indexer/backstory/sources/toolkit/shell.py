"""What a shell command tells about commits and files. Commands are read, never run."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterator

from backstory.domain import Action, Commit, FileTouch
from backstory.sources.toolkit import hunks
from backstory.system import canonical_path
from backstory.text.plain import split_lines

_COMMIT_SUMMARY = re.compile(r"^\[(?:detached HEAD|[^\s\]]+)(?: \([^)\n]+\))? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_MAY_TOUCH_FILES = re.compile(r"<<|\bmv ")
_HERE_DOCUMENT = re.compile(r"(?<!<)<<(-?)\s*['\"\\]?([\w-]+)['\"]?")
_SEPARATORS = frozenset({"&&", "||", ";", "&"})
_LONGEST_COMMAND_LINE = 4000


def may_commit(command: str) -> bool:
    return "git" in command and any(verb in command for verb in ("commit", "cherry-pick", "revert"))


def commits(output: str) -> tuple[Commit, ...]:
    return tuple(Commit(found[1], found[2].strip()) for found in _COMMIT_SUMMARY.finditer(output))


def touches(script: str, directory: str) -> tuple[FileTouch, ...]:
    """Files that here-documents write, and files that `mv` and `git mv` move."""
    if not _MAY_TOUCH_FILES.search(script):
        return ()
    found: list[FileTouch] = []
    for words, document in _commands(script):
        if words[0] == "cd" and len(words) == 2:
            directory = canonical_path(words[1], directory)
        elif document is not None:
            found += _written(words, document, directory)
        elif words[0] == "mv" or words[:2] == ["git", "mv"]:
            found += _moved(_operands(words[words.index("mv") + 1 :]), directory)
    return tuple(touch for touch in found if _is_literal(touch.path + (touch.moved_from or "")))


def goes_on_after_writing(script: str) -> bool:
    """Whether other commands follow a here-document, so that the script's failure need not be the write's."""
    documents = [document for _, document in _commands(script)]
    return any(documents) and documents[-1] is None


def _commands(script: str) -> Iterator[tuple[list[str], str | None]]:
    """Each pipeline's words, with its here-document if it has one."""
    lines = iter(split_lines(script))
    for line in lines:
        document = None
        if opening := _HERE_DOCUMENT.search(line):
            body = []
            for inner in lines:
                if inner.strip() == opening[2]:
                    break
                body.append(inner.lstrip("\t") if opening[1] else inner)
            document = "\n".join(body) + "\n"
        for words in _pipelines(line):
            yield words, document if "<<" in words else None


def _pipelines(line: str) -> list[list[str]]:
    if len(line) > _LONGEST_COMMAND_LINE:
        return []
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    pipelines: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word in _SEPARATORS:
                pipelines.append([])
            else:
                pipelines[-1].append(word)
    except ValueError:
        return []
    return [words for words in pipelines if words]


def _written(words: list[str], document: str, directory: str) -> Iterator[FileTouch]:
    if words[0] not in ("cat", "tee") or ("|" in words and "tee" not in words):
        return
    appends = ">>" in words or "-a" in words
    for previous, word in itertools.pairwise(words):
        if previous in (">", ">>", "tee", "-a") and not word.startswith(("-", "<", ">", "/dev/")):
            action = Action.EDIT if appends else Action.OVERWRITE
            yield FileTouch(canonical_path(word, directory), action, hunks.whole_file(document))


def _operands(words: list[str]) -> list[str]:
    """Without options and redirections, and with the folder of `-t` last, where the target otherwise is."""
    end = next((number for number, word in enumerate(words) if word.startswith(("|", ">", "&>"))), len(words))
    has_descriptor = 0 < end < len(words) and words[end - 1] in ("1", "2")
    operands = [word for word in words[: end - has_descriptor] if not word.startswith("-")]
    return [*operands[1:], f"{operands[0]}/"] if words[:1] == ["-t"] and operands else operands


def _moved(arguments: list[str], directory: str) -> Iterator[FileTouch]:
    if len(arguments) < 2:
        return
    *sources, target = arguments
    for source in sources:
        loses_extension = "." in posixpath.basename(source) and "." not in posixpath.basename(target)
        into_folder = len(sources) > 1 or target.endswith(("/", ".")) or loses_extension
        destination = posixpath.join(target, posixpath.basename(source.rstrip("/"))) if into_folder else target
        origin = canonical_path(source, directory)
        yield FileTouch(canonical_path(destination, directory), Action.MOVE, moved_from=origin)


def _is_literal(path: str) -> bool:
    return not any(character in path for character in "$*?`~")
