"""Where a session took a line from, if it only moved it."""

import re
from collections.abc import Iterator

from backstory.commits.writings import Writing
from backstory.library.fingerprints import line_keys
from backstory.library.library import Library
from backstory.library.touches import ProjectFile, Touch, changes_with, holding, touches_by
from backstory.projects.scope import Scope
from backstory.provenance.lines.tracing import Trace

_REACH = 4
_FEWEST_LINES, _FEWEST_CHARACTERS = 3, 80
"""Of the lines within reach, how much must have come along."""
_WORD = re.compile(r"\w{4,}", re.ASCII)


def first_writing(
    library: Library, scope: Scope, trace: Trace, line: int, mover: Touch
) -> tuple[ProjectFile, Touch] | None:
    """The file that the line was in before, and the edit of another session that wrote it there."""
    lines = trace.blame.lines
    near = range(max(line - _REACH, 0), min(line + _REACH + 1, len(lines)))
    for source, until in _sources(library, scope, trace, lines[line], mover):
        earlier = [touch for touch in trace.writes_of(source) if touch.time < until]
        # Only edits that hold these lines can have written them, and to replay the others would take most of a hover.
        others = [touch for touch in earlier if touch.session_key != mover.session_key]
        if not holding(library, others, [_longest_word(lines[line])]):
            continue
        blame = trace.blame_by(holding(library, earlier, filter(None, (_longest_word(lines[each]) for each in near))))
        credit, along = blame.credit(line), [lines[each].strip() for each in near if blame.credit(each)]
        is_a_block = len(along) >= _FEWEST_LINES and sum(map(len, along)) >= _FEWEST_CHARACTERS
        if credit and is_a_block and credit.touch.session_key != mover.session_key:
            return source, credit.touch
    return None


def _sources(
    library: Library, scope: Scope, trace: Trace, text: str, mover: Touch
) -> Iterator[tuple[ProjectFile, float]]:
    """Each with the time at which it last held the line: where the session took it out, or read it and it is gone."""
    (key,), word = line_keys(text), _longest_word(text)
    found: set[ProjectFile] = set()
    for file, time, hunks in changes_with(library, scope, mover.session_key, word) if word else ():
        if file.project is trace.file.project and file not in found and (False, key) in Writing.of_hunks(hunks).lines:
            found.add(file)
            yield file, min(time, mover.time)
    for file in trace.vanished_likes:
        if any(touch.may_have_happened for touch in touches_by(library, scope, file, mover.session_key)):
            yield file, mover.time


def _longest_word(text: str) -> str:
    return max(_WORD.findall(text), key=len, default="")
