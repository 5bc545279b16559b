"""Where the value that starts at a position ends."""

import re

from msgspec import Struct

from backstory.redaction import lazy

_LONGEST_QUOTED, _LONGEST_PUNCTUATED = 4096, 256
"""Each name has its value read, so without bounds a long line of names would take quadratic time."""

_QUOTED = lazy.pattern(
    r"""\\(["'])(?P<escaped>[^\n\\]*+)\\\1
    | (?:[bru@]|N)?(?P<quote>"{3}|["'`])(?P<plain>(?:(?!(?P=quote))[^\n\\]|\\.|'')*+)(?P=quote)(?![A-Za-z0-9])""",
    re.VERBOSE,
)
_BARE = lazy.pattern(r"""(?:[^\s"'`\\]++|\\[^\snrt"'])*+""", re.ASCII)
_LONG_TOKEN = lazy.pattern(r"[\w+/.%~-]*+={0,2}", re.ASCII)
_NEXT_FIELD = lazy.pattern(r"&&|\|\||</\w+>|/>$|[;&,][A-Za-z_][a-z_]{2,}[A-Za-z_]*[=:]|[;&][A-Z_]{3,}=|;[A-Z][a-z]+$")
_NEXT_PARAMETER = lazy.pattern(r"[&#]")
_OPENERS = {")": "(", "]": "[", "}": "{"}


class Literal(Struct, frozen=True):
    start: int
    end: int
    text: str
    quoted: bool


def quoted_at(text: str, start: int) -> Literal | None:
    if not (match := _QUOTED.match(text, start, start + _LONGEST_QUOTED)):
        return None
    start, end = match.span("plain" if match["quote"] else "escaped")
    # In `"password=" + value + "&"` the first quote closes a string.
    if re.match(r"\s|[,;)\]]+(?:\s|$)|[+.,][a-z_$.]+[+.,]$", text[start:end]):
        return None
    return _literal(text, start, end, quoted=True)


def bare_at(text: str, start: int, separator: str = "") -> Literal:
    """`separator` is the character before the value's name, which tells a query from a connection string."""
    match = _BARE.match(text, start, start + _LONGEST_PUNCTUATED)
    value = match[0] if match else ""
    if len(value) == _LONGEST_PUNCTUATED and (rest := _LONG_TOKEN.match(text, start)):
        value = max(value, rest[0], key=len)
    if (
        separator == ";"
        and (braced := re.match(r"\{((?:[^{}]|\}\})+)\}(?:;|$)", value))
        and not braced[1].isidentifier()
    ):
        return _literal(text, start + 1, start + braced.end(1), quoted=True)
    if separator == ";" and ";" in value:
        return _literal(text, start, start + value.index(";"), quoted=False)
    if cut := (_NEXT_PARAMETER if separator in ("?", "&") else _NEXT_FIELD).search(value):
        value = value[: cut.start()]
    value = value.rstrip(",;")
    for closer in re.finditer(r"[)\]}](?=$|[)\]},;.]+(?:$|[)\]}]))", value[:200]):
        if _OPENERS[closer[0]] not in value[: closer.start()] and _is_open(text, start, closer[0]):
            value = value[: closer.start()]
            break
    if not value.endswith(".."):
        value = value.rstrip(",;.")
    return _literal(text, start, start + len(value), quoted=False)


def literal_at(text: str, start: int) -> Literal:
    return quoted_at(text, start) or bare_at(text, start)


def line_before(text: str, position: int) -> str:
    """The end of what precedes the position on its line."""
    return text[max(position - 200, 0) : position].rpartition("\n")[2]


def _is_open(text: str, position: int, closer: str) -> bool:
    """Whether the bracket may close one from before the value, which it does not in a line of a `.env` file."""
    return not re.fullmatch(r"\W*(?:export )?[A-Z\d_]+=", before := line_before(text, position)) or (
        _OPENERS[closer] in before
    )


def _literal(text: str, start: int, end: int, quoted: bool) -> Literal:
    return Literal(start, end, text[start:end].encode("latin-1").decode(errors="replace"), quoted)
