"""Name what each decision is about: a file or folder with enough decisions to fill a section, or else its session."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from backstory.decisions.lookup.criteria import MAJOR
from backstory.domain import Session
from backstory.domain.decisions import Decision
from backstory.text.plain import one_line
from backstory.text.titles import shown_title

OTHER = "Other"

_Path = tuple[str, ...]
"""A project's name, then the steps from its root. A folder's step ends with a slash."""

_FOLLOWS_THE_CODE = re.compile(
    r"(?:^|[/._-])(?:tests?|specs?|e2e|lock|changeset)(?:$|[/._-])|\.(?:md|txt|sum)$", re.IGNORECASE
)
_FEWEST = 2


class Subjects:
    """They depend on all the decisions of a scope, and on no list's filters, order or length."""

    def __init__(self, decisions: Iterable[tuple[Session, Decision]], project_of: Callable[[Session], str]) -> None:
        made = list(decisions)
        sessions = {session.id: session for session, _ in made}
        self._projects = {id: project_of(session) for id, session in sessions.items()}
        self._names_projects = len(set(self._projects.values())) > 1
        self._files: dict[str, list[str]] = {}
        for _, decision in made:
            self._files.setdefault(decision.session, []).extend(decision.files)
        major = [decision for _, decision in made if MAJOR.admits(decision)]
        paths = [self._path_of(decision) for decision in major]
        self._sections = _sections(paths, fewest=max(round(math.sqrt(len(major)) / 2), _FEWEST))
        homeless = Counter(decision.session for decision in major if not self._section_of(decision))
        # A title that several sessions share is a template's or a command's, and names no subject.
        uses = Counter(shown_title(session) for session in sessions.values())
        self._titles = {
            id: title
            for id, count in homeless.items()
            if count >= _FEWEST and uses[title := shown_title(sessions[id])] == 1
        }

    def of(self, decision: Decision) -> str:
        if section := self._section_of(decision):
            project, path = section[0], "".join(section[1:])
            return one_line(f"{project}: {path}" if self._names_projects else path)
        title = self._titles.get(decision.session)
        return f"Session “{one_line(title)}”" if title else OTHER

    def _section_of(self, decision: Decision) -> _Path | None:
        return next((path for path in _outwards(self._path_of(decision)) if path in self._sections), None)

    def _path_of(self, decision: Decision) -> _Path:
        """One that led to no edit goes with the folder in which the others of its session did."""
        file = _main_file(decision.files or self._files.get(decision.session, ()))
        steps = re.findall(r"[^/]*/|[^/]+" if decision.files else r"[^/]*/", file)
        return self._projects.get(decision.session, ""), *steps


def by_subject(decisions: Iterable[Decision], subjects: Subjects) -> dict[str, list[Decision]]:
    """Each subject stands where its first decision did, and the rest come last."""
    groups: dict[str, list[Decision]] = {}
    for decision in decisions:
        groups.setdefault(subjects.of(decision), []).append(decision)
    return dict(sorted(groups.items(), key=lambda group: group[0] == OTHER))


def _main_file(files: Iterable[str]) -> str:
    """The commonest, or else the first. Tests, notes and lock files count only where there is nothing else."""
    counts = Counter(files)
    return max(counts, key=lambda file: (not _FOLLOWS_THE_CODE.search(file), counts[file]), default="")


def _sections(paths: list[_Path], fewest: int) -> set[_Path]:
    """From the deepest up, a path becomes a section if enough is left in it, and otherwise hands that to its folder."""
    left, sections = Counter(paths), set()
    for depth in range(max(map(len, paths), default=0), 1, -1):
        for path in [path for path in left if len(path) == depth]:
            # Above such as `src/auth/` there is only a name that says nothing.
            is_outermost = depth == 2 or (depth == 3 and path[-1].endswith("/"))
            if left[path] >= (_FEWEST if is_outermost else fewest):
                sections.add(path)
            else:
                left[path[:-1]] += left[path]
    return sections


def _outwards(path: _Path) -> Iterator[_Path]:
    return (path[:depth] for depth in range(len(path), 1, -1))
