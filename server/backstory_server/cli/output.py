"""Results go to stdout, and notes and progress to stderr. Transcript text is printed on one line, without controls."""

import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar, cast

import click
import msgspec

from backstory.domain import Session
from backstory.progress import Progress, Report, Stage
from backstory.sources import agent_name
from backstory.text.dates import day
from backstory.text.plain import one_line
from backstory.text.titles import shown_title

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

_UUID_START = re.compile(r"[0-9a-fA-F]{8}-")
_SHORT_ID = 8
DETAIL_INDENT = " " * (_SHORT_ID + 2)
_IDS = ("session", "turn", "quoteHash")
_TIME_ORDERED_SHORT_ID = 13


Shown = TypeVar("Shown")


def hide_from_output(redact: Callable[[str], str] | None) -> None:
    """For the rest of the command, since agents run commands too."""
    click.get_current_context().meta[__name__] = redact


def hidden(value: Shown) -> Shown:
    """Text, or JSON's built-in types, but for the ids in them."""
    redact = click.get_current_context().meta.get(__name__)
    if redact is None or not isinstance(value, (str, dict, list, tuple)):
        return value
    if isinstance(value, dict):
        return cast(Shown, {name: each if name in _IDS else hidden(each) for name, each in value.items()})
    return cast(Shown, redact(value) if isinstance(value, str) else list(map(hidden, value)))


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(hidden(msgspec.to_builtins(value))), indent=2).decode())


def note(message: str) -> None:
    click.secho(one_line(message), err=True, fg="yellow")


def short_id(session: Session) -> str:
    """A version 7 UUID starts with the time, so its first digits are the same for a minute."""
    if not _UUID_START.match(session.id):
        return one_line(session.id)
    is_time_ordered = session.id[13:15] == "-7"
    return one_line(session.id[: _TIME_ORDERED_SHORT_ID if is_time_ordered else _SHORT_ID])


def print_session(session: Session, *facts: str, time: float | None = None, err: bool = False) -> None:
    details = " · ".join(filter(None, (agent_name(session.agent), day(time or session.updated), *facts)))
    title = click.style(one_line(hidden(shown_title(session))), bold=True)
    click.echo(
        f"{click.style(short_id(session), fg='cyan')}  {title}  {click.style(one_line(hidden(details)), dim=True)}",
        err=err,
    )


def print_detail(text: str, highlights: Sequence[tuple[int, int]] = ()) -> None:
    """An indented paragraph under a session's line. `highlights` point into the text, which is one line already."""
    if (shown := hidden(text)) != text:
        text, highlights = shown, ()
    indent, position = DETAIL_INDENT, 0
    width = max(min(shutil.get_terminal_size().columns, 120) - len(indent), 20)
    for line in textwrap.wrap(text if highlights else one_line(text), width):
        start = position = text.find(line, position)
        pieces: list[str] = []
        done = 0
        for first, last in (
            (max(a - start, 0), b - start) for a, b in highlights if a < start + len(line) and b > start
        ):
            pieces += (line[done:first], click.style(line[first:last], fg="yellow", bold=True))
            done = last
        click.echo(indent + "".join(pieces) + line[done:])
        position += len(line)


@contextmanager
def progress_bars(*, even_if_brief: bool = False) -> Iterator[Report]:
    """Bars on a terminal, and elsewhere one line a stage."""
    display = _ProgressDisplay(even_if_brief)
    try:
        yield display.show
    finally:
        if display.bars:
            display.bars.stop()


class _ProgressDisplay:
    def __init__(self, even_if_brief: bool) -> None:
        self._even_if_brief = even_if_brief
        self._stages: list[Stage] = []
        self.bars: Bars | None = None

    def show(self, progress: Progress) -> None:
        if 0 < progress.total < 20 and not self._even_if_brief:
            return
        is_new = progress.stage not in self._stages
        self._stages += [progress.stage] * is_new
        if not sys.stderr.isatty():
            if is_new:
                click.echo(f"{progress.stage}…", err=True)
            return
        self.bars = self.bars or _start_bars()
        if is_new:
            self.bars.add_task(progress.stage, amount="", total=None)
        task = self.bars.task_ids[self._stages.index(progress.stage)]
        self.bars.update(task, completed=progress.done, total=progress.total or None, amount=progress.amount)


def _start_bars() -> "Bars":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), "{task.fields[amount]}", TimeRemainingColumn(compact=True))
    bars = Progress(*columns, console=Console(stderr=True), transient=True)
    bars.start()
    return bars
