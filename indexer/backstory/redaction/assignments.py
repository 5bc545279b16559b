"""Secrets that are known by the name that they are given, in code, configuration and markup."""

import re
from collections.abc import Callable, Iterator

from backstory.redaction import lazy
from backstory.redaction.literals import Literal, bare_at, line_before, literal_at, quoted_at
from backstory.redaction.rule import ByteRange, Rule, RuleMatch, group
from backstory.redaction.secret_names import KEYWORD, WEAK_KEYWORD, Holds, holds
from backstory.redaction.secret_values import is_secret, is_secret_unless_code, is_uuid
from backstory.redaction.words import CODE_WORDS, has_word, looks_generated

_QUOTE = r"""(?:\\?["'`])"""
_OPERATOR = (
    rf"{_QUOTE}?[\])]?(?:\*\*)?(?: string| \{{ get; \w+; \}})?[ \t]*"
    r"(?:[:?]=|\|\|=|\?\?=|=>|!==?|={1,3}|:|<-|\|\||\?\?| or )(?:\*\*)?[ \t]*"
)
_ARGUMENT = rf"(?:{_QUOTE}, ?(?:default=)?|\()"
_LONG_VALUE = r"[\w+/=:%.-]{12}"
_LONG_LITERAL = rf"(?:(?:[\w&]+ = )?(?:b|\[\]byte\()?{_QUOTE}{_LONG_VALUE}|[\w+/%-]{{12}})"
_WEAK_NAME = rf"{WEAK_KEYWORD}(?:[_\d][A-Z\d_]*|[_-][a-z]+|[A-Z][a-z]+)?"
_NEXT_LINE = r"(?:[|>]-?)?\r?\n[ \t]+"
_GUTTER = r"[ \t\d>+-]*"
"""What stands before a line in a diff or a numbered listing."""

_BEFORE_A_LITERAL = lazy.pattern(
    r"""(?:[&\w.\[\]<>|?][\w.\[\]<>|?'\ ]{0,30}\ =\ )?  # a type
    (?:(?:new\ )?(?:\w*Secret(?:Str|String)?(?:::new|\.from_token)?|\[\]byte|String::from|Some|Buffer\.from)\()?""",
    re.VERBOSE,
)
_WORD_BEFORE = lazy.pattern(r"(?i)\b(?:api|access|secret|private|license|encryption|signing|master) $")
_START_OF_A_SETTING = lazy.pattern(r"[ \t\d#>+*-]*")
_END_OF_A_SETTING = lazy.pattern(r"[ \t]{0,80}(?:$|\r?\n|#)")
_START_OF_A_CELL = lazy.pattern(r"[ \t\d>+-]*\|(?:.*\|)? +")
_END_OF_A_CELL = lazy.pattern(r" {1,80}\|(?!\|)")
_OPEN_TEMPLATE = lazy.pattern(r"\{[{%][^{}]*$")
_LOGIN_BEFORE = lazy.pattern(
    r"""(?:\b(?:login|authenticate)|(?<![a-z_.])Client|\.Client)\((?:[^()]*,\ ?)?(?:\{\ ?)?["']?$
    | (?i:\buser_?name)\\?["']?\ ?[:=]\ ?\\?["'][^"'\n]+["'],?\s*\\?["']?$""",
    re.VERBOSE,
)
_ONE_PLAIN_WORD = lazy.pattern(r"[a-z]{8,}")
_VALUE_FIELD = lazy.pattern(
    rf"""{_QUOTE}?[ \t,{{]{{0,80}}(?:\#[^\n]{{0,120}})?(?:\r?\n{_GUTTER})?
    {_QUOTE}?(?:Parameter)?(?:[vV]alue|default){_QUOTE}?\ *[:=]\ *
    | ["'\ ]?\ ?--(?:value|body|secret-string)[\ =] | ["']>(?:<value>)? | </key>\s{{0,80}}<string>
    | </(?:param-)?[nN]ame>[\s\d>+-]{{0,80}}<(?:param-)?[vV]alue>""",
    re.VERBOSE,
)


