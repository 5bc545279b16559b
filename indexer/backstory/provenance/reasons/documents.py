"""The plans and reviews that a request names as files, as the session that wrote them left them."""

import re
from collections.abc import Iterator

from backstory.domain import Action, Turn
from backstory.library.library import Library
from backstory.library.touches import files_named, hunks_of, touches_of
from backstory.projects.scope import Scope

_DOCUMENT = re.compile(r"[\w.-]+\.md\b")
_MOST_DOCUMENTS, _OPENING = 2, 2000
_FRESH_SECONDS = 86400


def documents_named(library: Library, scope: Scope, turns: list[Turn], before: float, edited: str) -> Iterator[str]:
    """`edited` is the name of the file in question, which does not explain itself."""
    names = dict.fromkeys(name for turn in turns for name in _DOCUMENT.findall(turn.text[:_OPENING]) if name != edited)
    for name in list(names)[:_MOST_DOCUMENTS]:
        files = files_named(library, scope, name)
        touches = touches_of(library, scope, files[0]) if len(files) == 1 else []
        whole = [t for t in touches if t.action is Action.CREATE and t.may_have_happened and t.time < before]
        # A name such as `plan.md` is used again and again, and may since stand for a file that no session wrote.
        if whole and before - whole[-1].time <= _FRESH_SECONDS:
            yield "\n".join(hunk.text for hunk in hunks_of(library, whole[-1]))
