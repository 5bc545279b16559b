"""What happens to a turn on its way into the library: secrets go, then sizes are capped."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from backstory.domain import Choice, Commit, FileTouch, Kind, ToolCall, Turn
from backstory.redaction.key_files import is_key_file
from backstory.system import canonical_path
from backstory.text.plain import one_line, printable

MAX_MESSAGE_CHARACTERS = 200_000
_TOOL_LINE_CHARACTERS = 160

_MAY_WRITE = re.compile(r"(?<![2&])>|\b(?:tee|sed|Set-Content|Add-Content)\b")

Redact = Callable[[str], str]


def clean(turn: Turn, redact: Redact) -> Turn:
    if turn.call is not None:
        # The lines after the first are a script's body or a here-document, which may be a key file's content.
        subject = redact(_first_command(turn.text))
        writes_key_file = _MAY_WRITE.search(subject) and any(map(is_key_file, re.split(r"[\s\"'<>;|&]+", subject)))
        line = "(writes a file of secrets)" if writes_key_file else one_line(subject, _TOOL_LINE_CHARACTERS)
        return replace(turn, text=line, call=_clean_call(turn.call, redact))
    text = redact(turn.text)
    if (excess := len(text) - MAX_MESSAGE_CHARACTERS) > 100:
        text = f"{text[:MAX_MESSAGE_CHARACTERS]}\n\n[{excess:,} more characters were not saved]"
    if turn.kind is Kind.ANSWER:
        return replace(turn, text=text, choices=tuple(_clean_choice(choice, redact) for choice in turn.choices))
    return replace(turn, text=text)


def clean_foreign(turn: Turn, redact: Redact) -> Turn:
    """For a turn that no reader of ours has made."""
    call = turn.call
    if call and call.touches:
        touches = (
            replace(
                touch, path=canonical_path(touch.path), moved_from=touch.moved_from and canonical_path(touch.moved_from)
            )
            for touch in call.touches
        )
        call = replace(call, touches=tuple(touches))
    id = re.sub(r"\W", "_", turn.id[:64]) or "_"
    return clean(replace(turn, id=id, text=printable(turn.text), call=call), redact)


def safe_id(session: str) -> str:
    """Ids come from untrusted files, and go into links and commands."""
    return re.sub(r"^-|[^\w.-]", "_", session[:128]) or "_"


def _first_command(script: str) -> str:
    lines = [line for line in script.split("\n", 20)[:20] if line.strip()] or [""]
    return next((line for line in lines if not line.startswith("#")), lines[0])


def _clean_call(call: ToolCall, redact: Redact) -> ToolCall:
    if not (call.touches or call.commits or call.todos):
        return call
    return replace(
        call,
        touches=tuple(_clean_touch(touch, redact) for touch in call.touches),
        commits=tuple(Commit(commit.hash, one_line(redact(commit.subject), 200)) for commit in call.commits),
        todos=tuple(replace(todo, key=redact(todo.key), text=one_line(redact(todo.text), 300)) for todo in call.todos),
    )


def _clean_touch(touch: FileTouch, redact: Redact) -> FileTouch:
    hunks = () if is_key_file(touch.path) else tuple(replace(hunk, text=redact(hunk.text)) for hunk in touch.hunks)
    return FileTouch(redact(touch.path), touch.action, hunks, touch.moved_from and redact(touch.moved_from))


def _clean_choice(choice: Choice, redact: Redact) -> Choice:
    question, answer, reason, *alternatives = (
        redact(printable(text)) for text in (choice.question, choice.answer, choice.reason, *choice.alternatives)
    )
    return Choice(question, answer, reason, tuple(alternatives))
