"""What became of a reply's edits, by the notes that Aider wrote after it."""

import posixpath
import re
from collections.abc import Iterator

from msgspec.structs import replace

from backstory.domain import Action, FileTouch, Outcome
from backstory.sources.agents.aider.edits import Edit

_APPLIED = re.compile(r"Applied edit to (.+)")
_DECLINED = re.compile(r"Skipping edits to (.+)(?<! gitignore spec\.)$")
_MISMATCH = re.compile(r"failed to exactly match lines in (.+)\n<{7} SEARCH\n((?:.*\n)*?)={7}\n")
_OTHERS_APPLIED = re.compile(r"^# The other \d+ SEARCH/REPLACE blocks? were applied successfully", re.MULTILINE)


def settle(edits: list[Edit], notes: list[str], *, is_over: bool) -> Iterator[tuple[FileTouch, Outcome]]:
    """Until the exchange `is_over`, Aider may be waiting for the user's leave."""
    applied, declined = (
        [found[1].replace("\\", "/") for found in map(pattern.match, notes) if found]
        for pattern in (_APPLIED, _DECLINED)
    )
    report = "\n".join(notes)
    mismatches = _MISMATCH.findall(report) if _OTHERS_APPLIED.search(report) else None
    is_undecided = not is_over or "some hunks did apply successfully" in report
    unexplained = dict.fromkeys(applied)
    for edit in edits:
        if _named_in(declined, edit.touch):
            yield edit.touch, Outcome.REJECTED
        elif path := _named_in(applied, edit.touch):
            unexplained.pop(path, None)
            yield edit.touch if edit.touch.moved_from else replace(edit.touch, path=path), Outcome.APPLIED
        elif mismatches is not None:
            has_failed = any(old == edit.search and _named_in([path], edit.touch) for path, old in mismatches)
            yield edit.touch, Outcome.FAILED if has_failed else Outcome.APPLIED
        else:
            yield edit.touch, Outcome.UNKNOWN if is_undecided else Outcome.FAILED
    yield from ((FileTouch(path, Action.EDIT), Outcome.APPLIED) for path in unexplained)


def _named_in(paths: list[str], touch: FileTouch) -> str:
    """Aider finds a file that the model put in the wrong folder, or in none."""
    written = (touch.moved_from or touch.path).replace("\\", "/")
    alike = [path for path in paths if posixpath.basename(path) == posixpath.basename(written)]
    return written if written in alike else alike[0] if len(set(alike)) == 1 else ""
