"""The simple commands that a shell script runs, each with its directory, input and output."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.sources.toolkit.shell_syntax import Script, parse
from backstory.system import canonical_path

if TYPE_CHECKING:
    from tree_sitter import Node

_DEEPEST_NESTING = 150
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")


class Command(Struct):
    """Whatever only running the script would tell is None."""

    words: list[str | None]
    directory: str | None
    document: str | None = None
    """The here-document that it reads, directly or through a pipe."""
    output: str | None = None
    appends: bool = False

    def resolve(self, path: str | None) -> str | None:
        if not path:
            return None
        if self.directory is None:
            return canonical_path(path) if path.startswith("/") else None
        return canonical_path(path, self.directory)

    @property
    def copies_input(self) -> bool:
        return self.words[0] == "tee" or self.words in (["cat"], ["cat", "-"])


def commands(text: str, directory: str) -> list[Command]:
    script = parse(text)
    return list(_sequence(script, script.statements, [directory], 0))


def _sequence(script: Script, nodes: "list[Node]", directories: list[str | None], depth: int) -> Iterator[Command]:
    for number, node in enumerate(nodes, 1):
        in_background = number < len(nodes) and nodes[number].type == "&"
        if node.child_count:
            yield from _walk(script, node, directories.copy() if in_background else directories, depth + 1)


def _walk(
    script: Script, node: "Node", directories: list[str | None], depth: int, redirections: "Sequence[Node]" = ()
) -> Iterator[Command]:
    """`directories` is the shell's stack, the current one last. A subshell gets a copy."""
    if depth > _DEEPEST_NESTING:
        directories[-1] = None
        return
    children = [child for child in node.named_children if child.type != "comment"]
    # The grammar hangs the last command's redirections on its whole list or pipeline.
    match node.type:
        case "function_definition":
            return
        case "redirected_statement":
            yield from _walk(script, children[0], directories, depth + 1, [*children[1:], *redirections])
        case "list" | "negated_command":
            yield from _sequence(script, children[:-1], directories, depth)
            yield from _walk(script, children[-1], directories, depth + 1, redirections)
        case "pipeline":
            piped = None
            for child in children:
                own = redirections if child == children[-1] else ()
                stage = list(_walk(script, child, directories.copy(), depth + 1, own))
                if stage and stage[0].document is None:
                    stage[0].document = piped
                piped = stage[-1].document if stage and stage[-1].copies_input and not stage[-1].output else None
                yield from stage
        case "command":
            parts = [*children, *redirections]
            yield from _sequence(script, parts, directories, depth)
            command = _command(script, parts, directories[-1])
            if command.words:
                _change_directory(command, directories)
                yield command
        case kind:
            yield from _sequence(
                script, node.children, directories.copy() if kind in _SUBSHELLS else directories, depth
            )


def _command(script: Script, parts: "list[Node]", directory: str | None) -> Command:
    command = Command([], directory)
    for part in parts:
        if part.type == "file_redirect":
            _redirect(script, part, command)
        elif part.type not in ("variable_assignment", "herestring_redirect"):
            command.words.append(script.literal(part))
    if command.words[:1] == ["sudo"]:
        del command.words[0]
    return command


def _redirect(script: Script, node: "Node", command: Command) -> None:
    operator = next(child for child in node.children if not child.is_named)
    descriptor = script.code[node.start_byte : operator.start_byte]
    target, *arguments = [script.literal(child) for child in node.children_by_field_name("destination")] or [None]
    # The grammar takes the arguments after a redirection for more of its targets.
    command.words += arguments
    if operator.type == "<" and descriptor in (b"", b"0"):
        command.document = script.documents.get(operator.start_byte)
    elif operator.type in (">", ">>", ">|", "&>", "&>>", ">&") and descriptor in (b"", b"1"):
        command.output = None if operator.type == ">&" else target
        command.appends = operator.type.endswith(">>")


def _change_directory(command: Command, directories: list[str | None]) -> None:
    name, *arguments = (word for word in [command.words[0] or "", *command.words[1:]] if word not in ("--", "-P", "-L"))
    if name == "popd" and len(directories) > 1:
        directories.pop()
    elif name in ("cd", "pushd"):
        target = command.resolve(arguments[0]) if len(arguments) == 1 and arguments != ["-"] else None
        if name == "cd":
            directories.pop()
        directories.append(target)
