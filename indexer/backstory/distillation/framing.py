"""Set untrusted text apart from the instructions of a prompt."""

import re
from collections.abc import Iterable

_LIKE_A_HEADING = re.compile(r"^\[(?=[a-z]\d+\b|(?:start|end) of the material)", re.MULTILINE | re.IGNORECASE)


def framed(instructions: str, sections: Iterable[str]) -> str:
    ending = "[end of the material]\n\nNow answer with the JSON object alone.\n"
    return "\n\n".join([instructions.strip(), "[start of the material]", *sections, ending])


def section(heading: str, text: str) -> str:
    """`heading` begins with a handle, such as t1. No line of the text can pass for another heading."""
    escaped = _LIKE_A_HEADING.sub(r"\\[", text)
    return f"[{heading}]\n{escaped}"
