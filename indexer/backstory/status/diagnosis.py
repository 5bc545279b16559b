"""What was found in each agent's archive, and what is amiss. A skipped record is never silent."""

import json
import os
from collections import Counter
from itertools import islice
from pathlib import Path

from msgspec import Struct

from backstory.history import History
from backstory.indexing.discovery import known_directories
from backstory.library.distilled import DistilCounts, distil_counts
from backstory.library.ledger import Ledger
from backstory.sources import archive_folders, is_turned_off, readers
from backstory.sources.in_projects import found_in_projects
from backstory.sources.reader import Reader
from backstory.sources.skips import is_bookkeeping
from backstory.status.moves import Move, likely_moves
from backstory.status.safety import safety_warnings
from backstory.text.plain import counted

_LISTED = 5


class AgentReport(Struct, frozen=True, rename="camel"):
    agent: str
    name: str
    looked_in: list[str]
    found: bool
    """Whether any of those folders exists."""
    sessions: int
    """In this workspace."""
    sessions_in_all_projects: int
    """In the archive as it is now."""
    skipped: dict[str, int]
    """Records that may have held conversation, by reason."""
    ignored: int
    """Records of unknown kinds that hold none."""


class Diagnosis(Struct, frozen=True):
    agents: list[AgentReport]
    problems: list[str]
    distilled: DistilCounts

    @property
    def sessions(self) -> int:
        return sum(agent.sessions for agent in self.agents)


def diagnose(history: History) -> Diagnosis:
    ledger, settings = Ledger(history.library), history.config.settings
    counts, skipped = history.library.session_counts(history.scope), ledger.skipped(history.scope)
    reports, problems = [], []
    if not history.config.may_save:
        hidden = ", and no session is shown," * history.config.hides_everything
        problems.append(f"Nothing new is saved{hidden} until the privacy settings in config.toml can be read.")
    directories = known_directories(history.library, history.scope)
    for agent, reader in readers().items():
        in_projects, doubtful = found_in_projects(reader, settings, directories)
        homes, is_on = [*archive_folders(reader, settings), *in_projects], not is_turned_off(reader, settings)
        unread = skipped.get(agent, Counter()) if is_on else Counter()
        skips = {reason: count for reason, count in unread.items() if not is_bookkeeping(reason)}
        ignored = unread.total() - sum(skips.values())
        places = [str(place) for home in homes for place in reader.session_folders(home)]
        present = [place for place in places if os.path.exists(place)]
        looked_in = present or [str(home) for home in homes] or _in_any_project(reader) * is_on
        in_archive = ledger.session_count(agent) if is_on else 0
        reports.append(
            AgentReport(agent, reader.name, looked_in, bool(present), counts.get(agent, 0), in_archive, skips, ignored)
        )
        if skips:
            problems.append(_skip_warning(reader, skips))
        problems += [_doubt_warning(reader, folder) for folder in doubtful]
        if not in_archive:
            problems += filter(None, (_drift_warning(reader, home, has_skips=bool(unread)) for home in homes))
        if agent in settings.archives:
            problems += [
                f"{reader.name}: {home}, named in config.toml, does not exist."
                for home in homes
                if not os.path.exists(home)
            ]
    problems += [
        f"config.toml: `archives.{agent}` is ignored: the agents are {', '.join(readers())}"
        for agent in settings.archives
        if agent not in readers()
    ]
    problems += _unreadable(ledger)
    problems += [
        f"Sessions were held in {move.old}, which is gone. {alias_advice(move)}"
        for move in likely_moves(history.library, history.scope)[:_LISTED]
    ]
    problems += safety_warnings(history)
    distilled = distil_counts(history.library, history.scope)
    if distilled.failed:
        problems.append(
            f"The language model gave no usable answer for {counted(distilled.failed, 'session')}. "
            "`backstory distil` asks again."
        )
    return Diagnosis(reports, problems, distilled)


def _in_any_project(reader: Reader) -> list[str]:
    return [str(place) for place in reader.session_folders(Path("<project>"))]


def _doubt_warning(reader: Reader, folder: Path) -> str:
    setting = f"{reader.agent} = {json.dumps([str(folder)], ensure_ascii=False)}"
    return (
        f"{reader.name}: the history in {folder} is not read: git tracks it or cannot be asked, so it may be someone "
        f"else's. If it is yours, add this below `[archives]` in config.toml: {setting}"
    )


def _skip_warning(reader: Reader, skips: dict[str, int]) -> str:
    commonest = Counter(skips).most_common(_LISTED)
    reasons = [f"{count:,} {reason}" for reason, count in commonest] + ["…"] * (len(skips) > _LISTED)
    return f"{reader.name}: {counted(sum(skips.values()), 'record')} skipped ({', '.join(reasons)})."


def _drift_warning(reader: Reader, home: Path, *, has_skips: bool) -> str | None:
    """For an agent without a session. One that was only opened and closed leaves files too, and those are no sign."""
    try:
        files = (file for pattern in reader.session_patterns for file in home.glob(pattern))
        example = next((file for file in files if not file.name.startswith(".") and _is_populated(file)), None)
        if example is None or (not has_skips and any(reader.discover(home, ()))):
            return None
    except Exception:
        return None  # Indexing reports an archive that cannot be listed.
    return f"{reader.name}: no session could be read from files such as {example}. Its format may have changed."


def _is_populated(path: Path) -> bool:
    return any(file.is_file() and file.stat().st_size for file in (path, *path.glob("*")))


def _unreadable(ledger: Ledger) -> list[str]:
    reasons = {entry.state.source.paths[0]: entry.problem for entry in ledger.unreadable()}
    listed = [f"{path} cannot be read: {reason}" for path, reason in islice(reasons.items(), _LISTED)]
    return listed + [f"{counted(len(reasons) - _LISTED, 'more file')} cannot be read."] * (len(reasons) > _LISTED)


def alias_advice(move: Move) -> str:
    old, new = (json.dumps(path, ensure_ascii=False) for path in (move.old, move.new))
    return f"If that was this project, add this below `[aliases]` in config.toml: {old} = {new}"
