"""Write the history as plain files that need no Backstory to be read."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from backstory import markdown
from backstory.history import History
from backstory.library.whole import whole_turns
from backstory.model import Session
from backstory.sources import agent_name
from backstory.system import write_atomically
from backstory.text import day, iso_time
from backstory.transcripts.files import file_stem

FORMAT = 1
INDEX = "backstory-index.md"


def export(history: History, folder: Path) -> int:
    """A Markdown and a JSON file per session, and an index. Returns the number of sessions."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    index = ["# Sessions", ""]
    sessions = history.library.sessions(history.scope)
    for session in sessions:
        stem = f"{day(session.started)}-{file_stem(session)}"
        write_atomically(folder / f"{stem}.md", history.transcripts.markdown(session).encode())
        write_atomically(
            folder / f"{stem}.json", msgspec.json.format(msgspec.json.encode(_record(history, session))) + b"\n"
        )
        link = f"[{markdown.literal(session.title)}]({quote(stem)}.md)"
        index.append(f"- {day(session.started)} {link}, {agent_name(session.agent)}")
    write_atomically(folder / INDEX, "\n".join([*index, ""]).encode())
    return len(sessions)


def _record(history: History, session: Session) -> dict[str, Any]:
    whole = {turn.id: turn for turn in whole_turns(history.library, session).values()}
    return {
        "format": FORMAT,
        "session": session.id,
        "agent": session.agent,
        "title": session.title,
        "directory": session.directory,
        "branch": session.branch,
        "started": iso_time(session.started),
        "updated": iso_time(session.updated),
        "forked_from": session.forked_from,
        "turns": [whole[turn.id] for turn in history.library.turns(session)],
        "decisions": history.decisions.of_session(session),
    }
