"""OpenCode's planning agent writes its plan into a file, with the tools that write any other."""

import re

from backstory.domain import Action, Hunk
from backstory.sources.toolkit import calls
from backstory.sources.toolkit.calls import Request, Result

_PLAN_FILE = re.compile(r"/\.?opencode/plans/[^/]+\.md$")


class Draft:
    """The plan as the session's edits have left it."""

    def __init__(self) -> None:
        self._text = self._taken = ""

    def follow(self, request: Request) -> None:
        if request.tool not in (calls.Tool.WRITE, calls.Tool.EDIT, calls.Tool.PATCH):
            return
        for touch in calls.describe(request, Result()).touches:
            for hunk in touch.hunks if _PLAN_FILE.search(touch.path) else ():
                before, after = _side(hunk, " -"), _side(hunk, " +")
                if touch.action in (Action.CREATE, Action.OVERWRITE):
                    self._text = after
                elif before:
                    self._text = self._text.replace(before, after, -1 if request.arguments.get("replaceAll") else 1)

    def take(self) -> str:
        """Empty if it has not changed since it was last taken."""
        is_new, self._taken = self._text != self._taken, self._text
        return self._text if is_new else ""


def _side(hunk: Hunk, marks: str) -> str:
    return "\n".join(line for mark, line in hunk.lines() if mark in marks)
