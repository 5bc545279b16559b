"""What happens to a turn on its way into the library: secrets go, then sizes are capped."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from backstory.domain import Choice, Commit, FileTouch, Kind, Run, ToolCall, Turn
from backstory.redaction.key_files import is_key_file, may_name_key_file, names_key_file
from backstory.system import canonical_path
from backstory.text import error_lines
from backstory.text.plain import one_line, printable, shorten

MAX_MESSAGE_CHARACTERS = 200_000
COMMAND_CHARACTERS = 2000
_TOOL_LINE_CHARACTERS = 160
_WRITES_SECRETS = "(writes a file of secrets)"
_REST_LEFT_OUT = "(the rest is left out, since it names a file of secrets)"

_MAY_WRITE = re.compile(r"(?<![2&])>(?!\s*/dev/null|&)|<<|\b(?:tee|sed|write\w*|Set-Content|Add-Content|Out-File)\b")
_VARIABLE = re.compile(r"(?:export |declare -x )?[A-Z][A-Z0-9_]*=")
_NAME_BEFORE_A_QUOTE = re.compile(r"(?<!\S)([^\s:]+)(?::(?! No such file)|-\d+-)")

Redact = Callable[[str], str]


def clean(turn: Turn, redact: Redact) -> Turn:
    if turn.call is not None:
        call = _clean_call(turn.call, redact)
        # Only a command's later lines are known to be a script. Those of any other subject may be a file's content.
        subject = call.run.command if call.run else _clean_command(_first_line(turn.text), redact)
        return replace(turn, text=_tool_line(subject), call=call)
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


def without_errors(turn: Turn) -> Turn:
    if turn.call is None or turn.call.run is None:
        return turn
    return replace(turn, call=replace(turn.call, run=replace(turn.call.run, error="", output="")))


def _first_line(text: str) -> str:
    return text.lstrip().partition("\n")[0]


def _tool_line(subject: str) -> str:
    lines = [line for line in subject.split("\n") if line.strip()]
    return one_line(" ⏎ ".join([line for line in lines if not line.startswith("#")] or lines), _TOOL_LINE_CHARACTERS)


def _clean_command(command: str, redact: Redact) -> str:
    if _may_write_secrets(command):
        first = _first_line(command)
        command = _WRITES_SECRETS if _may_write_secrets(first) else f"{first}\n{_REST_LEFT_OUT}"
    return shorten(printable(redact(command)).strip(), COMMAND_CHARACTERS)


def _may_write_secrets(script: str) -> bool:
    return bool(_MAY_WRITE.search(script)) and names_key_file(script)


def _clean_run(run: Run, redact: Redact) -> Run:
    """Output is redacted whole before lines are picked, since a key is known by the lines around it."""
    if not run.output:
        error = redact(printable(run.error))
    elif names_key_file(run.command):
        error = ""
    else:
        lines = error_lines.output_lines(redact(printable(run.output)))
        error = error_lines.excerpt("\n".join(line for line in lines if not _may_show_settings(line)))
    purpose = one_line(redact(run.purpose), _TOOL_LINE_CHARACTERS)
    return Run(_clean_command(run.command, redact), purpose, run.status, error)


def _may_show_settings(line: str) -> bool:
    """As `env` prints them, or as grep and a shell quote a key file after its name."""
    names = _NAME_BEFORE_A_QUOTE.findall(line[:500]) if may_name_key_file(line) else ()
    return bool(_VARIABLE.match(line)) or any(map(is_key_file, names))


def _clean_call(call: ToolCall, redact: Redact) -> ToolCall:
    if not (call.touches or call.commits or call.todos or call.run):
        return call
    return replace(
        call,
        run=call.run and _clean_run(call.run, redact),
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
