"""Turn a query's words into index terms, mending typos and completing a half-typed last word."""

from bisect import bisect_left
from collections.abc import Callable

from msgspec import Struct

from backstory.search.analysis import STOP_WORDS, stem, tokens

_MOST_WORDS = 64
_MOST_COMPLETIONS = 40
_KEPT_ALTERNATIVES = 4


class Word(Struct, frozen=True):
    """One thing that the query asks for. A passage scores by the best of its terms."""

    typed: str
    terms: dict[str, float]
    """Each with its weight. Empty if the history has nothing like the word."""
    read_as: str = ""
    """The correction or completion, if the word itself occurs nowhere."""


def query_words(text: str, vocabulary: Callable[[], list[str]], frequency: Callable[[str], int]) -> list[Word]:
    """`frequency` counts the passages that hold a term. `vocabulary` is sorted."""
    found = list(tokens(text))
    spelled = list(dict.fromkeys(word for token in found for word in token.words))
    telling = [word for word in spelled if word not in STOP_WORDS]
    wholes = list(dict.fromkeys(whole for token in found for whole in token.wholes))
    last = found[-1].words[-1] if found and found[-1].words and text[-1].isalpha() else None
    words = [_word(word, word == last, vocabulary, frequency) for word in (telling or spelled)[:_MOST_WORDS]]
    lone_hashes = {whole for token in found if not token.words for whole in token.wholes}
    known = (whole for whole in wholes[:_MOST_WORDS] if frequency(whole) or whole in lone_hashes)
    return words + [Word(whole, {whole: 1.0} if frequency(whole) else {}) for whole in known]


def _word(typed: str, is_last: bool, vocabulary: Callable[[], list[str]], frequency: Callable[[str], int]) -> Word:
    is_known = frequency(stem(typed)) > 0
    if not typed.isalpha() or (is_known and not is_last):
        return Word(typed, {stem(typed): 1.0} if is_known else {})

    def commonest(words: list[str]) -> list[str]:
        counts = {word: frequency(stem(word)) for word in words if word not in STOP_WORDS}
        return sorted(filter(counts.__getitem__, counts), key=lambda word: -counts[word])[:_KEPT_ALTERNATIVES]

    completions = commonest(_completions(typed, vocabulary())) if is_last else []
    if is_known:
        return Word(typed, {stem(word): 0.6 for word in completions} | {stem(typed): 1.0})
    alternatives = completions or commonest(_corrections(typed, vocabulary()))
    weights = {stem(word): 0.9 if word == alternatives[0] else 0.7 for word in reversed(alternatives)}
    return Word(typed, weights, alternatives[0] if alternatives else "")


def _completions(prefix: str, vocabulary: list[str]) -> list[str]:
    if len(prefix) < 2:
        return []
    matches = vocabulary[bisect_left(vocabulary, prefix) : bisect_left(vocabulary, prefix + "\U0010ffff")]
    return sorted(matches, key=len)[:_MOST_COMPLETIONS]


def _corrections(typed: str, vocabulary: list[str]) -> list[str]:
    if len(typed) < 4:
        return []
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    most_edits = 1 if len(typed) < 9 else 2
    close = process.extract(typed, vocabulary, scorer=OSA.distance, score_cutoff=most_edits, limit=10)
    return [word for word, distance, _ in close if distance == close[0][1]]
