"""Which folders a window had open, in VS Code and the editors derived from it."""

import posixpath
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from backstory.sources.toolkit.jsonl import read_object
from backstory.sources.toolkit.values import as_objects, as_text, field, first_text, parse_json
from backstory.system import canonical_path, on_disk
from backstory.text.plain import decode_file

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|,(?=\s*[\]}])')


def workspace_folders(storage: Path) -> list[str]:
    """The folders of the window whose state is in `workspaceStorage/<hash>`."""
    description = window_file(storage / "workspace.json")
    return opened_folders(uri_path(description.get("folder") or description.get("workspace")))


def window_file(path: Path) -> dict[str, Any]:
    """Empty if the window has no such file."""
    try:
        return read_object(path)
    except OSError:
        return {}


def opened_folders(path: str) -> list[str]:
    """A window opens a folder, or a file that lists several."""
    if not path.endswith((".code-workspace", "/workspace.json")):
        return [path] if path else []
    parent = posixpath.dirname(path)
    try:
        text = decode_file(Path(on_disk(path)).read_bytes(), "replace")
    except OSError:
        return [parent]
    listed = field(parse_json(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))), "folders")
    names = (first_text(folder, "path", "uri") for folder in as_objects(listed))
    return [canonical_path(name, parent) for name in names if name] or [parent]


def uri_path(uri: Any) -> str:
    """The canonical path of a URI, given as text or as the editor serialises it."""
    if field(uri, "scheme") == "file" and (host := first_text(uri, "authority")):
        return canonical_path(f"//{host}{first_text(uri, 'path')}")
    if field(uri, "scheme") == "vscode-remote" and first_text(uri, "path").startswith("/"):
        host, path = (quote(first_text(uri, part), errors="replace") for part in ("authority", "path"))
        return canonical_path(f"vscode-remote://{host}{path}")
    path = as_text(uri) or first_text(uri, "path", "fsPath", "external")
    return path and canonical_path(path)
