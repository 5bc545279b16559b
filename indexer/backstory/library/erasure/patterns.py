"""Which of the user's `redact` patterns the stored text has met, and which may be applied to it.

Editors save a pattern while it is half typed, and redaction cannot be undone. So a new one is first only surveyed.
"""

import hashlib
import string
from collections.abc import Iterable, Sequence
from functools import partial

import msgspec
import re2
from msgspec import Struct

from backstory.domain import Session
from backstory.library.distilled import every_part
from backstory.library.library import Library
from backstory.library.naming import given_title, renaming_of
from backstory.library.threads import turns_with_hunks
from backstory.redaction import rules
from backstory.redaction.cleaning import clean
from backstory.redaction.redactor import Redactor
from backstory.text.plain import one_line, shorten

_APPLIED, _AGREED, _SURVEYS = "patterns applied", "patterns agreed", "pattern surveys"
_BUILT_IN = f"\0built-in {rules.VERSION}"
_ORDINARY_TEXT = (
    f"{' '.join(string.ascii_letters + string.digits + string.punctuation)}\n"
    "The test is in the file, and it was not run for this or that. I think we should use it if you can."
)
_MANY_TURNS, _WIDE_SHARE = 10, 0.05
_EXAMPLES, _EXAMPLE_MARGIN = 3, 25


class Survey(Struct):
    """What a pattern would erase."""

    fingerprint: str
    places: int = 0
    sessions: int = 0
    examples: list[str] = []
    is_wide: bool = False
    """It matches ordinary text: single letters, everyday words, pieces of words, or a good share of all turns."""


def survey_new(library: Library, patterns: Sequence[str]) -> None:
    """One that would erase nothing needs no consent, unless it is wide."""
    known, settled = _surveys(library), _applied(library) | _agreed(library)
    wanted = {_fingerprint(library, pattern): pattern for pattern in patterns}
    surveys = {id: known.get(id) or _survey(library, id, text) for id, text in wanted.items() if id not in settled}
    if surveys != known:
        with library.database.writing():
            library.database.set_meta(_SURVEYS, msgspec.json.encode(surveys))
            agree(library, [id for id, survey in surveys.items() if not (survey.places or survey.is_wide)])


def awaiting_consent(library: Library, patterns: Sequence[str]) -> dict[int, Survey]:
    """By the pattern's number in `config.toml`, from 1."""
    if not patterns:
        return {}
    surveys, settled = _surveys(library), _applied(library) | _agreed(library)
    numbered = enumerate((_fingerprint(library, pattern) for pattern in patterns), 1)
    return {number: surveys[id] for number, id in numbered if id in surveys and id not in settled}


def agree(library: Library, fingerprints: Iterable[str]) -> None:
    """The next indexing erases what these patterns match."""
    if new := set(fingerprints):
        with library.database.writing():
            library.database.set_meta(_AGREED, " ".join(_agreed(library) | new))


def for_new_text(library: Library, patterns: Sequence[str]) -> Redactor:
    """A narrow pattern holds at once for what comes in, since its source is there to undo it with."""
    surveys, settled = _surveys(library), _applied(library) | _agreed(library)

    def holds(pattern: str) -> bool:
        id = _fingerprint(library, pattern)
        return id in settled or not (surveys[id].is_wide if id in surveys else _matches_ordinary_text(pattern))

    return Redactor(filter(holds, patterns))


def for_stored_text(library: Library, patterns: Sequence[str]) -> Redactor | None:
    """None if what is stored has met all that may be applied to it."""
    applied = _applied(library)
    allowed = applied | _agreed(library)
    redact = Redactor(pattern for pattern in patterns if _fingerprint(library, pattern) in allowed)
    return None if _fingerprints(library, redact) <= applied else redact


def unapplied(library: Library, patterns: Sequence[str]) -> dict[int, str]:
    """Those that stored text may still match, by their numbers."""
    applied = _applied(library) if patterns else set()
    return {n: pattern for n, pattern in enumerate(patterns, 1) if _fingerprint(library, pattern) not in applied}


