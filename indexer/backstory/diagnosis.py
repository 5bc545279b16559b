"""What was found in each agent's archive, and what is amiss. A skipped record is never silent."""

import os

from msgspec import Struct

from backstory.history import History
from backstory.library.ledger import Ledger
from backstory.sources import archive_folders, readers
from backstory.text import counted


class AgentReport(Struct, frozen=True, rename="camel"):
    agent: str
    name: str
    looked_in: list[str]
    found: bool
    """Whether any of those folders exists."""
    sessions: int
    """In this workspace."""
    skipped: dict[str, int]
    """Records, by reason."""


class Diagnosis(Struct, frozen=True):
    agents: list[AgentReport]
    problems: list[str]

    @property
    def sessions(self) -> int:
        return sum(agent.sessions for agent in self.agents)


def diagnose(history: History) -> Diagnosis:
    ledger, settings = Ledger(history.library), history.config.settings
    counts, skipped = history.library.session_counts(history.scope), ledger.skipped(history.scope)
    reports, problems = [], []
    if not history.config.may_save:
        problems.append("Nothing new is saved until `exclude` and `redact` in config.toml can be read.")
    for agent, reader in readers().items():
        folders = [str(folder) for home in archive_folders(reader, settings) for folder in reader.session_folders(home)]
        found = any(map(os.path.exists, folders))
        skips = dict(skipped.get(agent, {}))
        reports.append(AgentReport(agent, reader.name, folders, found, counts.get(agent, 0), skips))
        if skips:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in skips.items())
            problems.append(f"{reader.name}: {counted(sum(skips.values()), 'record')} skipped ({reasons}).")
    problems += [f"{entry.state.source.paths[0]} cannot be read: {entry.problem}" for entry in ledger.unreadable()]
    return Diagnosis(reports, problems)
