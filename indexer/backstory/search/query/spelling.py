"""Turn a query's words into index terms: mend typos, and complete a half-typed last word."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from backstory.search.analysis import STOP_WORDS, stem, tokens

_MOST_WORDS = 64
_MOST_UNKNOWN_WORDS = 4
_MOST_COMPLETIONS = 40
_KEPT_ALTERNATIVES = 4
_TELLING_PREFIX, _SHORTEST_ROOT = 4, 5
_PREFIXES = ("re", "un", "de", "dis", "mis", "non", "pre", "sub", "over", "under")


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
    is_spoken: Callable[[str], bool] = lambda _: True
    """Whether a term is a word of the conversations, and not a scrap of code or output."""


def query_words(text: str, lexicon: Lexicon, *, is_finished: bool = False) -> list[Word]:
    found = list(tokens(text))
    spelled = list(dict.fromkeys(word for token in found for word in token.words))
    last = found[-1].words[-1] if found and found[-1].words and text[-1].isalpha() and not is_finished else None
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
    is_real = _is_real(typed, lexicon)
    alternatives = completions or ([] if is_real else _commonest(_corrections(typed, lexicon), lexicon))
    if not alternatives:
        return Word(typed, is_foreign=True)
    weights = {stem(word): 0.9 if word == alternatives[0] else 0.7 for word in reversed(alternatives)}
    return Word(typed, weights, alternatives[0])


def _is_real(word: str, lexicon: Lexicon) -> bool:
    """The model's vocabulary has few derived forms, so "reinventing" is looked up as "invent" too."""
    forms = {word, *(word.removeprefix(prefix) for prefix in _PREFIXES if len(word) - len(prefix) >= _SHORTEST_ROOT)}
    return any(lexicon.is_real(root) for form in forms for root in (form, stem(form), form.removesuffix("y")))


def _commonest(words: list[str], lexicon: Lexicon) -> list[str]:
    counts = {word: lexicon.frequency(stem(word)) for word in words if word not in STOP_WORDS}
    return sorted(filter(counts.__getitem__, counts), key=lambda word: -counts[word])[:_KEPT_ALTERNATIVES]


def _completions(prefix: str, lexicon: Lexicon) -> list[str]:
    if len(prefix) < 2:
        return []
    vocabulary = lexicon.vocabulary()
    matches = vocabulary[bisect_left(vocabulary, prefix) : bisect_left(vocabulary, prefix + "\U0010ffff")]
    shortest = sorted(matches, key=len)[:_MOST_COMPLETIONS]
    if len(prefix) >= _TELLING_PREFIX:
        return shortest
    return [word for word in shortest if lexicon.is_real(word) or lexicon.is_spoken(stem(word))]


def _corrections(typed: str, lexicon: Lexicon) -> list[str]:
    if len(typed) < 4 or not lexicon.vocabulary():
        return []
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    most_edits = 1 if len(typed) < 9 else 2
    close = process.extract(typed, lexicon.vocabulary(), scorer=OSA.distance, score_cutoff=most_edits, limit=10)
    # Two wrong letters make another word more often than a slip does.
    closest = [word for word, distance, _ in close if distance == close[0][1] and _wrong_letters(typed, word) < 2]
    # Swapped letters are the commonest slip, and a wrong first letter the rarest.
    swapped = [word for word in closest if sorted(word) == sorted(typed)]
    return swapped or [word for word in closest if word[0] == typed[0] or len(typed) > 6]


def _wrong_letters(typed: str, word: str) -> int:
    return min((Counter(typed) - Counter(word)).total(), (Counter(word) - Counter(typed)).total())
