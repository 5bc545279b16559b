"""What can be added to one of an agent's files."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct


class Receipt(Struct):
    """What an undo cannot tell from the file itself. It holds none of the file's content."""

    made_file: bool = False
    made_root: bool = False
    """Of a JSON file, the outer braces."""
    made_version: bool = False
    found_empty: dict[str, str] = {}
    """The objects and arrays that we were the first to fill, each with the white space that it held."""


class UnfitFileError(Exception):
    """Says why a file cannot be changed, as the end of a sentence."""


@dataclass(frozen=True)
class Part(ABC):
    """Both methods give the text back as it is if there is nothing to do, and bring the receipt up to date."""

    file: Path
    note: str = field(default="", kw_only=True)
    """What the user should know before it is added."""

    @abstractmethod
    def added_to(self, text: str, receipt: Receipt) -> str: ...

    @abstractmethod
    def removed_from(self, text: str, receipt: Receipt) -> str: ...


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
