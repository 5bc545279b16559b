"""The labelled options that an agent lays out in prose, and the one that a reply such as "go with B" picks."""

import re

from msgspec import Struct

from backstory.decisions import wording
from backstory.decisions.extract.candidates import LONGEST_QUOTE, ends_in_colon, is_question, without_colon
from backstory.text.prose import blocks, sentence_spans, sentences

_OPTION = re.compile(
    r"""^[ \t]*(?:[-*+•]\s+|\#+\s+)?
    (?P<text>\**(?:(?P<name>(?i:option|approach|alternative))\s+(?P<named>[A-F1-6])\b|\(?(?P<bare>[A-F1-6])[.):]\**\s)
    (?=[^\n]*\w)[^\n]*\S)""",
    re.MULTILINE | re.VERBOSE,
)
_END_OF_TITLE = re.compile(r"(?<=\w)\*\*|\s[—–-]\s|\.\s|$")
_LONGEST_TITLE = 100
_OPENING = 200


class Option(Struct, frozen=True):
    label: str
    title: str
    start: int
    end: int
    """Of what is quoted for it: its line and, if that is only a title, the paragraph below."""
    reach: int
    """Where the next one starts or, for the last, its quote ends."""


class Menu(Struct, frozen=True):
    options: tuple[Option, ...]
    is_numbered_list: bool
    """Steps and findings are numbered too, so only a pick shows that these were options."""

    def picked_by(self, reply: str) -> Option | None:
        opening = next(iter(sentences(reply[:_OPENING].strip())), "")
        found = None if is_question(opening) else wording.PICK.search(wording.plain(opening))
        # In "1. Yes. 2. Later." the figure only says which question is being answered.
        if found is None or (found["alone"] and opening != reply.strip()):
            return None
        return next((option for option in self.options if option.label == found[found.lastgroup or 0]), None)

    def holds(self, offset: int) -> bool:
        return any(option.start <= offset < option.reach for option in self.options)


def menu_in(text: str) -> Menu | None:
    """The last run of options in a message, where those with letters or names go before a numbered list."""
    runs: dict[str, list[re.Match[str]]] = {}
    for found in _OPTION.finditer(text):
        label = found["named"] or found["bare"]
        style = "named" if found["name"] else "numbered" if label.isdigit() else "lettered"
        run = runs.get(style, [])
        if label in "A1" and (style != "named" or len(run) < 2):
            runs[style] = [found]
        elif run and ord(label) == ord(run[-1]["named"] or run[-1]["bare"]) + 1:
            run.append(found)
    for style in ("named", "lettered", "numbered"):
        if len(run := runs.get(style, [])) > 1:
            limits = [*(found.start() for found in run[1:]), None]
            return Menu(tuple(map(_option, run, limits)), style == "numbered")
    return None


def _option(found: re.Match[str], limit: int | None) -> Option:
    text, (start, end) = found.string, found.span("text")
    after_label = found.end("named" if found["name"] else "bare")
    below = next(blocks(text[end:limit]), None) if end - start <= _LONGEST_TITLE else None
    is_described = below and text[end : end + below.start].isspace() and (limit or found[0].startswith(("#", "**")))
    quotable = sentence_spans(text, start, end + below.end if below and is_described else end)
    openings = (text[start : each.end] for each in quotable if each.end - start <= LONGEST_QUOTE)
    stated = [each for each in openings if not (each.endswith("?") or ends_in_colon(each))]
    is_more_than_a_label = stated and start + len(stated[-1].rstrip("*")) > after_label + 1
    quote = stated[-1] if is_more_than_a_label else without_colon(found["text"][:LONGEST_QUOTE].rstrip())
    described = without_colon(text[after_label:end].lstrip(" .):*—–-"))
    title = described[: next(_END_OF_TITLE.finditer(described)).start()]
    end = start + len(quote)
    return Option((found["named"] or found["bare"]).lower(), title, start, end, limit or end)
