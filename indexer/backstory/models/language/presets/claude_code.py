from backstory.models.language.presets.preset import ROLE, Preset
from backstory.models.language.workroom import Workroom

_ARGUMENTS = (
    *("--print", "--output-format", "text", "--system-prompt", ROLE, "--no-session-persistence"),
    # Unlike `--bare`, safe mode keeps a subscription's sign-in.
    *("--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
)
# Even without tools, `@path` in a prompt would send that file along.
_VARIABLES = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


def _ask(room: Workroom, prompt: str, model_arguments: list[str]) -> str:
    finished = room.put(prompt, [*_ARGUMENTS, *model_arguments], _VARIABLES)
    room.check(finished, reason=finished.output.strip())
    return finished.output


PRESET = Preset(name="Claude Code", vendor="Anthropic", program="claude", ask=_ask)
