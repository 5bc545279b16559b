"""Turn a query's words into index terms: mend typos, and complete a half-typed last word."""

import re
from bisect import bisect_left
from collections.abc import Callable

from msgspec import Struct

from backstory.search.analysis import STOP_WORDS, stem, tokens

_MOST_WORDS = 64
_MOST_UNKNOWN_WORDS = 4
_MOST_COMPLETIONS = 40
_KEPT_ALTERNATIVES = 4


class Word(Struct, frozen=True):
    """One thing that the query asks for."""

    typed: str
    terms: dict[str, float] = {}
    """Spellings of it, each with its weight. Empty if the history has none."""
    read_as: str = ""
    """The correction or completion, if the word itself occurs nowhere."""
    is_foreign: bool = False
    """The history has neither the word nor one spelled like it."""
    related: dict[str, float] = {}
    """Terms of like meaning, which the searcher adds to a foreign word."""


class Lexicon(Struct, frozen=True):
    vocabulary: Callable[[], list[str]]
    """The history's words, sorted."""
    frequency: Callable[[str], int]
    """How many passages hold a term."""
    is_real: Callable[[str], bool] = lambda _: False


def query_words(text: str, lexicon: Lexicon) -> list[Word]:
    found = list(tokens(text))
    spelled = list(dict.fromkeys(word for token in found for word in token.words))
    last = found[-1].words[-1] if found and found[-1].words and text[-1].isalpha() else None
    words: list[Word] = []
    guesses = 0
    for typed in ([word for word in spelled if word not in STOP_WORDS] or spelled)[:_MOST_WORDS]:
        completions = _commonest(_completions(typed, lexicon), lexicon) if typed == last else []
        if lexicon.frequency(stem(typed)):
            words.append(Word(typed, {stem(word): 0.6 for word in completions} | {stem(typed): 1.0}))
        elif typed.isalpha() and (guesses := guesses + 1) <= _MOST_UNKNOWN_WORDS:
            words.append(_guess(typed, completions, lexicon))
        else:
            words.append(Word(typed))
    # An identifier that occurs only in parts is not missed as a whole, but a commit hash has no parts.
    wholes = {whole: token for token in found[:_MOST_WORDS] for whole in token.wholes}
    return words + [
        Word(whole, {whole: 1}) for whole, token in wholes.items() if lexicon.frequency(whole) or not token.words
    ]


def corrected(text: str, words: list[Word]) -> str:
    readings = {word.typed: word.read_as for word in words if word.read_as}
    return re.sub(r"\w+", lambda word: readings.get(word[0].lower(), word[0]), text)


def _guess(typed: str, completions: list[str], lexicon: Lexicon) -> Word:
    """A real word that the history lacks is no typo: "dull" does not mean "full"."""
    is_real = any(map(lexicon.is_real, {typed, stem(typed), typed.removesuffix("y")}))
    alternatives = completions or ([] if is_real else _commonest(_corrections(typed, lexicon), lexicon))
    if not alternatives:
        return Word(typed, is_foreign=True)
    weights = {stem(word): 0.9 if word == alternatives[0] else 0.7 for word in reversed(alternatives)}
    return Word(typed, weights, alternatives[0])


def _commonest(words: list[str], lexicon: Lexicon) -> list[str]:
    counts = {word: lexicon.frequency(stem(word)) for word in words if word not in STOP_WORDS}
    return sorted(filter(counts.__getitem__, counts), key=lambda word: -counts[word])[:_KEPT_ALTERNATIVES]


def _completions(prefix: str, lexicon: Lexicon) -> list[str]:
    if len(prefix) < 2:
        return []
    vocabulary = lexicon.vocabulary()
    matches = vocabulary[bisect_left(vocabulary, prefix) : bisect_left(vocabulary, prefix + "\U0010ffff")]
    return sorted(matches, key=len)[:_MOST_COMPLETIONS]


def _corrections(typed: str, lexicon: Lexicon) -> list[str]:
    if len(typed) < 4 or not lexicon.vocabulary():
        return []
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    most_edits = 1 if len(typed) < 9 else 2
    close = process.extract(typed, lexicon.vocabulary(), scorer=OSA.distance, score_cutoff=most_edits, limit=10)
    closest = [word for word, distance, _ in close if distance == close[0][1]]
    # Swapped letters are the commonest slip, and a wrong first letter the rarest.
    swapped = [word for word in closest if sorted(word) == sorted(typed)]
    return swapped or [word for word in closest if word[0] == typed[0] or len(typed) > 6]
