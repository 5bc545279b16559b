"""Whether a value is a secret, given what its name holds. Redaction cannot be undone, so each doubt spares it."""

import re

from backstory.redaction import lazy
from backstory.redaction.names import Holds
from backstory.redaction.words import (
    CODE_WORDS,
    CREDENTIAL_WORDS,
    has_word,
    is_hex,
    is_prose,
    looks_generated,
    words_of,
)

_JUDGED_CHARACTERS = 200

MASK = lazy.pattern(r"[xX]{5}|\*{3}|\.{3}|…|•|(?i:redacted|placeholder|your[_-])")
_STAND_IN = lazy.pattern(
    r"""\$\{ | \$\([A-Za-z] | \{\{ | \#\{ | <%= | %\(\w+\)s | \\\([a-z] | ^\$env: | ^\$\d$ | ^\$[A-Z_][A-Z\d_]*$
    | ^%\w+%$ | ^(.)\1*$ | (?:^|[\W_])[xX]{3,}(?:$|[\W_]) | ^(?:<.*>|__\w+__|@[\w.]+@)$
    | ^[a-z][a-z+\d]*:// | ^(?:arn|vault|ssm|secretsmanager|env|file|classpath|urn|sha\d+|md5): | ^ENC[(\[]
    | ^\$(?:2[aby]?|[1567y]|argon2\w*|apr1|scrypt|pbkdf2[\w-]*)\$ | ^(?:pbkdf2|scrypt|argon2)[\w:]*\$ | ^\{\w+\}
    | ^sha\d+- | ^pk_(?:live|test)_ | ^0x[\da-fA-F]{40}$ | ^\#[\da-fA-F]{3,8}$ | ^-----
    | ^(?:[\^~v]|[<>=~]=?\ ?|[a-z]+:[\^~]?)?\d+(?:\.[\dx*]+)+(?:[-+a-z][\w.]*)?(?:$|[ ,]) | ^\d{4}-\d\d-\d\d
    | ^(?:ms|[-+]?\d{1,5}(?:\.\d+)?)[a-z%]{0,4}$ | \[[^\]]*(?:a-z|A-Z|0-9) | \(\?[=:!] | \\[dwsS][+*{] | \.[*+]\??[$)]
    """,
    re.VERBOSE,
)
_STAND_IN_WORDS = lazy.pattern(
    r"""^your | here$ | change[_-]?(?:me|this|it|in) | replace | example | dummy | sample | fake | mock | todo | insert
    | ^(?:my|test|the|some)?[_-]?(?:pass(?:word|wd)?|pwd|secret|token)$
    | ^(?:postgres|mysql|redis|root|admin|guest|user|test|testing|demo|foobar)$""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE = lazy.pattern(
    r"^[$:@#.-]-?[A-Za-z_][A-Za-z_.:-]*\d?$|\{[\w.\[\]!:()]*\}|^[\[(].*[\])]$|%[sdv]\b|\$[A-Z_]{4}"
)
_PATH = lazy.pattern(
    r"^(?:~|\.{1,2}|\$\w+|[A-Z]:)?[/\\][\w.@-]+(?:[/\\][\w.@:-]*)*$"
    r"|^[\w./\\@-]+\.[a-z]{2,4}\d{0,2}$|^[a-z_-]+/[\w./-]+$"
)
_IDENTIFIER = lazy.pattern(r"[A-Za-z_][\w.:/-]*", re.ASCII)
_CONSTANT = lazy.pattern(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+")
_EXPRESSION = lazy.pattern(r"[&*!@$(\[{:]{0,2}([A-Za-z_]\w*)(?:(?:[?!]?\.|::|->)[A-Za-z_$]|!?[(\[<]|[?!]$)")
_CALL = lazy.pattern(r"[A-Za-z_][\w.]*(?:[(\[][A-Za-z_.,]*[)\]](?!\w)|[(\[]$)")
_OPEN_CALL = lazy.pattern(r"([A-Za-z_][\w.]*)?[(\[][&*]?[A-Za-z_][\w.]*(?:[(\[{,:]|[)\]][.,;)]|$)")
_LIST_OF_OPTIONS = lazy.pattern(r"[a-z_]+(?:[:=][\w./-]+)?(?:[|,][a-z_]{2,}(?:[:=][\w./-]+)?|,\d+)+|[a-z]+=[a-z./_-]+")
_UUID = lazy.pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DESCRIPTION = lazy.pattern(r"[A-Z][a-z]+|[A-Z]+|[a-z]+(?:ed|ing|ion|ble|ive|al|ly|ory|ent|less)")


def is_secret(value: str, held: Holds) -> bool:
    """For a value that is known to be a literal: it is quoted, or it stands where code cannot."""
    value = value[:_JUDGED_CHARACTERS]
    if not held or len(value) < 5 or MASK.search(value) or _STAND_IN.search(value):
        return False
    if " " in value:
        return held >= Holds.SECRET and _is_passphrase(value, held)
    if _is_generated(value):
        if held is Holds.ANY_KEY:
            return len(value) >= 20 and not is_hex(value) and bool(re.fullmatch(r"[\w+/=-]+", value))
        return held >= Holds.SECRET or len(value) >= 12
    if held is Holds.ANY_KEY or _STAND_IN_WORDS.search(value) or _TEMPLATE.search(value) or _PATH.search(value):
        return False
    return _is_chosen(value, held)


def is_secret_unless_code(value: str, held: Holds) -> bool:
    """For a bare value that could as well be a variable, a type or an expression."""
    value = value[:_JUDGED_CHARACTERS]
    if not is_secret(value, held):
        return False
    if (call := _OPEN_CALL.match(value)) and not looks_generated(call[0]) and len(call[0]) > 6:
        return False
    if expression := _EXPRESSION.match(value):
        is_member = re.fullmatch(r"[\w.]*\.[\w.]*", value) and not _is_generated(value)
        is_code = is_member or _CALL.match(value) or has_word(value, CODE_WORDS | CREDENTIAL_WORDS)
        if is_code or (value.endswith((")", "]", ">", "(", "[")) and not looks_generated(expression[1])):
            return False
    if re.fullmatch(r"[&*$@]?\w+", value) and not (len(value) >= 20 and _is_generated(value)):
        is_named_for_its_job = has_word(value, CODE_WORDS) or has_word(value, CREDENTIAL_WORDS)
        if is_named_for_its_job and not re.search(r"\d{3}", value):
            return False
        return bool(re.search(r"\d", value)) or (len(value) >= 12 and _is_generated(value))
    return bool(re.search(r"[^A-Za-z_-]", value)) or _is_generated(value) or value.count("-") >= 3


def is_uuid(value: str) -> bool:
    return bool(_UUID.fullmatch(value))


def _is_generated(value: str) -> bool:
    if _CONSTANT.fullmatch(value) and max(map(len, value.split("_"))) < 14:
        return False
    is_wordy_path = _PATH.search(value) and re.search(r"(?:^|/)[a-z_-]{3,}/|\.[a-z]{3,4}$", value)
    return not is_wordy_path and looks_generated(value)


def _is_chosen(value: str, held: Holds) -> bool:
    """Whether something that reads as words is a person's password, not a label, a rule or another thing's name."""
    if value.isdigit():
        return held is Holds.PASSWORD and len(value) >= 6
    if _CONSTANT.fullmatch(value) and not re.search(r"\d{3}", value):
        return False
    is_identifier = _IDENTIFIER.fullmatch(value)
    has_number = re.search(r"\d\d|[A-Za-z]\d[a-z]", value)
    if has_word(value, CODE_WORDS) and not re.search(r"[!@$]\d*$|\d{4}|123", value):
        return False
    if (
        _LIST_OF_OPTIONS.fullmatch(value)
        or not words_of(value)
        or re.fullmatch(r"[\w.+-]+@[a-z-]+(?:\.[a-z]+)+", value)
    ):
        return False
    if held is Holds.TOKEN:
        return len(value) >= 16 and not is_prose(value) and len(re.findall(r"\d+", value)) >= 3 and value.isalnum()
    if not re.search(r"[\d!@#$%^&*+=~(]", value):
        is_label = is_prose(value) or _DESCRIPTION.fullmatch(value) or not is_identifier or "." in value
        return held is Holds.PASSWORD and len(value) >= 6 and not is_label
    if is_identifier and not has_number and has_word(value, CREDENTIAL_WORDS):
        return False
    if held is Holds.SECRET and is_identifier:
        # `tls-cert-2024` and `oauth2Client` name a secret, and `hunter22` is one.
        return len(value) >= 7 and not re.search(r"[-_.:/]|^[a-z]+\d+[A-Z][a-z]+$", value)
    return True


def _is_passphrase(value: str, held: Holds) -> bool:
    words = value.split()
    if any(len(word) >= 12 and word.isalnum() and _is_generated(word) for word in words) and len(words) <= 3:
        return not has_word(value, CODE_WORDS)
    if not re.fullmatch(r"[a-z]{3,}(?: [a-z]{3,}){3,}(?: ?\d+)?", value):
        return False
    return (len(words) in (12, 24) and not re.search(r"\b(?:the|and|for)\b", value)) or (
        held is Holds.PASSWORD and not is_prose(value)
    )
