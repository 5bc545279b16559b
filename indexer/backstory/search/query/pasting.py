"""Tell a program's output and a command's flags from the query language, which also has quotes and dashes."""

import re

from backstory.text import error_lines

_SHORT_OR_JOINED = re.compile(r"-(?:[A-Za-z]{1,2}|[A-Z][a-z]*[A-Z.]\S*|W[a-z-]+|[^\s\"“]+=\S*)[?.,]?")
_PROGRAM = re.compile(
    r"""(?:^|[\s`])(?: (?:git|go|cargo|npm|dotnet|docker|kubectl)
        \ (?:add|build|clean|commit|exec|install|push|run|test|vet)
    | find\ [./~]\S* | cc|chmod|clang|cp|curl|ffmpeg|gcc|grep|java|ls|lsof|netstat|openssl|ps|pytest|rm|rsync|set|ssh
    | tar|wget|xcodebuild | --[\w=-]+ | -[A-Za-z] )\ (?:-\S+\ ){0,9}$""",
    re.VERBOSE,
)
_PROGRAMS_PUNCTUATION = re.compile(r"\w[:)\]]\s|\s[|>=]\s|\w\((?!\))")
_OWN_FILTER = re.compile(r"(?<!\S)(?:agent|branch|file|path|since|before|after|by|in):\S*")
_QUESTION = re.compile(r"\s*(?:how|what|when|where|which|who|why)\b(?!.*\w:\s)", re.IGNORECASE)


def is_output(typed: str) -> bool:
    lines = error_lines.output_lines(typed)
    if len(lines) != 1:
        return bool(lines)
    # A whole line in quotes is a phrase that the user chose.
    unquoted = re.sub(r'^\s*["“][^"“”]+["”]', "", _OWN_FILTER.sub("", lines[0]))
    if _QUESTION.match(unquoted):
        return False
    is_punctuated = _PROGRAMS_PUNCTUATION.search(unquoted)
    return error_lines.reports_failure(unquoted) or bool(is_punctuated and error_lines.mentions_failure(unquoted))


def is_flag(before: str, word: str) -> bool:
    """`word` starts with a dash, and `before` is the query up to it."""
    is_quoted = word[1] in '"“'
    return not is_quoted and bool(_SHORT_OR_JOINED.fullmatch(word) or _PROGRAM.search(before) or before.count("`") % 2)
