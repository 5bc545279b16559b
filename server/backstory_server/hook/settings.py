"""Add our entries to Claude Code's personal settings, or take them out, and change nothing else."""

import json
import re
import shlex
import stat
import sys
from pathlib import Path
from typing import Any

from backstory.errors import BackstoryError
from backstory.system import write_atomically
from backstory_server.hook.events import DEADLINE_SECONDS

_OUR_COMMAND = re.compile(r"""(?:^|[\\/\s'"])backstory(?:\.exe|_server)?['"]? hook$""")
_GRACE_SECONDS = 3


def settings_file(workspace: Path) -> Path:
    return workspace / ".claude" / "settings.local.json"


def install(file: Path) -> bool:
    """Returns whether the file changed."""
    settings, text = _read(file)
    hooks = settings.setdefault("hooks", {})
    for event, deadline in DEADLINE_SECONDS.items():
        groups = hooks.setdefault(event, [])
        ours = [hook for group in groups for hook in _hooks_in(group) if _is_ours(hook)]
        for hook in ours:
            hook["command"] = _command()
        if not ours:
            groups.append({"hooks": [{"type": "command", "command": _command(), "timeout": deadline + _GRACE_SECONDS}]})
    return _write(file, settings, text)


def uninstall(file: Path) -> bool:
    """Returns whether the file changed."""
    settings, text = _read(file)
    hooks, removed = settings.get("hooks", {}), False
    for event in DEADLINE_SECONDS.keys() & hooks.keys():
        for group in [group for group in hooks[event] if any(map(_is_ours, _hooks_in(group)))]:
            removed = True
            group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
            if not group["hooks"]:
                hooks[event].remove(group)
            if not hooks[event]:
                del hooks[event]
    if removed and not hooks:
        del settings["hooks"]
    if removed and not settings and not file.is_symlink():
        file.unlink()
        return True
    return removed and _write(file, settings, text)


def _command() -> str:
    """By its full path, since an agent's PATH may lack it. Claude Code runs hooks in a POSIX shell, on Windows too."""
    script = Path(sys.executable).with_name("backstory" + Path(sys.executable).suffix * (sys.platform == "win32"))
    words = (
        [script.as_posix()] if script.exists() else [Path(sys.executable).as_posix(), "-P", "-m", "backstory_server"]
    )
    return shlex.join([*words, "hook"])


def _hooks_in(group: Any) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OUR_COMMAND.search(str(hook.get("command"))))


def _read(file: Path) -> tuple[dict[str, Any], str]:
    """The settings, and the text that they were read from."""
    try:
        text = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
        settings = json.loads(text) if text.strip() else {}
    except ValueError as error:
        raise BackstoryError(f"{file} was left as it is, since it is not valid JSON: {error}") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in DEADLINE_SECONDS):
        raise BackstoryError(f"{file} was left as it is, since its hooks are not laid out as Claude Code expects.")
    return settings, text


def _write(file: Path, settings: dict[str, Any], before: str) -> bool:
    if before.strip() and json.loads(before) == settings:
        return False
    indent = re.search(r"\n([ \t]+)", before)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    target = file.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
    write_atomically(
        target, text.replace("\n", "\r\n" if "\r\n" in before else "\n").encode(errors="backslashreplace"), mode
    )
    return True
