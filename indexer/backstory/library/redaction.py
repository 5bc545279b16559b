"""Find secrets in text. RE2 keeps every pattern, the user's too, to linear time.

Redaction cannot be undone, so each rule wants a shape that ordinary code does not have. It never changes the number of
lines, which lets a redacted buffer be compared with redacted hunks line by line.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import re2

REDACTED = "[redacted]"
RULES_VERSION = 1
"""Raise it when a rule finds more, and what is stored is redacted again."""

_PROVIDER_KEYS = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_\w{40,}",
    r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}",
    r"sk-[A-Za-z0-9]{32,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"whsec_[A-Za-z0-9+/]{24,}",
    r"xox[abeprs]-\d[A-Za-z0-9-]{10,}",
    r"xapp-\d-[A-Za-z0-9-]{20,}",
    r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{16,}",
    r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{40,}",
    r"AIza[\w-]{35,}",
    r"GOCSPX-[\w-]{24,}",
    r"ya29\.[\w.-]{30,}",
    r"(?:npm|hf|r8|gsk|lin_api|ntn|sbp)_[A-Za-z0-9]{34,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{40,}",
    r"pypi-AgE[\w-]{40,}",
    r"SG\.[\w-]{20,}\.[\w-]{30,}",
    r"do[opr]_v1_[a-f0-9]{64}",
    r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    r"dckr_pat_[\w-]{24,}",
    r"hvs\.[\w-]{24,}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
)
_SECRET_NAME = (
    r"(?i:passw(?:or)?d|passphrase|[_.](?:pwd|pass)|secret|token|(?:api|access|account|secret|private|auth)[_-]?key)"
)
_KEY_LINE = r"""(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)"""
_KEY_BREAK = r"""(?:[\s"'`+,>]|\\[rn])"""
_KEY_END = rf"(?:{_KEY_BREAK}+[A-Za-z0-9+/=]+{_KEY_BREAK}*-)"
_ASSIGNMENT = r"[ \t]*(?::[ \t]*(?:str|string)[ \t]*=|:=|=>|[:=])[ \t]*"
_PLACEHOLDER = re.compile(
    r"""^[$%<{\[(@#~/.*:!&\\-] | [{<]\w.*[}>] | \$\{ | ^(.)\1*$ | x{4} | \*{3} | \.{3} | … | ://
    | (?i:redacted|placeholder|your[_-]|[_-]here$|^changeme$|^example|^dummy)
    | (?i:^(my)?(pass(word|wd)?|pwd|secret|token)$)""",
    re.VERBOSE,
)
_NAME_OR_EXPRESSION = re.compile(r"[A-Za-z_]+\d{0,2}(?:[.:/_?!-]+[A-Za-z_]*\d{0,2})*|[\d._-]+")
_CODE_REFERENCE = re.compile(
    r"""[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?  # a member
    | [A-Z][A-Z\d]*(?:_[A-Z\d]+)+  # a constant
    | [A-Za-z]\w*(?:Key|Token|Secret|Password|Hash|Type)s?  # a type or a variable""",
    re.VERBOSE,
)
_HASH_OR_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_KEY_FILE = re.compile(
    r"""(?:^|/)(?: \.env(?:\.(?!example$|sample$|template$|dist$|defaults$)[\w.-]+)? | [^/]+\.env | \.envrc
    | [^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore) | id_(?:rsa|dsa|ecdsa|ed25519)
    | \.netrc | \.pgpass | \.pypirc | \.git-credentials | \.aws/credentials )$""",
    re.VERBOSE | re.IGNORECASE,
)

_Rule = tuple[str, Callable[[str, str], bool]]
"""A pattern whose last group is the secret, and a last check on the whole match and on the secret."""


def _always(_whole: str, _secret: str) -> bool:
    return True


def _is_real(_whole: str, secret: str) -> bool:
    return not _PLACEHOLDER.search(secret)


def _is_random(whole: str, secret: str) -> bool:
    return _is_real(whole, secret) and not _NAME_OR_EXPRESSION.fullmatch(secret.rstrip("="))


def _is_quoted_secret(whole: str, secret: str) -> bool:
    if "pass" in whole.removesuffix(secret).lower()[:12]:
        is_a_name = "password" in secret.lower() and _NAME_OR_EXPRESSION.fullmatch(secret)
        return _is_real(whole, secret) and not is_a_name and not (secret.isalpha() and len(secret) < 12)
    is_an_id = whole.lower().startswith("token") and _HASH_OR_UUID.fullmatch(secret)
    return len(secret) >= 12 and _is_random(whole, secret) and not is_an_id


def _is_bare_secret(whole: str, secret: str) -> bool:
    if whole.endswith(("(", "[")) or _CODE_REFERENCE.fullmatch(secret) or (secret.isdigit() and " = " in whole):
        return False
    is_variable_of_a_shell = re.match(r"[A-Z_]*PASS[A-Z]*=", whole) and not secret.isupper()
    if "pass" in whole.lower()[:12] and (is_variable_of_a_shell or re.search(r"\d", secret)):
        return _is_real(whole, secret) and not re.search("(?i)^[a-z_]*password[a-z_]*$|^(uint|int|bytes)\\d", secret)
    return _is_quoted_secret(whole, secret) and _is_random(whole, secret)


_RULES: tuple[_Rule, ...] = (
    (rf"(?:\b|\\[nt])({'|'.join(_PROVIDER_KEYS)})", _always),
    (rf"PRIVATE KEY(?: BLOCK)?-----{_KEY_BREAK}*({_KEY_LINE}(?:{_KEY_BREAK}+{_KEY_LINE})*{_KEY_END}?)", _always),
    (r"""://[^\s/:@"'`]*:([^\s/?"'`]{3,})@[\w\[]""", _is_real),
    (r"(?i:bearer|authorization:\s*(?:basic|token))[ \t]+([\w.~+/-]{16,}=*)", _is_random),
    (rf"""{_SECRET_NAME}\\?["']?{_ASSIGNMENT}\\?["'`]([^\s"'`\\]{{6,}})\\?["'`]""", _is_quoted_secret),
    (rf"""{_SECRET_NAME}[ \t]*[:=][ \t]*([^\s"'`\\,;&=()\[\]{{}}<>|]{{6,}}=*)[(\[]?""", _is_bare_secret),
)


class Redactor:
    def __init__(self, user_patterns: Iterable[str] = ()) -> None:
        self.user_patterns = tuple(user_patterns)

    def __call__(self, text: str) -> str:
        if not text:
            return text
        encoded = text.encode(errors="replace")
        if not any(gate.search(encoded) for gate in self._gates):
            return text
        pieces: list[str] = []
        done = 0
        for start, end in sorted(self._secrets(encoded)):
            if end > done:
                hidden = encoded[max(start, done) : end].decode(errors="replace")
                pieces += (encoded[done:start].decode(errors="replace"), re.sub(r"[^\r\n]+", REDACTED, hidden))
                done = end
        return "".join(pieces) + encoded[done:].decode(errors="replace")

    def _secrets(self, encoded: bytes) -> Iterator[tuple[int, int]]:
        for pattern, is_secret in self._rules:
            for match in pattern.finditer(encoded):
                if is_secret(match[0].decode(errors="replace"), match[1].decode(errors="replace")):
                    start, end = match.span(1)
                    # A private key's match runs one dash into its footer, to be sure of its short last line.
                    yield start, end - (match[1].endswith(b"-") and match[0].startswith(b"PRIVATE"))
        for pattern in self._gates[1:]:
            yield from (match.span() for match in pattern.finditer(encoded) if match[0])

    @cached_property
    def _gates(self) -> list[Any]:
        """One pass over all built-in rules clears nearly every text."""
        options = re2.Options()
        options.never_capture = True
        built_in = "|".join(f"(?:{pattern})" for pattern, _ in _RULES)
        return [re2.compile(pattern.encode(), options) for pattern in (built_in, *self.user_patterns)]

    @cached_property
    def _rules(self) -> list[tuple[Any, Callable[[str, str], bool]]]:
        return [(re2.compile(pattern.encode()), check) for pattern, check in _RULES]


def is_key_file(path: str) -> bool:
    """Whether the file exists to hold secrets, so that none of its content is stored."""
    return bool(_KEY_FILE.search(path))
