"""Spell a text with one character per line, so that comparing runs of lines is comparing strings."""

import re
import string
from collections.abc import Iterable

_PUNCTUATION = string.punctuation.encode()
_COMMENT_LEADER = re.compile(rb"^(?://+!?|#+|\*|--|>(?=\w))")


class Alphabet(dict[bytes, str]):
    """From a line's key to its symbol, which is made on first use. A blank line has none."""

    def __init__(self) -> None:
        super().__init__({b"": ""})
        self.key_of: dict[str, bytes] = {}
        self.weight_of: dict[str, int] = {}
        """How much a line tells: the length of its words. A lone `}` weighs nothing."""
        self.unwrapped = _Unwrapped(self.key_of)

    def __missing__(self, key: bytes) -> str:
        symbol = self[key] = chr(len(self))
        self.key_of[symbol] = key
        self.weight_of[symbol] = len(key.translate(None, _PUNCTUATION))
        return symbol

    def spell(self, keys: Iterable[bytes]) -> str:
        return "".join(map(self.__getitem__, keys))

    def weight(self, symbols: Iterable[str]) -> int:
        """A repeated line counts once."""
        return sum(map(self.weight_of.__getitem__, set(symbols)))


class _Unwrapped(dict[str, bytes]):
    """From a symbol to its line without what a formatter adds or drops when it moves line breaks."""

    def __init__(self, key_of: dict[str, bytes]) -> None:
        self._key_of = key_of

    def __missing__(self, symbol: str) -> bytes:
        text = self[symbol] = _COMMENT_LEADER.sub(b"", self._key_of[symbol]).translate(None, b'(),;"\\|')
        return text
