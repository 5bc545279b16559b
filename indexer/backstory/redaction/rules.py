"""All the built-in rules, and those for secrets with a shape of their own: tokens, keys, URLs and headers."""

import binascii
import re
from collections.abc import Iterator

from backstory.redaction import assignments, commands
from backstory.redaction.providers import FORMATS
from backstory.redaction.rule import ByteRange, Rule, RuleMatch, group
from backstory.redaction.secret_names import Holds
from backstory.redaction.secret_values import MASK, is_secret
from backstory.redaction.words import is_noise, looks_generated, words_of

VERSION = 2
"""Raise it when a rule finds more, and what is stored is redacted again."""

_KEY_LINE = r"(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)"
_KEY_BREAK = r"""(?:[\s"'`+,>]|\\[rn])"""
_KEY_END = rf"(?:{_KEY_BREAK}+([A-Za-z0-9+/=]+){_KEY_BREAK}*-)"


def _token(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    start, end = match.span(1)
    token, body, before = text[start:end], group(text, match, 2)[:200], text[max(start - 24, 0) : start]
    # Any marker turns up by chance in a long run of base64, and a short one as the last word of a name.
    is_in_data = re.fullmatch(r"[A-Za-z0-9+/]{23}[+/]", before) and token.isalnum() and looks_generated(before)
    is_in_name = re.search(r"\w-$", before) and re.match(r"[a-z]{2,3}-[0-9a-f-]+$", token)
    is_words = sum(len(word) for word in words_of(body) if len(word) > 2) > 0.7 * len(body) and len(words_of(body)) > 1
    is_masked = re.search(r"(?i)x{8}|^0{16}", body)
    if not (is_in_data or is_in_name or is_masked or (is_words and not looks_generated(body))):
        yield start, end


def _private_key(_text: str, match: RuleMatch) -> Iterator[ByteRange]:
    yield match.span(1)[0], max(match.span(1)[1], match.span(2)[1])


def _url_password(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    password = group(text, match)
    is_port_and_path = re.match(r"(?:\d+|\$\{?\w+\}?|\{\w*\})[/?#,]|/", password) and not is_noise(password)
    # Nothing but a password stands there, so a short one counts too.
    is_short = re.fullmatch(r"(?=.*\d)\w{3,4}", password)
    if not is_port_and_path and (is_short or is_secret(password, Holds.PASSWORD)):
        yield match.span(1)


def _opaque(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if is_secret(group(text, match), Holds.TOKEN):
        yield match.span(1)


def _basic_credentials(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    encoded = group(text, match)
    try:
        decoded = binascii.a2b_base64(encoded + "==").decode()
    except ValueError:
        return
    if ":" in decoded and decoded.isprintable() and not MASK.search(encoded):
        yield match.span(1)


def _encoded_private_key(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if b"PRIVATE KEY" in binascii.a2b_base64(group(text, match, 0)[:64]):
        yield match.span()


def _provider_rule(_issuer: str, marker: str, rest: str, cue: str = "") -> Rule:
    return Rule(rf"(?:\b|\\[nt])((?:{marker})({rest}))", _token, cue or rf"\b(?:{marker})")


RULES = (
    *(_provider_rule(*token_format) for token_format in FORMATS),
    Rule(
        rf"PRIVATE KEY(?: BLOCK)?-----{_KEY_BREAK}*({_KEY_LINE}(?:{_KEY_BREAK}+{_KEY_LINE})*){_KEY_END}?",
        _private_key,
        "PRIVATE KEY",
    ),
    Rule("LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}=*", _encoded_private_key, "LS0tLS1CRUdJTi"),
    Rule(r"""://[^\s/:"'`\[]*:([^\s"'`@]+(?:@[^\s"'`@/,]+|@\w+/\w+|@)*)@[\w\[$<{]""", _url_password),
    Rule(r"""\w:([^\s"'`:]+)@(?:tcp|unix)\(""", _url_password, r"@(?:tcp|unix)\("),
    Rule(r"https?://([\w-]{20,})(?::(?:x-oauth-basic)?)?@\w", _opaque, r"://[\w:-]+@"),
    Rule(
        r"""(?i:\bbearer|authorization\\?["']?\]?[ \t]*[:=,][ \t]*\\?["'`]?[a-z-]+)[ \t]+([\w.~+/|:=-]{11,}[\w=+/-])""",
        _opaque,
        "(?i:bearer |authorization)",
    ),
    Rule(r"\b(?i:basic) +([A-Za-z0-9+/]{6,}=*)", _basic_credentials, "(?i:basic) +[A-Za-z0-9+/]+[A-Z0-9]"),
    Rule(r"(?i:cookie):(?:[^\n]*?[ ;])?[\w.-]*(?i:sess|sid)[\w.-]*=([\w%.:+/=-]{16,})", _opaque, "(?i:cookie):"),
    Rule(r"[?&](?i:appid|code)=([\w%+/=-]{32,})", _opaque, "[?&](?i:appid|code)="),
    # Twitch's marker also begins the names of scopes, so what follows must look random.
    Rule(r"\boauth:([a-z0-9]{30})\b", _opaque, "oauth:"),
    *assignments.RULES,
    *commands.RULES,
)
