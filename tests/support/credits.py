"""Ask the engine who wrote a buffer, and record changes as agents without Claude Code's patches do."""

from textwrap import dedent

from backstory.domain import FileTouch, Outcome, Role, ToolCall
from backstory.library.places import visits_of
from backstory.library.writing.saving import save
from backstory.provenance.why import saved_text
from backstory.sources.reader import Reading
from backstory.sources.toolkit import turns
from backstory.system import canonical_path
from support.sandbox import DAY, START


def opened(box, name, text=None, folder=None):
    """Index, and return the entry point, the file and its text."""
    provenance, path = (
        box.index(folder or box.project).provenance,
        canonical_path(str((folder or box.project) / name)),
    )
    return provenance, provenance.file(path), saved_text(path) if text is None else text


def credits(box, name, text=None, folder=None):
    """One character a line: the first of its session's id, `.` if it has none, or a space for a blank line."""
    provenance, file, text = opened(box, name, text, folder)
    spans = provenance.lines(file, text)
    ids = {line: span.author.session.id[0] for span in spans for line in range(span.first, span.last + 1)}
    return "".join(ids.get(number, ".") if line.strip() else " " for number, line in enumerate(text.splitlines()))


def stories(box, name, needle, text=None):
    """For the first line that holds `needle`."""
    provenance, file, text = opened(box, name, text)
    return provenance.why_line(file, text, text[: text.index(needle)].count("\n"))


def by_hand(box, name, text):
    (box.project / name).parent.mkdir(parents=True, exist_ok=True)
    (box.project / name).write_text(dedent(text), encoding="utf-8", newline="\n")


def record(box, session, day, name, action, hunks, outcome=Outcome.APPLIED):
    """Save a session of one request and one call straight into the library."""
    library, time = box.index().library, START + DAY * day
    call = ToolCall("edit", outcome, (FileTouch(canonical_path(str(box.project / name)), action, tuple(hunks)),))
    said = (
        turns.message(f"{session}0", Role.USER, f"Rework {name} as we discussed", time),
        turns.tool_call(f"{session}1", call, name, time + 1),
    )
    reading = Reading(session=session, turns=said, visits=((str(box.project), "main"),))
    with library.writing():
        library.places.record(session, visits_of(reading.visits, said))
        save(library, "codex", reading, time)