def _assigned(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    (name_start, name_end), start = match.span(1), match.span(2)[1]
    # In a chain of the same assignment, only the last has a value.
    if text.startswith(text[name_start:start], start):
        return
    name, operator, before = text[name_start:name_end], group(text, match, 2), line_before(text, name_start)
    held = _held(name, before)
    is_a_verdict = name == "PASS" and ":" in operator
    is_part_of_an_address = operator == ":" and before.endswith((":", "://"))
    if not held or is_a_verdict or is_part_of_an_address:
        return
    if "==" in operator:
        held = min(held, Holds.SECRET)
    lead_in = _BEFORE_A_LITERAL.match(text, start)
    if value := quoted_at(text, lead_in.end() if lead_in else start):
        # In `ok ? "password" : "text"` nothing is assigned.
        found = _is_named_secret(name, value, held) and not before.endswith(('? "', "? '"))
    elif operator.strip(" \t\"'`\\])*").removeprefix("string").strip() in (":", "=", ":=", "?="):
        is_default = operator == ":" and before.endswith("${")
        value = bare_at(text, start + (is_default and text.startswith("-", start)), before[-1:])
        is_demand = is_default and value.text.startswith(("?", "+"))
        found = not is_demand and _is_named_secret(name, value, held)
        found = found and (is_default or _is_bare_secret(text, before, name, operator, value, held))
    else:
        return
    if found:
        yield value.start, value.end


def _held(name: str, before: str) -> Holds:
    if len(name) > 100:
        return Holds.NOTHING
    if before.endswith(("?", "&")) and name in ("key", "sig", "X-Amz-Signature", "X-Goog-Signature"):
        return Holds.TOKEN
    if name.lower() == "key" and (word := _WORD_BEFORE.search(before[-12:])):
        return min(holds(word[0] + name), Holds.TOKEN)
    # After a slash it is a path or a package, and what follows a line number or a version.
    return min(holds(name), Holds.TOKEN) if before.endswith("/") and not before.endswith("//") else holds(name)


def _is_named_secret(name: str, value: Literal, held: Holds) -> bool:
    is_an_id = name == "token" and is_uuid(value.text)
    if held is Holds.SECRET and name.isupper() and name.endswith("SECRET") and _ONE_PLAIN_WORD.fullmatch(value.text):
        held = Holds.PASSWORD
    return not is_an_id and is_secret(value.text, held)


def _is_bare_secret(text: str, before: str, name: str, operator: str, value: Literal, held: Holds) -> bool:
    if value.text.isdigit() and operator.startswith((" ", '"')):
        return False
    is_call = re.fullmatch(r"[A-Za-z_][\w.]*[(\[](?:[A-Za-z_.,]*[)\]])?", value.text)
    is_member = re.fullmatch(r"[A-Za-z_]+(?:\.[A-Za-z_]\w*)+", value.text)
    is_in_data = name.isupper() or name.startswith("-") or before.endswith((";", "?", "&"))
    if operator == "=" and is_in_data and not is_call and not is_member:
        return True
    is_whole_line = _START_OF_A_SETTING.fullmatch(before) and _END_OF_A_SETTING.match(text, value.end)
    is_whole_cell = _END_OF_A_CELL.match(text, value.end) and _START_OF_A_CELL.fullmatch(before)
    if (is_whole_line or is_whole_cell) and operator in (": ", "=") and _ONE_PLAIN_WORD.fullmatch(value.text):
        return True
    is_variable = re.fullmatch(r"[a-z_]+\d", value.text) and not is_whole_line and " = " in operator
    return not is_variable and is_secret_unless_code(value.text, held)


def _passed(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    """`setPassword("…")` and `getenv("DB_PASSWORD", "…")`, but not a list of names or a prompt."""
    name, is_call = group(text, match), group(text, match, 2) == "("
    if is_call and not re.search(r"(?:^|\.)(?:set|with|[a-z]*_?(?:password|secret|token|api_?key)$)", name, re.I):
        return
    if (value := quoted_at(text, match.span(2)[1])) and len(name) <= 100:
        held, is_word = holds(name), re.fullmatch(r"[A-Za-z_ -]+\d?", value.text)
        if is_word and not (name.isupper() and line_before(text, match.span()[0]).endswith(('("', "('"))):
            held = min(held, Holds.TOKEN)
        if _is_named_secret(name, value, held):
            yield value.start, value.end


def _on_the_next_line(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    value = literal_at(text, match.span(2)[0])
    is_alone = value.quoted or _END_OF_A_SETTING.match(text, value.end)
    if is_alone and is_secret_unless_code(value.text, min(holds(group(text, match)[-100:]), Holds.TOKEN)):
        yield value.start, value.end


def _paired(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    """A hunk that changes the value has two of them after the one name."""
    held, position = holds(group(text, match)[-100:]), match.span()[1]
    while held and (field := _VALUE_FIELD.match(text, position)):
        value = literal_at(text, field.end())
        if is_secret(value.text, held) and (value.quoted or not re.match(r"[a-z_]+[.(]|[!*&]\w+$", value.text)):
            yield value.start, value.end
        position = value.end


def _paired_backwards(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    value = literal_at(text, match.span(1)[0])
    if is_secret(value.text, holds(group(text, match, 2)[-100:])):
        yield value.start, value.end


def _in_element(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    if is_secret(group(text, match, 2), holds(group(text, match)[-100:])):
        yield match.span(2)


def _in_prose(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    """`the password is …`, and the formats that put only a space between the two."""
    name, value = group(text, match), literal_at(text, match.span(2)[1])
    before = line_before(text, match.span()[0])
    held = _held(name, before)
    joint = group(text, match, 2).strip()
    if not value.quoted and _OPEN_TEMPLATE.search(before):
        return
    is_whole_line = not before.strip() and not joint and _END_OF_A_SETTING.match(text, value.end)
    is_directive = (
        name == "requirepass"
        or (is_whole_line and re.search(r"\d", value.text) and value.text.isalnum())
        or re.search(r"(?:\blogin \S+|^ENV|^\s*setx?(?: -\w+)?|configure set) +$", before)
    )
    if not is_directive:
        if re.fullmatch(r"[a-z\d]{1,12}(?:-[a-z]+)+", value.text):
            return
        is_stated = joint or value.quoted or re.fullmatch(r"[A-Za-z]{6,}\d{2,}", value.text)
        has_mixed_characters = re.search(r"\d", value.text) and re.search(r"[A-Za-z]", value.text)
        if not has_mixed_characters or is_uuid(value.text) or not is_secret_unless_code(value.text, held):
            return
        if not (is_stated and held is Holds.PASSWORD) and not re.fullmatch(r"\w+[!@#$]\w*", value.text):
            is_long = len(value.text) >= (12 if held is Holds.PASSWORD else 16)
            if not (is_long and re.fullmatch(r"[\w+/=!@#$%^&*-]+", value.text) and looks_generated(value.text)):
                return
    if is_secret(value.text, held):
        yield value.start, value.end


def _quoted_setting(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    """`:password "…"` and `rcon_password "…"`, but not a shell function such as `read_password "…"`."""
    name, value = group(text, match)[-100:], quoted_at(text, match.span(2)[0])
    if not value or has_word(name, CODE_WORDS) or not is_secret(value.text, holds(name)):
        return
    if name.startswith(":") or _END_OF_A_SETTING.match(text, value.end + 1):
        yield value.start, value.end


def _changed_to(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    value = literal_at(text, match.span()[1])
    is_phrase = re.fullmatch(r"[a-z]{4,}(?:-[a-z]{4,}){2,}", value.text) and not value.text.startswith("some")
    is_cited = value.quoted and text[value.end] != "`"
    has_number = re.search(r"\d\d", value.text) and is_secret_unless_code(value.text, Holds.PASSWORD)
    ends_a_clause = re.match(r"[,.;]?(?:$|[\n\"])|[,.;] | (?:and|so|for|on)\b", text[value.end : value.end + 6])
    if (is_cited or ((is_phrase or has_number) and ends_a_clause)) and is_secret(value.text, Holds.PASSWORD):
        yield value.start, value.end


def _key_of_a_login(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    """On its own, `key` mostly names an entry of a map."""
    start, value = match.span()[0], group(text, match)
    if _LOGIN_BEFORE.search(text[max(start - 120, 0) : start]) and is_secret(value, Holds.TOKEN):
        yield match.span(1)


def _after_a_user(text: str, match: RuleMatch) -> Iterator[ByteRange]:
    """`NEO4J_AUTH=user/password`, which a path can resemble."""
    value = literal_at(text, match.span(1)[0])
    user, _, password = value.text.partition("/")
    is_account = user in ("neo4j", "admin", "root")
    is_telling = len(password) >= 8 and re.search(r"[A-Za-z]{5}\d\d|\w[!@#%&]", password)
    is_likely = is_account or is_telling or looks_generated(password)
    if is_likely and "/" not in password and is_secret(password, Holds.PASSWORD):
        yield value.start + len(user) + 1, value.end


def _rule(keyword: str, joint: str, value: str, secrets: Callable[[str, RuleMatch], Iterator[ByteRange]]) -> Rule:
    return Rule(rf"([\w.-]*{keyword}[\w.-]*)({joint}){value}", secrets, rf"{keyword}[\w.-]*(?:{joint}){value}")


_ANY_KEYWORD = f"(?:{KEYWORD}|(?i:key))"

RULES = (
    _rule(KEYWORD, _OPERATOR, "", _assigned),
    Rule(rf"([\w.-]*{_WEAK_NAME})({_OPERATOR}){_LONG_LITERAL}", _assigned, f"{_WEAK_NAME}{_OPERATOR}{_LONG_LITERAL}"),
    _rule(KEYWORD, _ARGUMENT, _QUOTE, _passed),
    _rule(_ANY_KEYWORD, r"(?: (?:is|was|to|is now):?| +\|)? +", r"""["'`]?[^\s\d]*\d""", _in_prose),
    Rule(r"\b(requirepass|masterauth|password|[A-Z_]*PASSWORD)( +)", _in_prose),
    Rule(
        rf"""([\w.-]*{KEYWORD}[\w.-]*){_QUOTE}? ?[:=] ?{_NEXT_LINE}({_QUOTE}?{_LONG_VALUE})""",
        _on_the_next_line,
        rf"{KEYWORD}[\w.-]*{_QUOTE}? ?[:=] ?{_NEXT_LINE}",
    ),
    Rule(
        rf"(?:(?i:name|key){_QUOTE}? *[:=] *|--name |variable |secret set |<key>|<(?:param-)?[nN]ame>){_QUOTE}?"
        rf"([\w.:/-]*{_ANY_KEYWORD}[\w.-]*)",
        _paired,
    ),
    Rule(r"""[\s{](:[\w-]*password) +(\\?")""", _quoted_setting, r"""password +\\?["']"""),
    Rule(rf"""(?m)^{_GUTTER}(?:seta? )?(\w+_password) +(")""", _quoted_setting, r"""password +\\?["']"""),
    Rule(
        r"(?i:\b(?:changed|reset|set|updated|rotated) (?:[\w']+ ){0,3}(?:password|passphrase|passwd|pwd?) to:? )",
        _changed_to,
        "(?i:(?:password|passphrase|passwd|pwd?) to)",
    ),
    Rule(rf"\b[kK]ey{_QUOTE}? ?[:=] ?{_QUOTE}([A-Za-z0-9+/]{{24,}}=*){_QUOTE}", _key_of_a_login),
    Rule(rf"_AUTH(?:=|: )({_QUOTE}?\w+/)", _after_a_user),
    Rule(rf"- value: +(\S[^\n]*)\n[ \t]+name: +{_QUOTE}?([\w.-]+)", _paired_backwards, "- value: "),
    Rule(
        rf"<([\w:.-]*{_ANY_KEYWORD}[\w.-]*)(?: [^<>\n]*)?>(?:<!\[CDATA\[|<value>)?([^\s<]+?)(?:\]\]>)?</",
        _in_element,
        rf"</[\w:.-]*{_ANY_KEYWORD}",
    ),
)
