"""Quotes for a reader who was not there: short, in whole sentences, and inert."""

import re
from collections.abc import Callable, Sequence

from backstory.decisions.headlines import decision_line
from backstory.domain import Session
from backstory.domain.decisions import ELISION, Decision, Verdict
from backstory.text import markdown
from backstory.text.plain import one_line
from backstory.text.prose import sentences, without_list_marker, without_markup
from backstory.text.titles import shown_title

_QUOTE_CHARACTERS = 260
_STRESS = re.compile(r"(?<![^\s(])\*(\w[\w ]*)\*(?![\w*])")
_BEFORE_AN_ITEM = re.compile(r"(?<=[\w`)\"])\n+(?= *(?:[-*]|\d+\.) )")
_THINKING_ALOUD = re.compile(r"(?i)\b(?:let me|wait,|hmm|looking more|you're right|actually,|now (?:for|I))\b")


class Quoter:
    """It redacts before it escapes. Git's texts never passed through the library, and a new pattern has yet to."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact

    def prose(self, text: str, limit: int = _QUOTE_CHARACTERS) -> str:
        return _opening(self._redact(text), limit)

    def decision(self, decision: Decision) -> str:
        """Its label says whether it was rejected."""
        line = decision.whole_quote if decision.is_declined_suggestion else decision_line(decision)
        lead, _, rest = line.rpartition(ELISION)
        return self.prose(f"{lead}{':' * (lead[-1] not in '.:?!')} {rest}" if lead else rest)

    def line(self, text: str) -> str:
        return markdown.inline(self._redact(text), _QUOTE_CHARACTERS)

    def code(self, text: str) -> str:
        return markdown.code(self._redact(text))

    def title(self, session: Session) -> str:
        return markdown.literal(self._redact(shown_title(session)))


def verdict_on(decision: Decision) -> Verdict:
    """An answer such as "Drop it" turns something down, but was itself carried out."""
    return Verdict.CHOSEN if decision.is_answer else decision.kind


def reads_as_settled(decision: Decision) -> bool:
    return not _THINKING_ALOUD.search(decision.quote)


def some_of(items: Sequence[str], most: int) -> list[str]:
    return [*items[:most], f"and {len(items) - most:,} more"] if len(items) > most + 1 else list(items)


def _opening(text: str, limit: int) -> str:
    """A first sentence may be half as long again before it is cut."""
    items = _BEFORE_AN_ITEM.sub(".\n", _STRESS.sub(r"\1", without_markup(text)))
    said = list(sentences(one_line(" ".join(without_list_marker(line.strip()) for line in items.split("\n")))))
    taken = said[0] if said else ""
    for sentence in said[1:]:
        if len(taken) + len(sentence) > limit or sentence.endswith(("…", ":")):
            taken += " …"
            break
        taken += f" {sentence}"
    short = one_line(taken, limit * 3 // 2)
    return markdown.inline(short + "`" * (short.count("`") % 2))
