"""Complete the filter that is being typed."""

import posixpath
from collections import Counter

from backstory.library.library import Library
from backstory.library.touches import ProjectFile, files_below
from backstory.projects.scope import Scope
from backstory.search.query.parsing import COMMANDS, ERRORS

_AGES = ["today", "yesterday", "1w", "1m", "1y"]
_FIXED_VALUES = {"since": _AGES, "after": _AGES, "before": _AGES, "by": ["me"], "in": [ERRORS, COMMANDS]}
_NAMES = ("agent", "branch", "file", "since", "before", "by", "in")
_MOST = 8


def completions(library: Library, scope: Scope, typed: str) -> list[str]:
    """What could replace the last word."""
    last = "" if not typed or typed[-1].isspace() else typed.split()[-1].lower()
    name, colon, start = last.partition(":")
    if not colon:
        return [
            f"{each}:" for each in _NAMES if len(name) > 1 and each.startswith(name) and (name != each or len(each) > 2)
        ]
    values = _values(library, scope, name)
    if start in map(str.lower, values):
        return []
    fitting = (value for value in values if start.strip('"') in value.lower())
    best = sorted(fitting, key=lambda value: not posixpath.basename(value).lower().startswith(start))[:_MOST]
    return [f'{name}:"{value}"' if " " in value else f"{name}:{value}" for value in best]


def _values(library: Library, scope: Scope, name: str) -> list[str]:
    match name:
        case "agent":
            return [agent for agent, _ in Counter(library.session_counts(scope)).most_common()]
        case "branch":
            return list(dict.fromkeys(session.branch for session in library.sessions(scope) if session.branch))
        case "file" | "path":
            roots = (ProjectFile(project, "") for project in scope.projects)
            return [file.path for root in roots for file in files_below(library, scope, root)]
    return _FIXED_VALUES.get(name, [])
