"""Files that are kept out of the library whole."""

import re

_KEY_FILE = re.compile(
    r"""(?:^|/)(?: \.env(?:\.(?!example$|sample$|template$|dist$|defaults$)[\w.-]+)? | [^/]+\.env | \.envrc
    | \.dev\.vars | [^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore) | id_(?:rsa|dsa|ecdsa|ed25519)
    | \.netrc | \.pgpass | \.pypirc | \.git-credentials | \.aws/credentials )$""",
    re.VERBOSE | re.IGNORECASE,
)
_MAY_NAME_ONE = re.compile(r"\.(?:env|dev|pem|key|p[8fgpy1]|jks|netrc|git-c|aws)|id_")
_BETWEEN_NAMES = re.compile(r"[\s\"'`<>;|&()=,:*]+")
_PROPERTY = re.compile(r"(?:process|meta|Bun|Deno|os|this|self|ctx|context|c)\.env")


def is_key_file(path: str) -> bool:
    """Whether the file exists to hold secrets, so that none of its content is stored."""
    return bool(_KEY_FILE.search(path))


def may_name_key_file(text: str) -> bool:
    """Far quicker than a look at each word."""
    return bool(_MAY_NAME_ONE.search(text.lower()))


def names_key_file(script: str) -> bool:
    words = _BETWEEN_NAMES.split(script.replace("\\", "/")) if may_name_key_file(script) else ()
    return any(
        is_key_file(word.rstrip(".")) and not _PROPERTY.fullmatch(word.removeprefix("import.")) for word in words
    )
