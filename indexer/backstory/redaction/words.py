"""Whether a string reads as words, and whether those are a programmer's."""

import re
from itertools import pairwise

from backstory.redaction import lazy

_WORD = lazy.pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HEX = lazy.pattern(r"(?:0x)?(?=[\d-]*[a-f])(?=[a-f-]*\d)[0-9a-f]{4}[0-9a-f-]{8,}", re.IGNORECASE)
_COMMON_PAIRS = frozenset(
    group[0] + follower
    for group in """abcdfgiklmnprstuvwxy baeijlorsuy cacehiklorstuy dadeilorstuy eabcdefgilmnopqrstvwxy faefilorstu
    gaeghilmnorsu haeiortu iabcdefgklmnoprstvxz jeos keis ladeilopstuvy mabeimopsu nacdefgiklnostuvy
    oabcdfgiklmnoprstuvwx paehiloprstuy qu racdefgiklmnoprstuvy sacefhiklmnopstuwy tacdefhilmoprstuy uabcdefgilmnprst
    vaeio waehinors xceipt yinpst zae""".split()
    for follower in group[1:]
)
"""Each group is a letter, then the letters that often follow it in English and in identifiers."""

CREDENTIAL_WORDS = frozenset(
    """password passwords passwd pass pwd pw passphrase secret secrets token tokens key keys apikey credential
    credentials creds auth passwort passe senha wachtwoord""".split()
)
CODE_WORDS = frozenset(
    """string str text char varchar nvarchar bytes byte int uint integer number bool boolean true false null none nil
    undefined unknown void object array list dict map vec optional option required nullable field fields input form
    label type value val var arg args param params config settings options opts env props data ref ptr buf buffer len
    length min max size hash hashed bcrypt argon scrypt pbkdf sha md aes rsa hmac utf base hex encoded encrypted decoded
    plain plaintext hidden visible masked empty blank missing invalid valid error errors wrong incorrect weak reset
    forgot confirm current get set read load fetch generate generated validate validator validation check verify prompt
    enter file path name id column attr selector button btn icon css handler callback request req response res result
    self this include omit origin enabled disabled default auto manual stdin keyring keychain textbox schema model lock
    eye outline always never shadow render depth forward deferred compile lint step phase stage index idx candidate
    provided stored""".split()
)
PROSE_WORDS = frozenset(
    """the and for not you your must should least does with from are was has have that will can cannot please too short
    long match characters new old same see ask any only las los das der die les une per del""".split()
)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def has_word(text: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(word.lower() for word in words_of(text))


def is_prose(text: str) -> bool:
    return has_word(text, PROSE_WORDS) or has_word(text, CODE_WORDS) or has_word(text, CREDENTIAL_WORDS)


def is_hex(text: str) -> bool:
    return bool(_HEX.fullmatch(text))


def looks_generated(text: str) -> bool:
    """Whether it, or a long part of it, was drawn at random."""
    if len(text) < 8 or not text.isascii():
        return False
    parts = [part for part in re.split(r"[-_.:|,]", text) if 14 <= len(part) < len(text)]
    return any(is_hex(part) or _oddness(part) >= (0.36 if len(part) >= 20 else 0.45) for part in (text, *parts))


def is_noise(text: str) -> bool:
    """Whether it is so plainly random that any word or syntax in it is there by chance."""
    has_every_kind = all(re.search(kind, text) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return len(text) >= 12 and has_every_kind and text.isascii() and _oddness(text) >= 0.55


def _oddness(text: str) -> float:
    """The share of neighbours that a name would seldom have: about 0.7 in random text, and under 0.3 in names."""
    odd, text = 0.0, text[:64]
    for first, second in pairwise(text):
        if first.isalpha() and second.isalpha():
            odd += (first.islower() and second.isupper()) or (first + second).lower() not in _COMMON_PAIRS
        elif first.isalnum() and second.isalnum():
            odd += first.isdigit() != second.isdigit()
        elif first not in "-_./: " and second not in "-_./: ":
            odd += 0.6
        else:
            odd += 0.15
    return odd / (len(text) - 1)
