"""Split text into index terms, the same way for passages and for queries."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct
from py_rust_stemmers import SnowballStemmer

UNSPACED = (
    "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002fa1f"
)
"""Chinese, Japanese, Korean, Thai and Lao: scripts in which spaces do not mark the words."""

_TOKEN = re.compile(rf"([{UNSPACED}]+)|([^\W{UNSPACED}]+(?:-[^\W{UNSPACED}]+)*)(?=(\.[A-Za-z]{{1,5}}\b)?)")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,64}")
_ACCENT = re.compile("[\u0300-\u036f]")
_ABBREVIATED_HASH = 7
_LONGEST_WORD = 80

stem = lru_cache(maxsize=1 << 16)(SnowballStemmer("english").stem_word)

STOP_WORDS = frozenset(
    "a about after again all also am an and any are as at be because been before being but by can could did do does "
    "doing for from had has have he her here him his how i if in into is it its just me my of on or our s she "
    "should so some such t than that the their them then there these they this those to too us very was we were "
    "what when where which while who whom why will with would you your".split()
)


class Token(Struct, frozen=True):
    """One word or identifier as written."""

    words: tuple[str, ...]
    """Its parts in lower case: `getUser` has `get` and `user`. Unspaced scripts have pairs of characters."""
    wholes: tuple[str, ...] = ()
    """Terms for it as a unit: the identifier without separators, the file name with its extension."""
    characters: tuple[str, ...] = ()
    """Indexed so that a query of one character matches, but not asked for by longer ones."""

    def terms(self) -> list[str]:
        return [*map(stem, self.words), *self.wholes, *self.characters]

    def spellings(self) -> list[str]:
        """The words that a query could misspell or leave half typed."""
        words = (*self.words, "".join(self.words)) if len(self.words) > 1 else self.words
        return [] if self.characters else [word for word in words if len(word) > 2 and word.isalpha()]


def tokens(text: str) -> Iterator[Token]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    for unspaced, word, extension in _TOKEN.findall(text):
        if len(unspaced) == 1:
            yield Token((unspaced,))
        elif unspaced:
            yield Token(tuple(map("".join, itertools.pairwise(unspaced))), characters=tuple(unspaced))
        elif len(word) <= _LONGEST_WORD:
            yield _word_token(word, extension)


def matching_spans(text: str, terms: frozenset[str]) -> list[tuple[int, int]]:
    """Where the text holds any of the terms, for highlighting."""
    spans: list[tuple[int, int]] = []
    for match in _TOKEN.finditer(text):
        if not match[1]:
            spans += [match.span()] if not terms.isdisjoint(_terms_of_word(match[0])) else []
            continue
        for start in range(*match.span()):
            size = next((size for size in (2, 1) if text[start : start + size] in terms), 0)
            if size and spans and spans[-1][1] >= start:
                spans[-1] = (spans[-1][0], start + size)
            elif size:
                spans.append((start, start + size))
    return spans


@lru_cache(maxsize=1 << 14)
def _terms_of_word(word: str) -> frozenset[str]:
    return frozenset(term for token in tokens(word) for term in token.terms())


def _word_token(word: str, extension: str) -> Token:
    lower = word.lower()
    if _HASH.fullmatch(lower):
        return Token((), (lower[:_ABBREVIATED_HASH],))
    parts = (lower,) if word == lower and word.isalpha() else tuple(part.lower() for part in _PART.findall(word))
    joined = "".join(parts)
    wholes = (stem(joined),) if len(parts) > 1 else ()
    return Token(parts, (*wholes, joined + extension.lower()) if extension else wholes)
