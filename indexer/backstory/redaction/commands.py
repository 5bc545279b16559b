"""Secrets that are known by their place in a shell command, a statement of SQL or a call."""

import re
from collections.abc import Iterator

from backstory.redaction import lazy
from backstory.redaction.literals import line_before, literal_at, quoted_at
from backstory.redaction.rule import ByteRange, Rule, RuleMatch, group
from backstory.redaction.secret_names import KEYWORD, Holds, holds
from backstory.redaction.secret_values import is_secret, is_secret_unless_code

_PASSWORD_FLAGS = {
    "-p": r"sshpass|mongo\w*|(?:docker|podman|helm|az|oc|cf|oras|skopeo|buildah)\b.*\blogin|mosquitto_\w+|twine",
    "-P": r"sqlcmd|bcp|mosquitto_\w+|ipmitool|zip|unzip",
    "-a": r"(?:redis|valkey)-cli",
    "-w": r"ldap\w+|security add-\w+",
    "-k": r"openssl",
}
"""For each flag, the programs that take the next word as a password."""
_JOINED_FLAG = lazy.pattern(r"\b(?:mysql\w*|mariadb[\w-]*|7za?|rar|unrar|sshpass)\s[^|;&]*$")
_AFTER_A_USER = lazy.pattern(r"\s(?:-u |--user |--username[ =]|-u [\"']?jdbc:\S+ -n )\S+ $")
_HTTP_CLIENT = lazy.pattern(r"\b(?:curl|https?|xh)\s[^|;&]*$")
_SAMBA_CLIENT = lazy.pattern(r"\b(?:smb\w+|rpcclient|samba-tool|winexe|wmic|net (?:ads|rpc))\s[^|;&]*$")
_OTHER_USER_FLAG = lazy.pattern(r"\b(?:docker|podman|compose|rsync|git|chown|date|sudo|cp)\s[^|;&]*$")


