"""A session as it travels between libraries, and how two records of one session become one.

Every choice between them goes by their content, so the order in which libraries are merged does not matter.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import Outcome, Renaming, Session, Title, Turn
from backstory.library import forks, naming
from backstory.library.changes import Input
from backstory.library.distilled import Part, every_part
from backstory.library.erasure import forgetting
from backstory.library.judgements import Judgement, judgements_of, merge_judgements
from backstory.library.library import Library
from backstory.library.marks import SavedMark, marks_of, merge_mark
from backstory.library.threads import turns_with_hunks
from backstory.library.writing import distilling, saving
from backstory.library.writing.thread_writer import Backing, ThreadWriter
from backstory.projects.checkouts import Place
from backstory.redaction.redactor import REDACTED


class SessionRecord(Struct, frozen=True):
    session: Session
    title: Title | None
    """None if its title was derived."""
    turns: tuple[Turn, ...]
    """With their hunks, inherited ones included, in order within each thread."""
    visits: tuple[tuple[Place, str, bool], ...]
    marks: tuple[SavedMark, ...]
    parts: tuple[Part, ...] = ()
    judgements: tuple[Judgement, ...] = ()
    renaming: Renaming = Renaming()


def record_of(library: Library, session: Session) -> SessionRecord:
    with library.database.reading():
        turns = {turn.id: turn for turn in turns_with_hunks(library, session).values()}
        return SessionRecord(
            session,
            naming.given_title(library.database, session.key),
            tuple(turns[id] for id, _, _ in library.outline(session)),
            tuple(library.places.of_session(session.id)),
            tuple(marks_of(library, session)),
            tuple(every_part(library, session.key)),
            tuple(judgements_of(library, session)),
            naming.renaming_of(library.database, session.key),
        )


def merge(library: Library, record: SessionRecord) -> bool:
    """`record` is clean already. Returns whether the library gained anything."""
    database, theirs = library.database, record.session
    with database.writing():
        if forgetting.is_forgotten(library, theirs.id):
            return False
        ours = library.session(theirs.id)
        key, stamp = saving.session_key(database, theirs.id, theirs.agent), library.changes.record(Input.TURNS)
        turns = forgetting.unforgotten(library, record.turns, lambda _: bool(theirs.forked_from))
        gains = [
            library.places.record_as_they_were(theirs.id, record.visits),
            _merge_facts(library, key, ours, record),
            _merge_renaming(library, key, record.renaming),
            *_merge_turns(library, key, stamp, turns_with_hunks(library, ours) if ours else {}, turns),
        ]
        if any(gains):
            for changed in {key} | forks.settle_ownership(database, key, stamp):
                saving.summarise(database, changed, stamp)
        gains += [distilling.merge_parts(library, key, record.parts), merge_judgements(library, record.judgements)]
        return any([*gains, *(merge_mark(library, mark) for mark in record.marks)])


def _merge_facts(library: Library, key: int, ours: Session | None, record: SessionRecord) -> bool:
    theirs = record.session
    sides = [(theirs, record.title), *([(ours, naming.given_title(library.database, key))] if ours else [])]
    sessions = [session for session, _ in sides]
    # An export has whole seconds.
    titles = [
        (title.by_user, int(session.updated), _unredacted_length(title.text), title.text)
        for session, title in sides
        if title
    ]
    by_user, *_, title = max(titles, default=(0, 0, 0, None))
    branches = [(int(each.updated), _unredacted_length(each.branch), each.branch) for each in sessions if each.branch]
    facts = (
        title,
        by_user,
        max(branches, default=(0, 0, ""))[2],
        min(((int(each.started), each.directory) for each in sessions if each.directory), default=(0, ""))[1],
        any(each.automated for each in sessions),
        max(filter(None, (each.forked_from for each in sessions)), default=None),
    )
    columns = "given_title, titled_by_user, branch, directory, automated, forked_from"
    update = f"UPDATE sessions SET ({columns}) = (?1, ?2, ?3, ?4, ?5, ?6) WHERE key = ?7"
    changed = library.database.execute(f"{update} AND ({columns}) IS NOT (?1, ?2, ?3, ?4, ?5, ?6)", (*facts, key))
    if ours is None or ours.time_guessed:
        span = min(each.started for each in sessions), max(each.updated for each in sessions)
        library.database.execute("UPDATE sessions SET started = ?, updated = ? WHERE key = ?", (*span, key))
    return ours is None or changed.rowcount > 0


def _merge_renaming(library: Library, key: int, theirs: Renaming) -> bool:
    ours = naming.renaming_of(library.database, key)
    better = max(ours, theirs, key=lambda each: (each.time, _unredacted_length(each.title), each.title))
    if better != ours:
        naming.save_renaming(library.database, key, better)
    return better != ours


def _merge_turns(
    library: Library, key: int, stamp: int, ours: dict[int, Turn], theirs: Sequence[Turn]
) -> Iterator[bool]:
    """Yields, for each step, whether it changed anything."""
    saved = {turn.id: (turn_key, turn) for turn_key, turn in ours.items()}
    times = {turn.id: turn.time or 0 for turn in (*theirs, *ours.values())}
    for subagent, turns in groupby(sorted(theirs, key=lambda turn: turn.subagent), lambda turn: turn.subagent):
        thread, incoming = ThreadWriter(library, key, subagent, stamp), {turn.id: turn for turn in turns}
        order = _interleaved(list(thread.order()), list(incoming), times)
        yield thread.reorder(order)
        for position, id in enumerate(order, 1):
            if id not in saved:
                thread.insert(incoming[id], position, Backing.IMPORTED)
                saved[id] = 0, incoming[id]
                yield True
            elif id in incoming and (better := _better(saved[id][1], incoming[id])) != saved[id][1]:
                thread.rewrite(saved[id][0], better)
                yield True


def _better(ours: Turn, theirs: Turn) -> Turn:
    """A call with its result beats one without, and more text beats less, whether it was cut short or redacted."""

    def rank(turn: Turn) -> tuple[bool, float, int, str]:
        content = msgspec.json.encode(replace(turn, rewound=False)).decode()
        has_result = turn.call is not None and turn.call.outcome is not Outcome.UNKNOWN
        return has_result, turn.time or 0, _unredacted_length(content), content

    return replace(ours if ours == theirs else max(ours, theirs, key=rank), rewound=ours.rewound or theirs.rewound)


def _unredacted_length(text: str) -> int:
    return len(text.replace(REDACTED, ""))


def _interleaved(ours: list[str], theirs: list[str], times: dict[str, float]) -> list[str]:
    """Each side keeps its order. Where they went separate ways, time decides."""
    shared, merged = set(ours) & set(theirs), dict[str, None]()
    rests = [ours[::-1], theirs[::-1]]
    while rests := [rest for rest in rests if rest]:
        heads = [rest[-1] for rest in rests]
        # A turn that both sides hold waits until both have come to it.
        merged[min([id for id in heads if id not in shared] or heads, key=lambda id: (times[id], id))] = None
        for rest in rests:
            while rest and rest[-1] in merged:
                rest.pop()
    return list(merged)
