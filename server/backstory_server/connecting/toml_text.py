"""Add a table to the end of a TOML text, or cut one out. tomlkit would move blank lines, and drop comments with it."""

import re
import tomllib
from typing import Any

import tomlkit

from backstory_server.connecting.part import UnfitFileError, newline_of

_KEYS = r"""(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w. \t-])+"""
_HEADER = re.compile(rf"^[ \t]*\[\[?{_KEYS}\]\]?[ \t]*(?:#.*)?\r?$", re.MULTILINE)
_LAST_REMARKS = re.compile(r"(?<=\n)(?:[ \t]*(?:#[^\n]*+)?\r?(?:\n|\Z))*+\Z")


class TomlText:
    def __init__(self, text: str) -> None:
        self.text, self._newline = text, newline_of(text)
        try:
            self.value: dict[str, Any] = tomllib.loads(text, parse_float=str)  # As a float, nan would equal nothing.
        except (ValueError, RecursionError) as error:
            raise UnfitFileError(f"it is not valid TOML: {error}") from None

    def add(self, keys: tuple[str, str], value: dict[str, Any]) -> None:
        group, name = keys
        table = tomlkit.dumps({group: {name: value}}).replace("\n", self._newline)
        if self.text.endswith("\n"):
            table = self._newline + table
        elif self.text:
            table = self._newline * 2 + table.removesuffix(self._newline)
        self.value.setdefault(group, {})[name] = value
        self._accept(self.text + table, group)

    def replace(self, keys: tuple[str, str, str], value: object) -> None:
        group, name, key = keys
        document: Any = tomlkit.parse(self.text)
        document[group][name][key] = self.value[group][name][key] = value
        self._accept(tomlkit.dumps(document), group)

    def remove(self, keys: tuple[str, str]) -> None:
        """The comments at its end stay, since they are about what follows."""
        group, name = keys
        text, next_start = self.text, len(self.text)
        for header in reversed(list(_HEADER.finditer(text))):
            if re.sub(r"""[\s"'\[]""", "", header[0]).startswith((f"{group}.{name}]", f"{group}.{name}.")):
                remarks = _LAST_REMARKS.search(text, header.start(), next_start)
                text = self._joined(text[: header.start()], text[remarks.start() if remarks else next_start :])
                if not remarks:
                    text = text.removesuffix(self._newline)
            next_start = header.start()
        del self.value[group][name]
        self._accept(text, group)

    def _joined(self, before: str, after: str) -> str:
        return (before.removesuffix(self._newline) if before.endswith(("\n\n", "\n\r\n")) else before) + after

    def _accept(self, text: str, group: str) -> None:
        """Only if it says what was meant, which an inline table or a header within a string can prevent."""
        try:
            is_as_meant = {group: {}} | tomllib.loads(text, parse_float=str) == {group: {}} | self.value
        except ValueError:
            is_as_meant = False
        if not is_as_meant:
            raise UnfitFileError(f"its {group} are not written as tables of their own, such as [{group}.name]")
        self.text = text
