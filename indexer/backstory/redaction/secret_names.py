"""What a name says about the value that it is given."""

from enum import IntEnum
from functools import lru_cache

from backstory.redaction.words import words_of

KEYWORD = "(?i:pass|pw|secret|token|credential|(?:api|access|auth|private|app)[_.-]?key|mnemonic)"
"""In RE2's syntax, a part of every name that may hold something short."""
WEAK_KEYWORD = (
    "(?i:keys?|auth|authorization|sig|signature|session|sessionid|sessid|cookie|salt|pepper|pat|psk|jwt|bearer|creds)"
)
"""The last word, or nearly, of a name that counts only before something long."""


class Holds(IntEnum):
    """The higher, the less a value has to look like a secret to be taken for one."""

    NOTHING = 0
    ANY_KEY = 1
    """Perhaps a secret, perhaps an id or a hash."""
    TOKEN = 2
    """Something that a machine made."""
    OTHER_SENSE = 3
    """A password, unless the word has another of its senses, as in `render_pass` and `show_password`."""
    SECRET = 4
    """Something that a person may have chosen, or the name of such a thing."""
    PASSWORD = 5


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ENDINGS = (
    (
        (
            "password",
            "passwd",
            "passphrase",
            "requirepass",
            "storepass",
            "keypass",
            "sshpass",
            "bindpw",
            "rootpw",
            "masterauth",
        ),
        Holds.PASSWORD,
    ),
    (("secret", "secretkey", "mnemonic", "passcode"), Holds.SECRET),
    (("credential", "credentials"), Holds.OTHER_SENSE),
    (("token", "secrets", "apikey", "accesskey", "authkey", "privatekey", "appkey"), Holds.TOKEN),
)
_ACCOUNTS = _set(
    """become sudo db database sql mysql mariadb pg postgres mongo redis smtp mail email imap ftp sftp ssh ldap bind
    admin root user auth login basic default rabbit rabbitmq mqtt amqp vpn wifi keystore store gmail elastic broker app
    account"""
)
_SECRET_KEYS = _set(
    """api access account private priv auth app application client consumer master admin encryption encrypt enc crypto
    signing sign hmac aes jwt license licence subscription service role shared preshared session webhook server write
    deploy ingest integration routing functions tls ssh"""
)
_OTHER_KEYS = _set(
    """public pub publishable site cache idempotency primary foreign partition sort row range hash object file storage
    translation message query lookup index unique group dedup dedupe lock item node map project issue host gpg kms
    registry search instrumentation route state s etag"""
)
_OTHER_TOKENS = _set("page next prev continuation pagination sync cursor resume cancellation design idempotency lock")
_VERBS_AND_REFERENCES = _set(
    "show hide toggle use is has need needs require ask update change reset forgot invalid wrong existing pull"
)
_ABOUT_A_SECRET = _set(
    """id ids name names file filename path dir url uri endpoint host port arn ref type kind class length len size min
    max count limit ttl timeout expiry expires expiration lifetime age at time date hash hashed digest checksum sha md
    fingerprint algorithm algo alg method mode policy pattern regex regexp re format prefix suffix header field fields
    label placeholder hint help text title message msg error err prompt input selector param column attr var env version
    address addr contract mint symbol command cmd provider store source location rule rules strength chars encoder user
    username email template route page view icon issuer audience scope index manager enabled required public usage"""
)
_STILL_THE_SECRET = _set(
    """prod production dev development staging stage test qa uat live local old new current previous primary secondary
    backup value plain raw base b hex v wo confirm confirmation data string str key ro rw readonly"""
)


@lru_cache(4096)
def holds(name: str) -> Holds:
    words = [word.lower() for word in words_of(name.rsplit("/", 1)[-1])]
    for position in reversed(range(len(words))):
        if (held := _keyword(words[:position], words[position], name)) is None:
            continue
        qualifiers = set(words[position + 1 :])
        if qualifiers & _ABOUT_A_SECRET:
            return Holds.NOTHING
        if qualifiers <= _STILL_THE_SECRET:
            return held
        if held is Holds.PASSWORD:
            # `DB_PASSWORD_REPLICA` says whose it is, and `PASSWORD_CHARSET` is a setting.
            return Holds.SECRET if position else Holds.OTHER_SENSE
        return min(held, Holds.OTHER_SENSE if name.isupper() else Holds.ANY_KEY)
    return Holds.NOTHING


def _keyword(earlier: list[str], word: str, name: str) -> Holds | None:
    previous = earlier[-1] if earlier else ""
    if word == "token" and (previous in _OTHER_TOKENS or earlier[-2:] == ["public", "key"]):
        return Holds.NOTHING
    for endings, held in _ENDINGS:
        if word.endswith(endings):
            return min(held, Holds.OTHER_SENSE) if previous in _VERBS_AND_REFERENCES else held
    if word in ("pass", "pwd", "pw", "psk"):
        if previous in _ACCOUNTS or word == "pwd":
            return Holds.PASSWORD
        return Holds.OTHER_SENSE if earlier and word == "pass" else Holds.SECRET
    if word in ("key", "keys"):
        if previous in _OTHER_KEYS:
            return Holds.NOTHING
        if "secret" in earlier:
            return Holds.SECRET
        if previous in _SECRET_KEYS or (name.isupper() and earlier):
            return Holds.TOKEN
        return Holds.ANY_KEY if earlier or name.isupper() else Holds.NOTHING
    if word in ("auth", "authorization", "pat", "jwt", "bearer", "creds", "pepper", "sessionid", "phpsessid"):
        return Holds.TOKEN
    return Holds.ANY_KEY if word in ("cookie", "salt", "session", "jsessionid") else None
