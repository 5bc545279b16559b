"""Find the failures that a query quotes, although their paths, numbers, hashes and times differ."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from backstory.library.library import Library
from backstory.search.analysis import tokens
from backstory.search.index.passages import Field
from backstory.search.index.snapshots import Snapshot
from backstory.search.index.texts import Passage, load_passages
from backstory.search.query.filters import Mask
from backstory.search.query.parsing import Query
from backstory.text import error_lines

WEIGHT = 200.0
"""It outweighs all other signals, since the session that met an error is the answer to it."""

_FAILURES_READ, _MOST_TERMS = 200, 200
_TELLING_WORDS = 4
_VARIABLE = re.compile(
    r"""(?<![^\s'"`()\[\]]) [^\s'"`()\[\]/\\]* [/\\] [^\s'"`)\]]*                   # a path or an address
    | (?<![\w.+-]) [\w.+-]+ \.[A-Za-z+]{1,5} (?=[:(]\d)                             # a file with a line
    | (?<![\w.-]) [\w.-]+ \.(?:[cm]?[jt]sx?|py|go|rs|cs|java|kt|rb|php|p[lm]|[ch](?:pp)?
        |json|toml|ya?ml|md|lock|sql|sh|txt|log)\b
    | \bline\ \d+: | \b(?=[a-f]*\d)[0-9a-f]{7,}\b | \b0x[0-9a-f]+ | \b\d+ (?:[.:]\d+){0,3} \ ?(?:[mµn]?s|Z)\b
    | \b\d{4}-\d\d-\d\dT""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d]+")


class MetError(Struct, frozen=True):
    passage: Passage
    """The line that the query quotes."""
    likeness: float
    """From 0.5 to 1: more for more of a trace, and for the same paths and numbers. Half that for a mere summary."""


def failures_quoted(library: Library, snapshot: Snapshot, among: Mask, query: Query) -> list[MetError]:
    """The most alike first, and of those the earliest in its session."""
    lines = query.pasted or (query.text,)
    headline = error_lines.headline(lines)
    if len(_shape(headline)) < 2:
        others = (line for line in lines if error_lines.reports_failure(line) and not error_lines.is_summary(line))
        if not (headline := next((line for line in others if len(_shape(line)) >= 2), "")):
            return []
    numbers = _candidates(snapshot, among & (snapshot.field == Field.ERROR), query, headline)
    passages = load_passages(library, snapshot, numbers).values() if numbers else ()
    met = filter(None, (_met(passage, query, headline) for passage in passages))
    return sorted(met, key=lambda each: (-each.likeness, (each.passage.turn and each.passage.turn.time) or 0))


def holds_error(output: str, line: str) -> bool:
    """Whether the output has the line again, but for what varies from run to run."""
    return _shape(line) in map(_shape, output.split("\n"))


def _candidates(snapshot: Snapshot, among: Mask, query: Query, headline: str) -> list[int]:
    if not (count := int(among.sum())):
        return []
    lasting = _terms(_VARIABLE.sub(" ", headline))
    scores, held = np.zeros(len(snapshot), np.float32), np.zeros(len(snapshot), np.int32)
    for term in list(dict.fromkeys([*lasting, *_terms(query.text)]))[:_MOST_TERMS]:
        holders = snapshot.postings(term)[0]
        if len(holders := holders[among[holders]]):
            scores[holders] += math.log1p(count / len(holders)) * (1 if term in lasting else 0.3)
            held[holders] += term in lasting
        elif term in lasting and not (query.pasted or term.isdigit()):
            return []
    # What is pasted may hold a saved line among much else. What is typed must be in one.
    numbers = np.flatnonzero(held >= (2 if query.pasted else sum(not term.isdigit() for term in lasting)))
    return [int(number) for number in numbers[np.lexsort((numbers, -scores[numbers]))][:_FAILURES_READ]]


def _met(passage: Passage, query: Query, headline: str) -> MetError | None:
    from rapidfuzz import fuzz

    wanted, lines = _shape(headline), list(re.finditer(".+", passage.text))
    same = [line for line in lines if _is_same(wanted, line[0], is_pasted=bool(query.pasted))]
    same = [line for line in same if _names_agree(headline, line[0])]
    if not same or not _goes_on_alike(query.pasted, headline, passage.text):
        return None

    def closeness(line: re.Match[str]) -> float:
        spaced = " ".join(line[0].split())
        return (fuzz.ratio(spaced, headline) / 100 + (headline in spaced)) / 2

    best, whole = max(same, key=closeness), _shape(query.text)
    shared = sum(len(shape) for shape in {_shape(line[0]) for line in lines} if _contains(whole, shape))
    coverage = min(max(shared, len(wanted) * _contains(_shape(best[0]), wanted)) / len(whole), 1)
    start = passage.start + best.start()
    found = replace(passage, start=start, end=start + len(best[0]), text=best[0])
    likeness = 0.5 + 0.2 * coverage + 0.3 * closeness(best)
    return MetError(found, likeness / 2 if error_lines.is_summary(best[0]) else likeness)


def _goes_on_alike(pasted: Sequence[str], headline: str, saved: str) -> bool:
    """A line that ends in a colon, as a panic's does, only announces the error."""
    sequel = next((after for line, after in pairwise(pasted) if line == headline and line.endswith(":")), "")
    return not _shape(sequel) or _contains(_shape(saved), _shape(sequel)[:_TELLING_WORDS])


def _names_agree(one: str, other: str) -> bool:
    """One quotes all that the other does. Any path stands for any other."""
    ours, theirs = ({_shape(name) for name in error_lines.quoted_names(line)} for line in (one, other))
    return ours <= theirs or theirs <= ours


def _is_same(wanted: tuple[str, ...], line: str, *, is_pasted: bool) -> bool:
    """A few ordinary words may be in an error by chance, and a summary is the same whatever the cause."""
    saved = _shape(line)
    if _contains(saved, wanted):
        is_most_of_it = len(wanted) >= len(saved) / 2 if is_pasted else len(wanted) == len(saved) >= _TELLING_WORDS
        return is_most_of_it or (len(wanted) >= _TELLING_WORDS and (is_pasted or error_lines.mentions_failure(line)))
    if not (is_pasted and len(saved) >= 2 and error_lines.mentions_failure(line) and not error_lines.is_summary(line)):
        return False
    if _contains(wanted, saved):
        return len(saved) >= _TELLING_WORDS or error_lines.reports_failure(line)
    # Each may have a lead of its own, such as a package's name in a task runner's log.
    cause = _shape(error_lines.without_lead(line))
    return len(cause) >= _TELLING_WORDS and wanted[-len(cause) :] == cause


def _contains(words: Sequence[str], part: Sequence[str]) -> bool:
    return bool(part) and f" {' '.join(part)} " in f" {' '.join(words)} "


@lru_cache(maxsize=256)
def _shape(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_VARIABLE.sub(" ", text).lower()))


def _terms(text: str) -> dict[str, None]:
    return dict.fromkeys(term for token in tokens(text) for term in token.terms())
