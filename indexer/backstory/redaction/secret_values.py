"""Whether a value is a secret, given what its name holds. Redaction cannot be undone, so each doubt spares it."""

import re

from backstory.redaction import lazy
from backstory.redaction.secret_names import Holds
from backstory.redaction.words import (
    CODE_WORDS,
    CREDENTIAL_WORDS,
    PROSE_WORDS,
    has_word,
    is_hex,
    is_noise,
    is_prose,
    looks_generated,
    words_of,
)

_JUDGED_CHARACTERS = 200

MASK = lazy.pattern(r"[xX]{5}|\*{3}|\.{3}|…|•|(?i:redacted|placeholder|your[_-])")
_OTHER_FORMAT = lazy.pattern(
    r"""^[a-z][a-z+\d]*:// | ^(?:arn|vault|ssm|secretsmanager|env|file|classpath|urn|github|npm|git):  # a reference
    | ^\$(?:2[aby]?|[1567y]|argon2\w*|apr1|scrypt|pbkdf2[\w-]*)\$ | ^(?:pbkdf2|scrypt|argon2)[\w:]*\$  # a hash
    | ^(?:sha\d+|md5)[:-] | ^\{\w{3,12}\} | ^ENC[(\[]  # a digest or a ciphertext
    | ^pk_(?:live|test)_ | ^0x[\da-fA-F]{40}$ | ^-----  # a public key, a wallet's address or a key's armour
    | ^(?:[\^~v]|[<>=~]=?\ ?|[a-z]+:[\^~]?)?\d+(?:\.[\dx*]+)+(?:[-+a-z][\w.]*)?(?:$|[ ,(])  # a version
    | ^\d{4}-\d\d-\d\d | ^[-+]?\d{1,5}(?:\.\d+)?[a-z%]{0,4}$ | ^\#[\da-fA-F]{3,8}$  # a date, a quantity or a colour
    | \[[^\]]*(?:a-z|A-Z|0-9) | ^\$\{[\w.]+[}:]""",
    re.VERBOSE,
)
_SYNTAX = lazy.pattern(
    r"""[$\#{]\{ | \$\([A-Za-z] | <%= | %\(\w+\)s | \\\([a-z]  # interpolation
    | ^\$env: | ^\$\d$ | ^\$[A-Z_][A-Z\d_]*$ | ^%\w+%$ | ^![A-Z]?[a-z]+$ | ^\[[\w.]+\]::  # a variable, a tag or a type
    | ^[$@][A-Za-z_.]+\(.*\)$  # a lookup
    | ^(.)\1*$ | (?:^|[\W_])[xX]{3,}(?:$|[\W_]) | ^(?:<.*>|__\w+__|@[\w.]+@)$  # a blank to fill in
    | \(\?[=:!] | \\[dwsS][+*{] | \.\*\??[$)a-z] | ^//?\w+\[@  # a regular expression or an XPath""",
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
    r"|^[\w./\\@-]+\.[a-z]{2,4}\d{0,2}$|^[a-z_-]+/[a-z\d_./-]+$"
)
_IDENTIFIER = lazy.pattern(r"[A-Za-z_][\w.:/-]*", re.ASCII)
_PLAIN_NAME = lazy.pattern(r"[A-Z]?[a-z]{0,11}(?:(?:[_.+(\[-]+|[A-Z])[a-z]{2,11}+){0,8}[()\[\]]*")
"""Most values are of this kind, and need no closer look."""
_CONSTANT = lazy.pattern(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+")
_EXPRESSION = lazy.pattern(r"[&*!@$(\[{:]{0,2}([A-Za-z_]\w*)(?:(?:[?!]?\.|::|->)[A-Za-z_$]|!?[(\[<]|[?!]$)")
_CALL = lazy.pattern(r"[A-Za-z_][\w.]*(?:[(\[][A-Za-z_.,]*[)\]](?!\w)|[(\[]$)")
_OPEN_CALL = lazy.pattern(r"([A-Za-z_][\w.]*)?[(\[][&*]?[A-Za-z_][\w.]*(?:[(\[{,:]|[)\]][.,;)]|$)")
_LIST_OF_OPTIONS = lazy.pattern(r"[a-z_]+(?:[:=][\w./-]+)?(?:[|,][a-z_]{2,}(?:[:=][\w./-]+)?|,\d+)+|[a-z]+=[a-z./_-]+")
_UUID = lazy.pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DESCRIPTION = lazy.pattern(r"[A-Z][a-z]+|[A-Z]+|[a-z]{,10}(?:ed|ing|ion|ble|ive|al|ly|ory|ent|less)")


def is_secret(value: str, held: Holds) -> bool:
    """For a value that is known to be a literal: it is quoted, or it stands where code cannot."""
    value = value[:_JUDGED_CHARACTERS]
    is_plain_name = held < Holds.PASSWORD and _PLAIN_NAME.fullmatch(value)
    if not held or len(value) < 5 or is_plain_name or MASK.search(value) or _OTHER_FORMAT.search(value):
        return False
    if _SYNTAX.search(value) and not is_noise(value):
        return False
    if " " in value:
        is_salt = len(value) >= 32 and value.count(" ") < len(value) / 10 and _is_generated(value.replace(" ", ""))
        return (is_salt and not is_prose(value)) or (held >= Holds.SECRET and _is_passphrase(value, held))
    if _is_generated(value):
        if held is Holds.ANY_KEY:
            return len(value) >= 20 and not is_hex(value) and bool(re.fullmatch(r"[\w+/-]+=*", value))
        return held > Holds.TOKEN or len(value) >= 12
    if held is Holds.ANY_KEY or _STAND_IN_WORDS.search(value) or _TEMPLATE.search(value) or _PATH.search(value):
        return False
    return _is_chosen(value, held)


def is_secret_unless_code(value: str, held: Holds) -> bool:
    """For a bare value that could as well be a variable, a type or an expression."""
    value = value[:_JUDGED_CHARACTERS]
    if not is_secret(value, held):
        return False
    if re.fullmatch(r"[^()]*\([^()]*\)\w[^().]*", value):
        return True
    if is_noise(value) and not re.match(r"[\w.]+[(\[][a-z_.]*(?:$|[,)\]](?!\w))", value):
        return True
    if (call := _OPEN_CALL.match(value)) and not looks_generated(call[0]) and len(call[0]) > 6:
        return False
    if expression := _EXPRESSION.match(value):
        is_member = re.fullmatch(r"[\w.]*\.[\w.]*", value) and not _is_generated(value)
        is_code = is_member or _CALL.match(value) or has_word(value, CODE_WORDS | CREDENTIAL_WORDS)
        if is_code or (value.endswith((")", "]", ">", "(", "[")) and not looks_generated(expression[1])):
            return False
    if re.fullmatch(r"[&*$@]?\w+", value) and not (len(value) >= 20 and _is_generated(value)):
        is_named_for_its_job = has_word(value, CODE_WORDS) or has_word(value, CREDENTIAL_WORDS)
        if is_named_for_its_job and not re.search(r"\d{3}$|[A-Za-z][034][a-z]{2}", value):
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
    is_disguised = re.search(r"[A-Za-z][0134][a-z]{2}|\w[!@#$%^&*]|\)\w|\d{4}|123", value)
    if has_word(value, CODE_WORDS) and not is_disguised:
        return False
    if (
        _LIST_OF_OPTIONS.fullmatch(value)
        or not words_of(value)
        or re.fullmatch(r"[\w.+-]+@[a-z-]+(?:\.[a-z]+)+", value)
    ):
        return False
    if held is Holds.TOKEN:
        return len(value) >= 16 and not is_prose(value) and len(re.findall(r"\d+", value)) >= 3 and value.isalnum()
    if not re.search(r"[\d!@#$%^&*~(]", value):
        is_label = is_prose(value) or _DESCRIPTION.fullmatch(value) or not is_identifier or "." in value
        return held is Holds.PASSWORD and len(value) >= (6 if value.isalpha() else 12) and not is_label
    if held is Holds.OTHER_SENSE and not (is_disguised or re.fullmatch(r"[A-Za-z]{5,}\d{2,}", value)):
        return False
    is_own_word = held is Holds.PASSWORD and value.isalnum() and not re.search("(?i)password", value)
    if is_identifier and not has_number and not is_own_word and has_word(value, CREDENTIAL_WORDS):
        return False
    if held < Holds.PASSWORD and is_identifier:
        # `tls-cert-2024` and `oauth2Client` name a secret, and `hunter22` is one.
        return len(value) >= 6 and not re.search(r"[-_.:/]|^[a-z]+\d+(?:[A-Z][a-z]+|[a-z])$", value)
    return True


def _is_passphrase(value: str, held: Holds) -> bool:
    words = value.split()
    if any(len(word) >= 12 and word.isalnum() and _is_generated(word) for word in words) and len(words) <= 3:
        return not has_word(value, CODE_WORDS)
    if held is Holds.PASSWORD and len(words) <= 4 and re.search(r"\d[!@#$&]|[a-z]{3}\d{2,}$", value):
        return not has_word(value, PROSE_WORDS | CODE_WORDS)
    if not re.fullmatch(r"[a-z]{3,}(?: [a-z]{3,}){3,}(?: ?\d+)?", value):
        return False
    return (len(words) in (12, 24) and not re.search(r"\b(?:the|and|for)\b", value)) or (
        held is Holds.PASSWORD and not is_prose(value)
    )