def _option(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    name, value = group(text, match), literal_at(text, match.span()[1])
    held = Holds.TOKEN if name == "key" else holds(name[-100:])
    if re.match(r"-|[a-z]+=[^=]", value.text) or name.startswith("no-"):
        return
    # In a sentence or a help text, the next word is only a word.
    is_word = not value.quoted and re.fullmatch(r"[A-Za-z_-]+\W?", value.text)
    if is_word and not re.search(r"\s--?[a-z]+[ =]\S+ $", line_before(text, match.span()[0] + 1)):
        held = min(held, Holds.TOKEN)
    if is_secret(value.text, held):
        yield value.start, value.end


def _short_flag(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    flag, start = group(text, match), match.span()[1]
    before, is_joined = line_before(text, match.span(1)[0]), not group(text, match, 2)
    if is_joined:
        takes_password = flag == "-p" and bool(_JOINED_FLAG.search(before))
    else:
        takes_password = bool(re.search(rf"\b(?:{_PASSWORD_FLAGS[flag]})\s(?:(?!\bssh\s)[^|;&])*$", before))
        if flag == "-p" and _AFTER_A_USER.search(before) and not _JOINED_FLAG.search(before):
            takes_password = takes_password or bool(
                re.match(r"\S*[A-Za-z]\S*\d|\S*\d\S*[A-Za-z]", text[start : start + 40])
            )
        # A container of that name is given ports.
        takes_password = takes_password and not re.match(r"[\"']?[\d.:]+(?:[\s\"'/]|$)", text[start : start + 40])
    if takes_password and is_secret((value := literal_at(text, start)).text, Holds.PASSWORD):
        yield value.start, value.end


def _user_and_password(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    value, before = literal_at(text, match.span(1)[0]), line_before(text, match.span(1)[0])
    user, _, password = value.text.partition(":")
    if _HTTP_CLIENT.search(before):
        found = is_secret(password, Holds.PASSWORD)
    else:
        # On a continued line the program is out of sight, and to Docker the same flag means a user and a group.
        is_group = password == user or re.fullmatch(r"[a-z]{1,7}|[a-z-]*(?:group|user|data|dev)[a-z]*\d?", password)
        is_own_line = re.fullmatch(r"\s*-[\w-]+[ =]?", before)
        judge = is_secret if is_own_line else is_secret_unless_code
        found = not is_group and not _OTHER_USER_FLAG.search(before) and judge(password, Holds.PASSWORD)
    if found and not password.isdigit():
        yield value.start + len(user) + 1, value.end
    elif not password and is_secret(user, Holds.TOKEN):
        yield value.start, value.start + len(user)


def _password_follows(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if is_secret((value := literal_at(text, match.span()[1])).text, Holds.PASSWORD):
        yield value.start, value.end


def _token_in_group(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if is_secret(group(text, match), Holds.TOKEN):
        yield match.span(1)


def _password_in_group(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if is_secret(group(text, match), Holds.PASSWORD):
        yield match.span(1)


def _sql_password(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if re.search(r"(?i:\b(?:user|role|grant|login)\b)|PASSWORD|BY", line_before(text, match.span(1)[0])):
        yield from _quoted_password(text, match)


def _last_argument(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if (value := quoted_at(text, match.span(1)[0])) and is_secret(value.text, Holds.SECRET):
        yield value.start, value.end


def _quoted_password(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    value = quoted_at(text, match.span(1)[0])
    if value and is_secret(value.text, Holds.PASSWORD):
        yield value.start, value.end


def _typed_password(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if value := quoted_at(text, match.span(1)[0]):
        password = value.text.removesuffix("{enter}")
        if is_secret(password, Holds.PASSWORD):
            yield value.start, value.end - (len(value.text) - len(password))


def _samba_password(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if _SAMBA_CLIENT.search(line_before(text, match.span(1)[0])):
        value = literal_at(text, match.span(1)[0])
        user, _, password = value.text.partition("%")
        if is_secret(password, Holds.PASSWORD):
            yield value.start + len(user) + 1, value.end


_STRING = r"""(?:"[^"\n]*"|'[^'\n]*'|[\w.$]+(?:->\w+)*)"""
_TAKES_A_LOGIN = r"(?:[aA]uth ?= ?|BasicAuth|DigestAuth|basic_?[aA]uth|Credentials?|\.login|\.auth|\.authenticate)\("
_TAKES_A_HOST_AND_LOGIN = r"(?:DriverManager\.getConnection|mysqli?_connect|new \\?(?:mysqli|PDO))\("
_PASSWORD_FIELD = r"(?i:passw(?:or)?d(?:[_-]?(?:input|field|box|confirm(?:ation)?))?)"
_TYPES = r"\.(?:fill|type|sendKeys|send_keys|setValue|pressSequentially)\("
_PGPASS_SERVER = r"(?:[\w.*-]+:(?:543\d|6432|6543)|(?:\*|localhost|[\w-]+(?:\.[\w-]+)+):\*)"
_TAKES_A_SIGNING_KEY = r"(?:(?i:jwt)\.(?:sign|verify|encode|decode)|createHmac)\("
_READS_A_PASSWORD = r"(?:sudo -S|(?:sudo )?chpasswd|[^|\n]*--(?:password-stdin|with-token|stdin|passphrase-fd))"

RULES = (
    Rule(rf"""(?:^|[\s`"'])--?([\w-]*(?:{KEYWORD}|key)[\w-]*)(?: +|", ?)""", _option),
    Rule(
        r"[ \t](-[pPawk])( *)",
        _short_flag,
    ),
    Rule(
        r"""(?:^|\s)(?:-[a-zA-Z]{0,4}[uU] ?|-a |--(?:proxy-)?(?:user|auth)[ =])(["']?[\w.@+/${}-]+:)""",
        _user_and_password,
    ),
    Rule(
        r"(?i:\b(?:(?:with|encrypted|login|superuser|createdb|(?:user|role) \S+) password|identified(?: with \w+)? by)"
        r""") +(\\?["'])""",
        _sql_password,
        r"""(?i:password|by) +\\?["']""",
    ),
    Rule(r"""\bPASSWORD[ (](['"])""", _quoted_password),
    Rule(r"""(?i:set password for) \S+ ?= ?(['"])""", _quoted_password, "(?i:set password for)"),
    Rule(rf"""{_TAKES_A_HOST_AND_LOGIN}{_STRING}, ?{_STRING}, ?(["'])""", _quoted_password, _TAKES_A_HOST_AND_LOGIN),
    Rule(rf"""getConnection\({_STRING}, ?{_STRING}, ?(["'])""", _last_argument, r"getConnection\("),
    Rule(rf"""{_PASSWORD_FIELD}(?:/i?)?[\\"'\])]*(?:\.clear\(\))?{_TYPES}(\\?["'])""", _typed_password, _TYPES),
    Rule(rf"""{_TYPES}["'][^\s,()]*{_PASSWORD_FIELD}[\\"'\]]+, ?(["'])""", _typed_password, _TYPES),
    Rule(r"""\s(?:-U ?|--user[ =])(["']?[\w.@/\\-]+%)""", _samba_password),
    Rule(
        rf"""(?m)(?:^(?:\+| *\d+\t)?|echo ["']){_PGPASS_SERVER}(?::[\w.*-]+){{2}}:([^\s:"']+)(?:\r?$|["'] ?>)""",
        _password_in_group,
        r":(?:543\d|6432|6543|\*):",
    ),
    Rule(r"cloudflared(?:\.exe)? service install ([\w+/-]{40,}=*)", _token_in_group, "cloudflared"),
    Rule(rf"""{_TAKES_A_SIGNING_KEY}(?:{_STRING}|\{{[^{{}}\n]*\}}), ?(["'])""", _last_argument, _TAKES_A_SIGNING_KEY),
    Rule(r"(?m)^(?:\$ )?[a-z-]+ (?:login|auth) ([\w.-]{20,})\r?$", _token_in_group, r" (?:login|auth) [\w.-]{20}"),
    Rule(r"""\bIDENTIFIED BY (\w+)""", _password_in_group),
    Rule(rf"""{_TAKES_A_LOGIN}{_STRING}, ?(["'])""", _quoted_password, _TAKES_A_LOGIN),
    Rule(
        r"ConvertTo-SecureString (?:-String )?|-pass(?:in|out|word)? pass:|htpasswd -\w*b\w* (?:\S*[./]\S* )?\S+ ",
        _password_follows,
        "ConvertTo-Secure| pass:|htpasswd",
    ),
    Rule(
        r"(?:sqlplus (?:-\w+ )?|jdbc:oracle:thin:|(?:exp|imp)dp )\w+/([^\s@]+)@",
        _password_in_group,
        "sqlplus|oracle:thin|(?:exp|imp)dp",
    ),
    Rule(
        rf"""echo (?:-n )?["']?(?:\w+:)?([^\s"']+)["']? ?\| ?{_READS_A_PASSWORD}""",
        _password_in_group,
        "sudo -S|chpasswd|stdin|--with-token|passphrase-fd",
    ),
)