def note_applied(library: Library, redact: Redactor) -> None:
    library.database.set_meta(_APPLIED, " ".join(_fingerprints(library, redact)))
    library.database.set_meta(_AGREED, "")


def has_new_consent(library: Library) -> bool:
    return bool(_agreed(library))


def note_used(library: Library, redact: Redactor) -> None:
    """Call it when saving, since this process may know fewer patterns than the last one did."""
    applied = _applied(library)
    if (common := applied & _fingerprints(library, redact)) != applied:
        library.database.set_meta(_APPLIED, " ".join(common))


def discard_surveys(library: Library) -> None:
    """Their examples quote stored text."""
    library.database.execute("DELETE FROM meta WHERE name = ?", (_SURVEYS,))


class _Tally:
    def __init__(self, survey: Survey, pattern: str) -> None:
        self._survey, self._pattern = survey, re2.compile(pattern)
        self.cut_words = 0

    def look_at(self, text: str) -> str:
        """It stands in for a redactor, and so sees just what one would."""
        for match in filter(lambda match: match[0], self._pattern.finditer(text)):
            start, end = match.span()
            self._survey.places += 1
            self.cut_words += _is_within_a_word(text, start) or _is_within_a_word(text, end)
            if len(self._survey.examples) < _EXAMPLES:
                before = shorten(text[max(start - 2 * _EXAMPLE_MARGIN, 0) : start][::-1], _EXAMPLE_MARGIN)[::-1]
                after = shorten(text[end : end + 2 * _EXAMPLE_MARGIN], _EXAMPLE_MARGIN)
                example = one_line(f"{before}«{one_line(match[0], 60)}»{after}")
                self._survey.examples += [example] * (example not in self._survey.examples)
        return text


def _survey(library: Library, fingerprint: str, pattern: str) -> Survey:
    survey = Survey(fingerprint)
    tally, turns, matched_turns = _Tally(survey, pattern), 0, 0
    for session in library.every_session():
        before_session = survey.places
        for turn in turns_with_hunks(library, session).values():
            before_turn = survey.places
            clean(turn, tally.look_at)
            turns, matched_turns = turns + 1, matched_turns + (survey.places > before_turn)
        for text in _labels(library, session):
            tally.look_at(text)
        survey.sessions += survey.places > before_session
    is_frequent = matched_turns >= max(_MANY_TURNS, _WIDE_SHARE * turns)
    survey.is_wide = is_frequent or tally.cut_words > max(survey.places / 2, 2) or _matches_ordinary_text(pattern)
    return survey


def _labels(library: Library, session: Session) -> set[str]:
    title = given_title(library.database, session.key)
    branches = (branch for _, branch, _ in library.places.of_session(session.id))
    distilled = (text for part in every_part(library, session.key) for text in part.own_words())
    return {
        title.text if title else "",
        renaming_of(library.database, session.key).title,
        session.branch,
        *branches,
        *distilled,
    }


def _matches_ordinary_text(pattern: str) -> bool:
    return bool(re2.search(pattern, _ORDINARY_TEXT))


def _is_within_a_word(text: str, position: int) -> bool:
    around = text[position - 1 : position + 1] if position else ""
    return len(around) == 2 and around.isascii() and around.isalpha()


def _surveys(library: Library) -> dict[str, Survey]:
    return msgspec.json.decode(library.database.meta(_SURVEYS) or b"{}", type=dict[str, Survey])


def _applied(library: Library) -> set[str]:
    return set(str(library.database.meta(_APPLIED) or "").split())


def _agreed(library: Library) -> set[str]:
    return set(str(library.database.meta(_AGREED) or "").split())


def _fingerprints(library: Library, redact: Redactor) -> set[str]:
    return set(map(partial(_fingerprint, library), (_BUILT_IN, *redact.user_patterns)))


def _fingerprint(library: Library, pattern: str) -> str:
    """A pattern may spell out the very secret, so it is not stored."""
    return hashlib.sha256(f"{library.identity}{pattern}".encode()).hexdigest()[:16]
