"""What the argument of `why` names."""

import os
import re

import click
from msgspec import Struct

from backstory_server.paths import named_file

_WITH_LINES = re.compile(r"(?P<name>.+?)(?::|#L)(?P<first>\d{1,9})(?:[-–,]L?(?P<last>\d{1,9})|:\d+)?:?")


class Target(Struct, frozen=True):
    name: str
    path: str
    lines: range | None
    """From 0."""

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)


def target_of(typed: str, workspace: str) -> Target:
    found = None if os.path.exists(named_file(typed, workspace)) else _WITH_LINES.fullmatch(typed)
    if found is None:
        return Target(typed, named_file(typed, workspace), None)
    first, last = sorted((int(found["first"]), int(found["last"] or found["first"])))
    if first == 0:
        raise click.UsageError("Lines count from 1.")
    return Target(found["name"], named_file(found["name"], workspace), range(first - 1, last))
