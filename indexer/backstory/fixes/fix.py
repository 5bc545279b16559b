"""Gather a failure's sequel: the agent's diagnosis, the edits, and the run that passed, if one did."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from backstory.domain import MAY_HAVE_HAPPENED, Action, Session, Turn
from backstory.fixes import causes
from backstory.fixes.causes import Cause, cause_in
from backstory.fixes.reruns import is_seen_to_pass, reruns, work_of
from backstory.library.library import Library
from backstory.library.threads import changes_of, turns_after
from backstory.search.index.passages import Field
from backstory.search.index.texts import Passage
from backstory.search.rank.same_error import holds_error
from backstory.system import relative_to
from backstory.text import error_lines
from backstory.text.plain import counted, one_line
from backstory.text.prose import without_emphasis

_TURNS_READ, _TURNS_OF_A_FIX, _TURNS_OF_A_FAILED_ATTEMPT = 300, 40, 10
_FILES_NAMED, _CHANGES_SHOWN, _MOST_STEPS = 5, 2, 3
_COMMAND_CHARACTERS, _CHANGE_CHARACTERS = 200, 110
_SCENERY = re.compile(r"\s*(?:#|(?:echo|cd|ls)\b[^&;]*$|$)")


class Alteration(Struct, frozen=True):
    file: str
    """Relative to the checkout."""
    removed: str
    added: str


class Fix(Struct, frozen=True):
    """All of it is what happened next in the failure's thread. That it was the cure is likely, and not known."""

    failure: Turn
    diagnosis: Cause | None
    changes: tuple[Alteration, ...]
    """Those to the files that the error names come first."""
    steps: tuple[Turn, ...]
    """The other commands that succeeded on the way."""
    passed: Turn | None
    gone_in: Turn | None
    """The first rerun that no longer printed the error. It may have failed for another reason."""

    @property
    def opening(self) -> Turn:
        """Where to begin reading."""
        return self.diagnosis.turn if self.diagnosis else self.failure

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(change.file for change in self.changes))

    def labelled(self) -> Iterator[tuple[str, str]]:
        yield "Failed", _command(self.failure)
        if self.diagnosis:
            yield "Agent said", one_line(without_emphasis(self.diagnosis.text), causes.CHARACTERS)
        shown = self.changes[:_CHANGES_SHOWN]
        yield from (("Edited", _change(change)) for change in shown)
        if others := [file for file in self.files if file not in (change.file for change in shown)]:
            more = f" and {counted(len(others) - _FILES_NAMED, 'more file')}" * (len(others) > _FILES_NAMED)
            yield "Also edited", ", ".join(others[:_FILES_NAMED]) + more
        yield from (("Ran", _command(step)) for step in self.steps)
        if self.gone_in and self.gone_in is not self.passed:
            yield "Got past it, to another error", _command(self.gone_in)
        yield ("Then passed", _command(self.passed)) if self.passed else ("Outcome", "never seen to pass")


def fix_of_passage(library: Library, passage: Passage) -> Fix | None:
    """None unless the passage is from a command's error lines."""
    if passage.field is not Field.ERROR or passage.turn is None:
        return None
    session, failure, error = passage.session, passage.turn, error_lines.headline(passage.text.split("\n"))
    later = turns_after(library, session, failure, _TURNS_READ)
    tried = list(reruns(failure, later))
    passed = next((number for number in tried if is_seen_to_pass(later[number], failure)), None)
    others = (number for number in tried if later[number].error and not holds_error(later[number].error, error))
    gone = min((number for number in (passed, next(others, None)) if number is not None), default=None)
    met = (number for number in tried if (gone is None or number < gone) and holds_error(later[number].error, error))
    attempt = _attempt(later, max(met, default=-1) + 1, gone)
    is_gone, between = gone is not None, later[attempt.start : attempt.stop]
    said = cause_in(later[: attempt.stop + 2 * (passed == attempt.stop)], attempt, error, is_gone=is_gone)
    if not (is_gone or said):
        between = []
    changes, steps = _changes(library, session, between, error), tuple(filter(_is_step, between))[:_MOST_STEPS]
    passing, gone_in = (None if number is None else later[number] for number in (passed, gone))
    return Fix(failure, said, changes, steps, passing, gone_in)


def _attempt(later: Sequence[Turn], start: int, gone: int | None) -> range:
    """Where the error never went, only the next few turns are known to be about it, up to a prompt or another error."""
    if gone is not None:
        return range(start, min(gone, start + _TURNS_OF_A_FIX))
    soon = range(start, min(start + _TURNS_OF_A_FAILED_ATTEMPT, len(later)))
    ends = (number for number in soon if later[number].is_prompt or later[number].error)
    return range(start, next(ends, soon.stop))


def _is_step(turn: Turn) -> bool:
    return turn.has_passed and bool(work_of(turn)) and not (turn.call and (turn.call.touches or turn.call.commits))


def _changes(library: Library, session: Session, turns: Sequence[Turn], error: str) -> tuple[Alteration, ...]:
    checkout, changes = library.checkout_of(session), []
    for turn in turns:
        if turn.call and turn.call.outcome in MAY_HAVE_HAPPENED:
            for number, touch in enumerate(turn.call.touches):
                if touch.action is not Action.READ:
                    lines = [line for hunk in changes_of(library, session, turn, number) for line in hunk.lines()]
                    removed, added = ("\n".join(text for mark, text in lines if mark == sign) for sign in "-+")
                    changes.append(Alteration(relative_to(touch.path, checkout) or touch.path, removed, added))
    return tuple(sorted(changes, key=lambda change: posixpath.basename(change.file) not in error))


def _change(change: Alteration) -> str:
    sides = (("−", change.removed), ("+", change.added))
    shown = [f"{sign} {one_line(text, _CHANGE_CHARACTERS)}" for sign, text in sides if text.strip()]
    return "  ".join([change.file, *shown])


def _command(turn: Turn) -> str:
    """A long script is shown without the lines that only set the scene."""
    lines = turn.run.command.split("\n") if turn.run else [turn.text]
    if sum(map(len, lines)) > _COMMAND_CHARACTERS:
        lines = [line for line in lines if not _SCENERY.match(line)] or lines
    return one_line(" ⏎ ".join(lines), _COMMAND_CHARACTERS)
