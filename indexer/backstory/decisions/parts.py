"""Take a decision's statement apart. Every part is a piece of the statement, verbatim."""

import hashlib
import re

from backstory.decisions import language
from backstory.decisions.outline import sentences

BEFORE_ANSWER = "\n→ "
BETWEEN_ALTERNATIVES = "; "

_END_OF_PHRASE = re.compile(
    r"[,;:()!?—–\n]|\.(?:\s|$)|\s--?\s|\s(?:because|since|so|to avoid|as (?:we|it)|which|but|for now|here|anymore)\b"
)
_PASSED_OVER = re.compile(r"(?:, |\(|[—–] ?)not (?!just|only|yet)|\bno longer ")
_REPLACED = re.compile(
    r"\b(?:replac|swap)\w* ([^.;]{1,100}?) (?:with|for|by)\b"
    r"|\b(?:switch|mov|migrat|convert|chang)\w* [^.;]{0,60}?\bfrom ([^.;]{1,60}?) (?:to|→) "
)
_BOLD = re.compile(r"`[^`\n]*`|\*\*(?=\S)([^*\n]+)(?<=\S)\*\*")
_LONGEST_PHRASE = 120


def quote_hash(quote: str) -> str:
    return hashlib.blake2b(" ".join(quote.split()).encode(errors="replace"), digest_size=4).hexdigest()


def without_emphasis(text: str) -> str:
    """For places that would show the asterisks."""
    return _BOLD.sub(lambda found: found[1] or found[0], text)


def reason_in(statement: str) -> str:
    """From the word that introduces it, or else the sentence that follows the statement proper."""
    text = language.plain(statement)
    spans = sentences(statement, 0, len(statement))
    if cue := language.REASON.search(text):
        end = next((span.end for span in spans if span.end >= cue.end()), len(statement))
        is_leading = not text[: cue.start()].strip() and "," in text
        return _tidy(statement[cue.start() : text.index(",") if is_leading else end])
    if len(spans) > 1 and language.JUSTIFICATION.match(text[spans[-1].start :]):
        return statement[spans[-1].start :]
    if cue := language.WEAK_REASON.search(text):
        return _tidy(statement[cue.start() :].lstrip(" —–-"))
    return statement[spans[1].start :] if len(spans) > 1 and is_refusal(statement) else ""


def is_refusal(statement: str) -> bool:
    """Whether its point is what not to do."""
    text = language.plain(statement)
    cue = language.REFUSAL.search(text) or language.OMISSION.search(text)
    reason = language.REASON.search(text) or language.WEAK_REASON.search(text)
    return cue is not None and not (reason and 0 < reason.start() <= cue.start())


def passed_over(statement: str) -> tuple[int, int] | None:
    """Where the statement names what it turns down."""
    text = language.plain(statement)
    cue = language.CONTRAST.search(text)
    if cue and cue[0].startswith("in favo"):
        return None
    if not cue and is_refusal(statement):
        cue = language.REFUSAL.search(text)
        if not cue and (omission := re.match(r"\W*no ", text)):
            cue = omission
    cue = cue or _PASSED_OVER.search(text)
    if cue is None:
        replaced = _REPLACED.search(text)
        return replaced.span(replaced.lastindex or 0) if replaced else None
    end = _END_OF_PHRASE.search(text, cue.end() + 1)
    return cue.end(), min(end.start() if end else len(text), cue.end() + _LONGEST_PHRASE)


def alternative_in(statement: str) -> str:
    span = passed_over(statement)
    return _tidy(statement[span[0] : span[1]]) if span else ""


def _tidy(piece: str) -> str:
    piece = piece.strip(" *:,;.")
    return piece[:-1] if piece.count(")") > piece.count("(") and piece.endswith(")") else piece
