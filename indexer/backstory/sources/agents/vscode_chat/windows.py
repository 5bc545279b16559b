"""Which folders a chat was held in, when its window was on another machine, in WSL or in a container."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import FileTouch, Turn
from backstory.sources.toolkit import editors
from backstory.sources.toolkit.values import first_text, parse_json
from backstory.system import canonical_path, on_disk, relative_to

_LABEL = re.compile(r"(.+) \[([A-Z][^:\[\]]*)(?:: (.*))?\]", re.DOTALL)
_RESOLVERS = {"WSL": "wsl", "SSH": "ssh-remote"}
_CONTAINER = re.compile(r"vscode-remote://dev-container\+((?:[0-9a-f]{2})+)(?:@wsl\+[^/]*)?(/.*)", re.I | re.DOTALL)


class ServedWindow(Struct, frozen=True):
    """What VS Code's server knows of a window: a hash of its folder's URI, and a label such as `shop [SSH: build]`."""

    id: str
    label: str
    workspace_file: str

    @classmethod
    def of(cls, storage: Path) -> Self:
        meta = editors.window_file(storage / "meta.json")
        return cls(first_text(meta, "id"), first_text(meta, "name"), editors.uri_path(meta.get("configuration")))

    def proven_folder(self, candidates: Iterable[str]) -> str:
        """The one with this window's hash. The label tells the rest of the URI for most hosts, but for no container."""
        if not (label := _LABEL.fullmatch(self.label)) or label[2] not in _RESOLVERS or not label[3]:
            return ""
        authority = f"{_RESOLVERS[label[2]]}+{label[3]}".lower()
        return next((folder for folder in self._namesakes(candidates) if _hash(authority, folder) == self.id), "")

    def likely_folder(self, above_files: Iterable[str]) -> str:
        """Of the folders above a chat's files. A package often has the name of its project, so the outermost."""
        namesakes = self._namesakes(above_files)
        return self.proven_folder(namesakes) or min(namesakes, key=len, default="")

    def _namesakes(self, folders: Iterable[str]) -> list[str]:
        label = _LABEL.fullmatch(self.label)
        names = {canonical_path(name) for name in (self.label, label[1] if label else "") if name}
        return [folder for folder in folders if posixpath.basename(folder) in names]


class Mount(Struct, frozen=True):
    """A folder of this machine as a dev container saw it. The window's URI has both paths."""

    outside: str
    inside: str

    @classmethod
    def of(cls, storage: Path) -> Self | None:
        uri = unquote(first_text(editors.window_file(storage / "workspace.json"), "folder"))
        if not (container := _CONTAINER.fullmatch(uri)):
            return None
        origin = bytes.fromhex(container[1]).decode(errors="replace")
        outside = first_text(parse_json(origin), "hostPath") if origin.startswith("{") else origin
        is_here = outside and os.path.isdir(on_disk(canonical_path(outside)))
        return cls(canonical_path(outside), canonical_path(container[2])) if is_here else None

    def seen_from_outside(self, turn: Turn) -> Turn:
        if turn.call is None:
            return turn
        return replace(turn, call=replace(turn.call, touches=tuple(map(self._touch, turn.call.touches))))

    def path(self, inner: str) -> str:
        below = relative_to(inner, self.inside)
        return inner if below is None else canonical_path(below or ".", self.outside)

    def _touch(self, touch: FileTouch) -> FileTouch:
        return replace(touch, path=self.path(touch.path), moved_from=touch.moved_from and self.path(touch.moved_from))


def _hash(authority: str, folder: str) -> str:
    uri = f"vscode-remote://{quote(authority, errors='replace')}{quote(folder, errors='replace')}"
    return hashlib.md5(uri.encode(), usedforsecurity=False).hexdigest()
