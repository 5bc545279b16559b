"""Save and remove what language models wrote."""

from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec.structs import replace

from backstory.domain import Session
from backstory.domain.decisions import Paraphrase
from backstory.library.changes import Input
from backstory.library.distilled import MOST_TOPICS, Part, distillate_of, every_part, parts_of
from backstory.library.judgements import remove_judgements
from backstory.library.library import Library
from backstory.library.storage.rows import LISTED, listed
from backstory.text.plain import one_line
from backstory.text.titles import TITLE_CHARACTERS

_SENTENCE_CHARACTERS, _NAME_CHARACTERS = 400, 60


def cleaned_part(part: Part, redact: Callable[[str], str]) -> Part:
    """Redacted, with each text but the quotes on one line of a bounded length."""

    def line(text: str, limit: int = _SENTENCE_CHARACTERS) -> str:
        # A secret may be known by its line breaks, or be whole only without the controls in it.
        return one_line(redact(one_line(redact(text))), limit)

    def paraphrase(of: Paraphrase) -> Paraphrase:
        return Paraphrase(line(of.model, _NAME_CHARACTERS), line(of.statement), line(of.reason), line(of.passed_over))

    return replace(
        part,
        model=line(part.model, _NAME_CHARACTERS),
        title=line(part.title, TITLE_CHARACTERS),
        wanted=line(part.wanted),
        outcome=line(part.outcome),
        open=line(part.open),
        topics=tuple(filter(None, map(line, part.topics)))[:MOST_TOPICS],
        decisions=tuple(
            replace(each, quote=redact(each.quote), paraphrase=paraphrase(each.paraphrase)) for each in part.decisions
        ),
    )


def merge_parts(library: Library, key: int, parts: Iterable[Part]) -> bool:
    """`parts` are clean already. Of two answers for the same text, the later wins. Returns whether any was new."""

    def rank(part: Part) -> tuple[float, bytes]:
        return part.time, msgspec.json.encode(part)

    with library.writing():
        ours = every_part(library, key)
        latest = {part.id: part for part in sorted([*ours, *_supported(library, key, parts)], key=rank)}
        return _replace(library, key, ours, latest.values())


def revise_parts(library: Library, key: int, revise: Callable[[Part], Part] = lambda part: part) -> bool:
    """Also takes out what rests on text that the session has lost. Returns whether anything changed."""
    ours = every_part(library, key)
    return bool(ours) and _replace(library, key, ours, _supported(library, key, map(revise, ours)))


def remove_parts(library: Library, session: Session) -> bool:
    with library.writing():
        note_failure(library, session, has_failed=False)
        remove_judgements(library, session)
        return _replace(library, session.key, every_part(library, session.key), ())


def note_failure(library: Library, session: Session, *, has_failed: bool) -> None:
    note = "INSERT OR IGNORE INTO distil_failures SELECT key FROM sessions WHERE key = ?"
    with library.writing():
        library.database.execute(
            note if has_failed else "DELETE FROM distil_failures WHERE session = ?", (session.key,)
        )


def describe_session(library: Library, key: int) -> None:
    """Bring a session's row in line with its parts. Its topics are indexed with its title, so all is indexed anew."""
    parts = parts_of(library, key)
    distilled = msgspec.json.encode(distillate_of(parts)) if parts else None
    stamp = library.changes.record(Input.TURNS, [key])
    library.database.execute(
        "UPDATE sessions SET distilled = ?, reset_stamp = ? WHERE key = ?", (distilled, stamp, key)
    )


def _supported(library: Library, key: int, parts: Iterable[Part]) -> Iterator[Part]:
    query = f"SELECT id, text FROM turns WHERE session = ? AND id IN {LISTED}"
    for part in parts:
        read = {*part.context, *(piece.turn for piece in part.pieces)}
        texts = dict(library.database.execute(query, (key, listed(read))))
        is_of_text = part.pieces and all(0 <= piece.start < piece.end for piece in part.pieces)
        if is_of_text and read == texts.keys():
            quoted = (each for each in part.decisions if each.quote and each.quote in texts.get(each.turn, ""))
            yield replace(part, decisions=tuple(quoted))


def _replace(library: Library, key: int, old: Iterable[Part], new: Iterable[Part]) -> bool:
    parts = set(new)
    if parts == set(old):
        return False
    library.database.execute("DELETE FROM distilled_parts WHERE session = ?", (key,))
    rows = [(key, part.id, msgspec.json.encode(part)) for part in parts]
    library.database.executemany("INSERT INTO distilled_parts VALUES (?, ?, ?)", rows)
    describe_session(library, key)
    return True
