"""Write a decision as a comment in a source file, so that no quoted text can end the comment."""

import posixpath
import re
import textwrap
from collections.abc import Sequence

from msgspec import Struct

from backstory.domain.decisions import Decision
from backstory.notes.note import Insertion
from backstory.notes.quotes import attribution, record_parts
from backstory.text.plain import BYTE_ORDER_MARK, one_line

_WIDTH = 80
_PROLOGUE = re.compile(r"#!|<\?(?:xml|php)|<!doctype|#.*coding[:=]|# ?syntax=", re.IGNORECASE)
_EMBEDDED = re.compile(r"<(/?)(script|style)\b", re.IGNORECASE)

# Each place that matches gets a space. A line comment may stand in a block comment, a docstring or a page,
# a backslash at the end of a line joins the next to it, and Java reads `\u000a` as a line break anywhere.
_HAZARDS = r"""
    (?<=\*)(?=/) | (?<=/)(?=\*) | (?<=[?%\#])(?=>) | (?<=<)(?=[?%]|/s|!-) | (?<=--)(?=!?>) | (?<=\?\?)(?=/)
    | (?<=\"\")(?=") | (?<='')(?=') | (?<=\\)(?=u) | (?<=coding)(?=[:=])
"""
_IN_CODE = re.compile(_HAZARDS, re.VERBOSE | re.IGNORECASE)
_IN_MARKUP = re.compile(rf"{_HAZARDS} | (?<=-)(?=-) | (?<=\{{)(?=[{{%\#])", re.VERBOSE | re.IGNORECASE)


class Syntax(Struct, frozen=True):
    before: str
    after: str = ""

    def defused(self, text: str) -> str:
        """The text on one line, with a space inside whatever could end the comment."""
        return (_IN_MARKUP if self.after == "-->" else _IN_CODE).sub(" ", one_line(text))

    def line(self, text: str) -> str:
        closing = f" {self.after}" if self.after else " ." if text.endswith("\\") else ""
        return f"{self.before} {text}{closing}"


_SLASHES, _STARS, _MARKUP = Syntax("//"), Syntax("/*", "*/"), Syntax("<!--", "-->")
_NAMES = {
    _SLASHES: """c h cpp cc cxx hpp cuda-cpp cu csharp cs dart fsharp fs go groovy gradle java javascript js mjs cjs
        javascriptreact jsx typescript ts mts cts typescriptreact tsx jsonc json5 kotlin kt kts less scss sass php
        objective-c objective-cpp objc objcpp mm proto proto3 rust rs scala swift zig solidity sol prisma gleam glsl""",
    Syntax("#"): """python py pyi ruby rb shellscript sh bash zsh fish powershell ps1 perl r julia jl elixir ex exs
        yaml yml toml dockerfile dockercompose makefile make mk cmake nix nim terraform tf hcl graphql gql starlark bzl
        coffeescript properties conf gitignore ignore""",
    Syntax("--"): "sql lua haskell hs elm ada vhdl purescript",
    Syntax(";;"): "clojure clj cljs lisp el scheme scm racket rkt",
    Syntax(";"): "ini dosini",
    Syntax("%"): "erlang erl latex tex matlab prolog",
    Syntax("'"): "vb",
    Syntax('"'): "vim",
    _STARS: "css postcss",
    _MARKUP: "html htm xml xsl svg vue svelte astro",
}
_SYNTAXES = {name: syntax for syntax, names in _NAMES.items() for name in names.split()}


def comment_syntax(language: str, path: str, lines: Sequence[str], line: int) -> Syntax | None:
    """By the editor's name for the language, or else the file's extension or name."""
    name = posixpath.basename(path).lower()
    syntax = _SYNTAXES.get(language) or _SYNTAXES.get(name.rpartition(".")[2])
    if syntax is not _MARKUP:
        return syntax
    closed, element = (_EMBEDDED.findall("\n".join(lines[:line])) or [("/", "")])[-1]
    return _MARKUP if closed else _SLASHES if element.lower() == "script" else _STARS


def quote_comment(syntax: Syntax, decision: Decision, link: str) -> list[str]:
    return [*_quoted(syntax, decision.statement), syntax.line(f"— {syntax.defused(attribution(decision, link))}")]


def record_comment(syntax: Syntax, decision: Decision, link: str) -> list[str]:
    lines = [
        line for label, text in record_parts(decision) for line in (syntax.line(f"{label}:"), *_quoted(syntax, text))
    ]
    return [*lines, syntax.line(f"Source: {syntax.defused(link)}")]


def markdown_comment(syntax: Syntax, block: Sequence[str]) -> list[str]:
    """A block quote as it is, line by line."""
    return [syntax.line(syntax.defused(line)) for line in block]


def place_comment(lines: Sequence[str], line: int, comment: Sequence[str]) -> Insertion:
    """Above the line, at its indentation, but below what must open the file."""
    while line < 2 and _PROLOGUE.match(lines[line].removeprefix(BYTE_ORDER_MARK)):
        if line + 1 == len(lines):
            return Insertion(line, len(lines[line]), "".join(f"\n{each}" for each in comment))
        line += 1
    column = int(lines[line].startswith(BYTE_ORDER_MARK))
    code = next((text for text in (lines[line][column:], *lines[line + 1 : line + 5]) if text.strip()), "")
    indent = code[: len(code) - len(code.lstrip(" \t"))]
    return Insertion(line, column, "".join(f"{indent}{each}\n" for each in comment))


def _quoted(syntax: Syntax, text: str) -> list[str]:
    """The `>` keeps a line from being read as a directive, such as `type: ignore`."""
    wrapped = textwrap.wrap(syntax.defused(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
    return [syntax.line(f"> {line}") for line in wrapped]
