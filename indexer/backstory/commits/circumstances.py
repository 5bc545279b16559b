"""What sessions were doing when a commit was made, which tells of it where no edit is recorded."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from backstory.commits.matching_edits import CLOCK_SLACK
from backstory.domain import Action, Outcome, Turn
from backstory.library.library import Library, StoredTurn
from backstory.library.threads import turns_between
from backstory.projects.repository import FileChange, GitCommit
from backstory.projects.scope import Scope
from backstory.sources.toolkit.shell_work import real_work_in

_LONGEST_COMMAND_SECONDS, _QUICK_COMMAND_SECONDS = 600, 20
_LEAD_UP_SECONDS, _LONGEST_CALL_SECONDS, _JUST_BEFORE_SECONDS = 2 * 3600, 3600, 300
_DELEGATING = re.compile(r"(?i)^task$|agent")
_SHORTEST_SUBJECT = 8
_NAMED_SHARE = 0.5
_COMMITS = re.compile(r"(?:^|[;&|(\n]) *git(?: -[cC] \S+)* (?:commit|cherry-pick|revert)\b(?P<rest>[^\n;&|]*)")
_GIVES_A_MESSAGE = re.compile(r" (?:-[a-z]*m|--message)")
_IN_PLACE = re.compile(r"\b(?:sed|yq) (?:-\w+ )*(?:-\w*i|--in-?place)")
_NAME = re.compile(r"[\w.-]*\w")


def committers(library: Library, scope: Scope, commit: GitCommit) -> dict[int, StoredTurn]:
    """By session key, the command that made the commit, or the one that it was rebased from."""
    found: dict[int, StoredTurn] = {}
    for time in dict.fromkeys((commit.committed, commit.authored)):
        around = turns_between(library, scope, time - _LONGEST_COMMAND_SECONDS, time + CLOCK_SLACK)
        found |= {stored.session_key: stored for stored in around if _makes(stored.turn, commit)}
    return found


def namers(
    library: Library, scope: Scope, commit: GitCommit, changes: Sequence[FileChange]
) -> Iterator[tuple[StoredTurn, list[str]]]:
    """For each session that was at work and had named most of the commit's files: its best such turn, and the files.

    So it is with `sed`, with generators, and with subagents whose transcripts are gone.
    """
    paths: dict[str, list[str]] = defaultdict(list)
    for change in changes:
        paths[posixpath.basename(change.path)].append(change.path)
    named: dict[int, list[tuple[StoredTurn, set[str]]]] = defaultdict(list)
    last: dict[int, Turn] = {}
    working: set[int] = set()
    for stored in turns_between(library, scope, commit.authored - _LEAD_UP_SECONDS, commit.authored + CLOCK_SLACK):
        last[stored.session_key] = stored.turn
        working |= {stored.session_key} if _may_change_files(stored.turn) else set()
        if found := _paths_named(stored.turn, paths):
            named[stored.session_key].append((stored, found))
    for key, turns in named.items():
        patience = _LONGEST_CALL_SECONDS if last[key].call else _JUST_BEFORE_SECONDS
        is_at_work = key in working and commit.authored - (last[key].time or 0) <= patience
        if is_at_work and len(files := set().union(*(found for _, found in turns))) >= _NAMED_SHARE * len(changes):
            yield max(reversed(turns), key=lambda each: len(each[1]))[0], sorted(files)


def _makes(turn: Turn, commit: GitCommit) -> bool:
    if turn.call is None or turn.call.outcome is Outcome.REJECTED:
        return False
    if any(commit.hash.startswith(each.hash) or each.subject == commit.subject for each in turn.call.commits):
        return True
    command = turn.run.command.replace("\\", "") if turn.run else ""
    if turn.call.outcome is Outcome.FAILED or not (found := _COMMITS.search(command)):
        return False
    # A message may come from a file or an editor, and `--quiet` prints no hash.
    is_just_then = abs(commit.authored - (turn.time or 0)) <= _QUICK_COMMAND_SECONDS and not turn.call.commits
    if is_just_then and not _GIVES_A_MESSAGE.search(found["rest"]):
        return True
    return commit.subject in command and (is_just_then or len(commit.subject) >= _SHORTEST_SUBJECT)


def _may_change_files(turn: Turn) -> bool:
    if turn.run:
        return bool(_IN_PLACE.search(turn.run.command) or real_work_in(turn.run.command))
    edits = turn.call and any(touch.action is not Action.READ for touch in turn.call.touches)
    return bool(edits or (turn.call and _DELEGATING.search(turn.call.name)))


def _paths_named(turn: Turn, paths: dict[str, list[str]]) -> set[str]:
    """Reading a file is no sign of changing it, and an edit would have shown in the commit."""
    if turn.call and turn.call.touches:
        return set()
    text = turn.run.command if turn.run else turn.text
    found: set[str] = set()
    for name in paths.keys() & _NAME.findall(text):
        found.update(path for path in paths[name] if len(paths[name]) == 1 or path in text)
    return found
