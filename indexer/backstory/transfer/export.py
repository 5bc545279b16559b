"""Write the history as plain files that need no Backstory to be read."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import msgspec

from backstory.domain import Session
from backstory.errors import BackstoryError
from backstory.history import History
from backstory.library import repositories
from backstory.library.erasure import forgetting, patterns
from backstory.library.repositories import Signatures
from backstory.library.writing.merging import record_of
from backstory.sources import agent_name
from backstory.system import remove, write_atomically
from backstory.text import markdown
from backstory.text.dates import day, iso_time
from backstory.text.plain import counted
from backstory.text.titles import shown_title
from backstory.transcripts.files import file_stem
from backstory.transfer.layout import FORGOTTEN, FORMAT, INDEX, ExportedPlace, ExportedSession
from backstory.transfer.origins import session_in


def export(history: History, folder: Path, chosen: Sequence[Session] = ()) -> int:
    """A Markdown and a JSON file per session, and an index. By default every session. Returns their number."""
    library = history.library
    if waiting := patterns.unapplied(library, history.config.settings.redact):
        raise BackstoryError(
            f"Nothing was exported, since `redact` pattern {min(waiting)} has not cleaned the library yet. "
            "`backstory index` does that."
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    repositories.look_up_all(library)
    signatures = repositories.recorded(library)
    sessions = chosen or library.sessions(history.scope)
    shown = {turn.id for session in sessions for turn in library.turns(session)}
    forgettings = forgetting.forgettings(library)
    _clear_for(folder, chosen, forgettings.sessions)
    index = ["# Sessions", ""]
    for session in sessions:
        stem = f"{day(session.started)}-{file_stem(session)}"
        content = msgspec.json.format(msgspec.json.encode(_exported(history, session, shown, signatures)))
        write_atomically(folder / f"{stem}.md", history.transcripts.markdown(session, with_ids=True).encode())
        write_atomically(folder / f"{stem}.json", content + b"\n")
        link = f"[{markdown.literal(shown_title(session))}]({quote(stem)}.md)"
        index.append(f"- {day(session.started)} {link}, {agent_name(session.agent)}")
    write_atomically(folder / INDEX, "\n".join([*index, ""]).encode())
    # Sessions that were picked out are for someone else, whose library must not forget what ours did.
    if not chosen and forgettings.sessions:
        write_atomically(folder / FORGOTTEN, msgspec.json.encode(forgettings, order="deterministic") + b"\n")
    else:
        remove(folder / FORGOTTEN)
    return len(sessions)


def _clear_for(folder: Path, chosen: Sequence[Session], forgotten: frozenset[str]) -> None:
    """A folder may hold an earlier export, and is handed over as a whole."""
    earlier = {file: id for file in folder.glob("*.json") if (id := session_in(file))}
    if chosen and (others := set(earlier.values()) - {session.id for session in chosen} - forgotten):
        raise BackstoryError(f"{folder} holds {counted(len(others), 'other exported session')}. Name a new folder.")
    for file in (file for file, id in earlier.items() if id in forgotten):
        remove(file.with_suffix(".md"))
        remove(file)


def _exported(history: History, session: Session, shown: set[str], signatures: Signatures) -> ExportedSession:
    """`shown` are the ids of the turns that the export shows. A fork takes no other turn of its original along."""
    record = record_of(history.library, session)
    whole = {turn.id: turn for turn in record.turns}
    own = [whole.pop(turn.id) for turn in history.library.turns(session) if turn.id in whole]
    roots = {place.repository for place, _, _ in record.visits}
    return ExportedSession(
        format=FORMAT,
        session=session.id,
        agent=session.agent,
        title=session.title,
        directory=session.directory,
        branch=session.branch,
        started=iso_time(session.started),
        updated=iso_time(session.updated),
        forked_from=session.forked_from,
        turns=own,
        decisions=history.decisions.of_session(session, minor=True),
        titled_by="nobody" if record.title is None else "user" if record.title.by_user else "agent",
        given_title=record.title.text if record.title else "",
        renaming=record.renaming,
        automated=session.automated,
        inherited=[turn for turn in whole.values() if turn.id in shown],
        marks=list(record.marks),
        places=[ExportedPlace(*visit) for visit in record.visits],
        repositories={root: sorted(signatures[root]) for root in sorted(roots & signatures.keys())},
        distilled=list(record.parts),
        judgements=list(record.judgements),
    )
