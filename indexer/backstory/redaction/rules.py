"""What a secret looks like. Redaction cannot be undone, so each rule wants a shape that ordinary code does not have."""

import re
from collections.abc import Callable
from itertools import groupby

from msgspec import Struct

VERSION = 1
"""Raise it when a rule finds more, and what is stored is redacted again."""


class Rule(Struct, frozen=True):
    pattern: str
    """In RE2's syntax. Its one group is the secret."""
    confirms: Callable[[str, str], bool] = lambda _before, _secret: True
    """A last look at what the pattern matched before the secret, and at the secret."""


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
_NAME = (
    r"(?i:(?:passw(?:or)?d|passphrase|[_.](?:pwd|pass)|secret|token|(?:api|access|account|private|auth)[_-]?key)"
    r"(?:[_-]?key)?(?:[_-]?base)?)"
)
_ASSIGNMENT = r"""\\?["']?\]?[ \t]*(?::[ \t]*(?:str|string)[ \t]*=|:=|=>|[:=])(?:\*\*)?[ \t]*"""
_BARE_VALUE = r"""[^\s"'`\\,;&=()\[\]{}<>|]{6,}=*"""
_KEY_LINE = r"(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)"
_KEY_BREAK = r"""(?:[\s"'`+,>]|\\[rn])"""
_KEY_END = rf"(?:{_KEY_BREAK}+[A-Za-z0-9+/=]+{_KEY_BREAK}*-)"

_PLACEHOLDER = re.compile(
    r"""^[<{\[(].*[>}\])]$ | ^\$[A-Z\d_]+$ | \$[{(] | \{\{ | ^(.)\1*$ | x{4} | \*{3} | \.{3} | … | ://
    | (?i:redacted|placeholder|your[_-]|[_-]here$|^changeme$|^example|^dummy)
    | (?i:^(my)?(pass(word|wd)?|pwd|secret|token)$)""",
    re.VERBOSE,
)
_PATH_OR_TEMPLATE = re.compile(r"^[$%<{\[(@#~/.*:!&\\-]|[{<]\w.*[}>]")
_NAME_OR_NUMBER = re.compile(r"[A-Za-z_]+\d{0,2}(?:[.:/_?!-]+[A-Za-z_]*\d{0,2})*|[\d._-]+")
_CODE_REFERENCE = re.compile(
    r"""[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?  # a member
    | [A-Z][A-Z\d]*(?:_[A-Z\d]+)+  # a constant
    | [A-Za-z]\w*(?:Key|Token|Secret|Password|Hash|Type)s?  # a type or a variable
    | (?i:[a-z_]*password[a-z_]*|(?:u?int|bytes)\d+)""",
    re.VERBOSE,
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def _looks_generated(value: str) -> bool:
    """Capitals, small letters and digits alternate in it far more often than in a name."""
    kinds = ["A" if c.isupper() else "a" if c.islower() else "0" for c in value if c.isalnum()]
    return len(set(kinds)) == 3 and len(list(groupby(kinds))) >= max(len(kinds) / 3, 5)


def _is_literal(_before: str, value: str) -> bool:
    return not _PLACEHOLDER.search(value) and (not _PATH_OR_TEMPLATE.search(value) or _looks_generated(value))


def _is_opaque(before: str, value: str) -> bool:
    return _is_literal(before, value) and not _NAME_OR_NUMBER.fullmatch(value.rstrip("="))


def _is_generated(before: str, value: str) -> bool:
    return _is_opaque(before, value) and _looks_generated(value) and not _CODE_REFERENCE.fullmatch(value)


def _is_quoted_secret(before: str, value: str) -> bool:
    if " " in value:
        return _is_password(before) and any(_is_generated(before, word) for word in value.split())
    if _is_password(before):
        is_a_label = "password" in value.lower() and _NAME_OR_NUMBER.fullmatch(value)
        return _is_literal(before, value) and not is_a_label and not (value.isalpha() and len(value) < 12)
    is_an_id = before.lower().startswith("token") and _UUID.fullmatch(value)
    return len(value) >= 12 and _is_opaque(before, value) and not is_an_id


def _is_bare_secret(before: str, value: str) -> bool:
    if value.endswith(("(", "[")) or _CODE_REFERENCE.fullmatch(value):
        return False
    # With spaces around `=` it is most often code, where a bare word is a variable.
    is_setting = " = " not in before
    is_variable_of_a_shell = re.fullmatch(r"[A-Z_]+=", before) and not value.isupper()
    if _is_password(before) and is_setting and (is_variable_of_a_shell or re.search(r"\d", value)):
        return _is_literal(before, value)
    return _is_opaque(before, value) and _is_quoted_secret(before, value)


def _is_password(before: str) -> bool:
    return bool(re.match(r"(?i)[_.]?(?:pass|pwd)", before))


RULES = (
    Rule(rf"(?:\b|\\[nt])({'|'.join(_PROVIDER_KEYS)})"),
    Rule(rf"PRIVATE KEY(?: BLOCK)?-----{_KEY_BREAK}*({_KEY_LINE}(?:{_KEY_BREAK}+{_KEY_LINE})*{_KEY_END}?)"),
    Rule(r"""://[^\s/:@"'`]*:([^\s/?"'`]{3,})@[\w\[]""", _is_literal),
    Rule(r"(?i:bearer|authorization:\s*(?:basic|token))[ \t]+([\w.~+/-]{16,}=*)", _is_opaque),
    Rule(rf"""{_NAME}{_ASSIGNMENT}\\?["'`]([^\s"'`\\][^\n"'`\\]{{5,}})\\?["'`]""", _is_quoted_secret),
    Rule(rf"{_NAME}(?:\*\*)?[ \t]*[:=](?:\*\*)?[ \t]*({_BARE_VALUE}[(\[]?)", _is_bare_secret),
    Rule(rf"""[A-Z]_KEY{_ASSIGNMENT}["']?([\w+/-]{{16,}}=*)""", _is_generated),
    Rule(rf"<{_NAME}>([^\s<]{{6,}})</", _is_opaque),
    Rule(rf"""--(?:[a-z]+-)?{_NAME} ["']?({_BARE_VALUE})""", _is_generated),
    Rule(rf"""(?:curl [^\n]*?(?:-u|--user) ["']?[\w.@-]+:|mysql\w* [^\n]*?-p["']?)({_BARE_VALUE})""", _is_opaque),
)
