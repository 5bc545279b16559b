"""Files that are kept out of the library whole."""

import re

_KEY_FILE = re.compile(
    r"""(?:^|/)(?: \.env(?:\.(?!example$|sample$|template$|dist$|defaults$)[\w.-]+)? | [^/]+\.env | \.envrc
    | \.dev\.vars | [^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore) | id_(?:rsa|dsa|ecdsa|ed25519)
    | \.netrc | \.pgpass | \.pypirc | \.git-credentials | \.aws/credentials )$""",
    re.VERBOSE | re.IGNORECASE,
)


def is_key_file(path: str) -> bool:
    """Whether the file exists to hold secrets, so that none of its content is stored."""
    return bool(_KEY_FILE.search(path))
