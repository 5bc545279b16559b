"""Made-up secrets, put together at run time so that scanners do not take this file for a leak."""

import random
import re
import string

_chance = random.Random(7)


def _random(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_chance.choices(alphabet, k=length - 2)) + "7Q"


SECRETS = [
    ("use {}", "AKIA" + _random(16, string.ascii_uppercase)),
    ("use {}", "ghp_" + _random(36)),
    ("use {}", "github_pat_" + _random(82)),
    ("use {}", "glpat-" + _random(20)),
    ("use {}", "sk-ant-api03-" + _random(90)),
    ("use {}", "sk-proj-" + _random(48)),
    ("use {}", "sk-" + _random(48)),
    ("use {}", "sk_live_" + _random(24)),
    ("use {}", "xoxb-1234567890-" + _random(24)),
    ("use {}", "AIza" + _random(35)),
    ("use {}", "hf_" + _random(34)),
    ("use {}", "npm_" + _random(36)),
    ("cookie: {}", f"eyJ{_random(20)}.eyJ{_random(40)}.{_random(43)}"),
    ("postgres://shop:{}@db.internal/shop", _random(12)),
    ("redis://:{}@cache.internal", "w!nter" + _random(4)),
    ("Authorization: Bearer {}", _random(32)),
    ('password = "{}"', "tr0ub4dor&" + _random(3)),
    ('{{"client_secret": "{}"}}', _random(28)),
    ("apiKey: '{}',", _random(32, "0123456789abcdef")),
    ("DB_PASSWORD={}", "opensesamenow"),
    ("export AWS_SECRET_ACCESS_KEY={}", _random(20) + "/" + _random(19)),
    ("  password: {}", "hunter" + _random(4)),
    ("https://api.internal/v1?token={}&page=2", _random(24)),
    ("SECRET_KEY = '{}'", "django-insecure-a(b$" + _random(14) + ")+=#k{2p}x" + _random(9)),
    ("SECRET_KEY_BASE={}", _random(24)),
    ("BILLING_KEY={}", _random(24)),
    ('password = "{}"', "#" + _random(14)),
    ('password = "{}"', "two " + _random(14)),
    ("aws_secret_access_key = {}", "/" + _random(39)),
    ('os.environ["API_KEY"] = "{}"', _random(20)),
    ("**Password:** {}", _random(12)),
    ("<password>{}</password>", _random(12)),
    ("deploy --token {} now", _random(20)),
    ("curl -s -u admin:{} https://ci.internal", _random(12)),
    ("mysql -u shop -p{} shop", _random(12)),
    ("mysql --password={} shop", _random(10)),
]

PRIVATE_KEY = [
    "-----BEGIN RSA PRIVATE" + " KEY-----",
    _random(64),
    _random(64),
    _random(6) + "==",
    "-----END RSA PRIVATE KEY-----",
]

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_letters + string.digits + "-_",
    "U": string.ascii_uppercase + string.digits,
}


def made_up(shape):
    """Fill each `‹a20›` with that many random characters of that alphabet, the same ones on every run."""
    chance = random.Random(shape)
    shape = shape.replace("‹uuid›", "‹h8›-‹h4›-‹h4›-‹h4›-‹h12›")
    return re.sub(r"‹(\w)(\d+)›", lambda slot: "".join(chance.choices(_ALPHABETS[slot[1]], k=int(slot[2]))), shape)


def planted(line):
    """The line with its secrets, which stand between `«` and `»`, and the line as it should be stored."""
    line = made_up(line)
    return re.sub("[«»]", "", line), re.sub("«.*?»", "[redacted]", line)
