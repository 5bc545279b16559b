"""What a saved session is called."""

from bisect import bisect
from collections import Counter

from backstory.domain import MAY_HAVE_HAPPENED, Action, Renaming, Title, Turn
from backstory.library.storage.database import Database
from backstory.library.storage.rows import HAS_COMMITS, TURN_COLUMNS, turn_from
from backstory.text.titles import TITLE_PROMPTS, TITLE_REPLIES, Deeds, completed, derive_title

_NAMED_FILES = 2


def title_of(database: Database, key: int) -> str:
    if renamed := renaming_of(database, key).title:
        return renamed
    given = given_title(database, key)
    return completed(given.text, lambda: _derived_title(database, key)) if given else _derived_title(database, key)


def given_title(database: Database, key: int) -> Title | None:
    query = "SELECT given_title, titled_by_user FROM sessions WHERE key = ?"
    text, by_user = database.execute(query, (key,)).fetchone()
    return Title(text, bool(by_user)) if text else None


def renaming_of(database: Database, key: int) -> Renaming:
    return Renaming(*database.execute("SELECT renamed_time, renamed FROM sessions WHERE key = ?", (key,)).fetchone())


def save_renaming(database: Database, key: int, renaming: Renaming) -> None:
    update = "UPDATE sessions SET renamed_time = ?, renamed = ? WHERE key = ?"
    database.execute(update, (renaming.time, renaming.title, key))


def _derived_title(database: Database, key: int) -> str:
    """Subagents name a session only while nothing of its main thread is saved."""

    def first(threads: str, condition: str, count: int) -> list[Turn]:
        rows = database.execute(
            f"SELECT {TURN_COLUMNS} FROM turns WHERE session = ? AND {threads} AND {condition}"
            " AND NOT inherited AND NOT rewound ORDER BY subagent, position LIMIT ?",
            (key, count),
        )
        return [turn_from(row) for row in rows]

    def deeds() -> Deeds:
        branch = database.value("SELECT branch FROM sessions WHERE key = ?", key)
        return Deeds(first("subagent = ''", "kind = 'plan'", 1), *_work_of(database, key), branch)

    said = "kind IN ('message', 'plan') AND role ="
    for threads in ("subagent = ''", "subagent != ''"):
        prompts, replies = (
            first(threads, f"{said} 'user'", TITLE_PROMPTS),
            first(threads, f"{said} 'assistant'", TITLE_REPLIES),
        )
        if prompts or replies:
            break
    return derive_title(prompts, replies, deeds)


def _work_of(database: Database, key: int) -> tuple[list[str], list[str]]:
    """The `subjects` and `files` of its deeds."""
    own = "session = ? AND NOT inherited AND NOT rewound"
    edits = database.execute(
        f"SELECT name, subagent, position FROM turns JOIN touches ON touches.turn = turns.key WHERE {own}"
        " AND action != ? AND outcome IN (?, ?) ORDER BY subagent, position",
        (key, Action.READ, *MAY_HAVE_HAPPENED),
    ).fetchall()
    commands = database.execute(
        f"SELECT position, {TURN_COLUMNS} FROM turns WHERE {own} AND subagent = '' AND {HAS_COMMITS} ORDER BY position",
        (key,),
    )
    positions, subjects, committed = [at for _, subagent, at in edits if not subagent], Counter[str](), 0
    for position, *row in commands:
        if call := turn_from(row).call:
            subjects[call.commits[0].subject] += (made := bisect(positions, position)) - committed
            committed = made
    files = Counter(name for name, _, _ in edits)
    return [subject for subject, _ in subjects.most_common()], [name for name, _ in files.most_common(_NAMED_FILES)]
