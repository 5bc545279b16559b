"""Cut what is unread of a session into stretches that fit a prompt. None depends on the answer to another."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec import Struct

from backstory.distillation.framing import framed, instructions, section
from backstory.distillation.tokens import BYTES_PER_TOKEN, tokens_in
from backstory.domain import MAY_HAVE_HAPPENED, Action, Kind, Role, Session, Turn
from backstory.library import threads
from backstory.library.distilled import Coverage, Piece, parts_of
from backstory.library.library import Library
from backstory.system import relative_to
from backstory.text.plain import one_line, shorten
from backstory.text.prompts import says_nothing
from backstory.text.scanner import LineKind, chat_lines

_LARGEST_PROMPT = 24_000
"""In tokens. Even a model that takes more overlooks decisions in it."""
_CONTEXT_SHARE = 0.08
_SHOWN_CODE_LINES, _LONGEST_WHOLE_CODE = 4, 8
_MOST_FILES = 6
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"\n"), re.compile(r"\s"))
_SPEAKERS = {
    (Role.USER, Kind.PLAN): "user, giving the agent a plan to carry out",
    (Role.USER, Kind.ANSWER): "user, answering the agent's questions",
    (Role.USER, Kind.REJECTION): "user, refusing a tool call",
    (Role.ASSISTANT, Kind.PLAN): "agent, proposing a plan",
}


class Stretch(Struct, frozen=True):
    session: Session
    position: int
    pieces: tuple[Piece, ...]
    context: tuple[str, ...]
    turns: dict[str, Turn]
    """By their handles in the prompt."""
    prompt: str


class _Said(Struct, frozen=True):
    position: int
    turn: Turn
    piece: Piece
    text: str
    """As the model sees it."""


def unread_stretches(library: Library, session: Session, context_tokens: int) -> list[Stretch]:
    with library.reading():
        thread = threads.main_thread(library, session, 0)
        coverage = Coverage(parts_of(library, session.key))
    said = {position: turn for position, turn in thread.items() if turn.text and not _is_procedural(turn)}
    room = min(context_tokens, _LARGEST_PROMPT) - tokens_in(framed(instructions("session_prompt"), []))
    context_room = int(room * _CONTEXT_SHARE)
    room -= 2 * context_room
    edits = _edits_after(thread, library.checkout_of(session))
    return [
        _stretch(session, batch, _context(said, batch[0], context_room))
        for run in _unread_runs(said, coverage, edits, room)
        for batch in _batches(run, room)
    ]


def _is_procedural(turn: Turn) -> bool:
    return turn.call is not None or turn.kind is Kind.COMPACTION


def _unread_runs(
    said: Mapping[int, Turn], coverage: Coverage, edits: Mapping[int, str], room: int
) -> Iterator[list[_Said]]:
    """A run ends where something was read, so that a stretch that failed is cut just as before."""
    run: list[_Said] = []
    for position, turn in said.items():
        done = 0
        for gap in coverage.unread(Piece(turn.id, 0, len(turn.text))):
            if gap.start > done and run:
                yield run
                run = []
            for piece in _cut(turn.text, gap, room):
                notes = [*_unchosen(turn), edits.get(position, "")] if piece.end == len(turn.text) else []
                text = "\n".join(filter(None, [_without_long_code(turn.text, piece), *notes]))
                run.append(_Said(position, turn, piece, text))
            done = gap.end
        if done < len(turn.text) and run:
            yield run
            run = []
    if run:
        yield run


def _cut(text: str, piece: Piece, room: int) -> Iterator[Piece]:
    """At the widest break in reach. A piece leaves some of the room to its heading and notes."""
    start, budget = piece.start, int(0.85 * room * BYTES_PER_TOKEN)
    while (end := start + len(text[start : start + budget].encode()[:budget].decode(errors="ignore"))) < piece.end:
        breaks = ([found.end() for found in each.finditer(text, (start + end) // 2, end)] for each in _BREAKS)
        end = next(filter(None, breaks), [end])[-1]
        yield Piece(piece.turn, start, end)
        start = end
    yield Piece(piece.turn, start, piece.end)


def _batches(run: Sequence[_Said], room: int) -> Iterator[list[_Said]]:
    batch: list[_Said] = []
    used = 0
    for said in run:
        size = tokens_in(section(f"t{len(batch)} {_speaker(said.turn)}", said.text)) + 1
        if batch and used + size > room:
            yield batch
            batch, used = [], 0
        batch.append(said)
        used += size
    yield batch


def _context(said: Mapping[int, Turn], first: _Said, room: int) -> list[tuple[Turn, str]]:
    """How the session began, and the words just before the stretch, which its first ones may answer."""
    earlier = [(turn, turn.text) for position, turn in said.items() if position < first.position]
    earlier += [(first.turn, first.turn.text[: first.piece.start])] if first.piece.start else []
    if not earlier:
        return []
    opening = next(((turn, text) for turn, text in earlier[:-1] if turn.is_prompt and not says_nothing(text)), None)
    (last, text), budget = earlier[-1], int(room * BYTES_PER_TOKEN)
    ending = text.encode()[-budget:].decode(errors="ignore")
    context = [(last, ending if ending == text else f"[…]\n{ending}")]
    if opening:
        fitting = len(opening[1].encode()[: budget // 2].decode(errors="ignore"))
        context.insert(0, (opening[0], shorten(opening[1], fitting)))
    return context


def _stretch(session: Session, batch: Sequence[_Said], context: Sequence[tuple[Turn, str]]) -> Stretch:
    shown = [(turn, text, ", earlier") for turn, text in context] + [(said.turn, said.text, "") for said in batch]
    turns = {f"t{number}": turn for number, (turn, _, _) in enumerate(shown, 1)}
    sections = [
        section(f"{handle} {_speaker(turn)}{remark}", text)
        for handle, (turn, text, remark) in zip(turns, shown, strict=True)
    ]
    pieces, context_ids = tuple(said.piece for said in batch), tuple(turn.id for turn, _ in context)
    return Stretch(
        session, batch[0].position, pieces, context_ids, turns, framed(instructions("session_prompt"), sections)
    )


def _speaker(turn: Turn) -> str:
    return _SPEAKERS.get((turn.role, turn.kind), "user" if turn.role is Role.USER else "agent")


def _without_long_code(text: str, piece: Piece) -> str:
    lines = []
    for is_code, group in groupby(chat_lines(text[piece.start : piece.end]), lambda x: x[1] is LineKind.FENCED_CODE):
        block = [line for line, _ in group]
        # A piece that begins within a block of code would take the prose after it for code.
        is_long = is_code and len(block) > _LONGEST_WHOLE_CODE and piece.start == 0
        left_out = f"[{len(block) - _SHOWN_CODE_LINES} more lines]"
        lines += [*block[:_SHOWN_CODE_LINES], left_out] if is_long else block
    return "\n".join(lines).strip()


def _unchosen(turn: Turn) -> Iterator[str]:
    return (
        f"[not chosen: {one_line('; '.join(each.alternatives), 300)}]" for each in turn.choices if each.alternatives
    )


def _edits_after(thread: Mapping[int, Turn], checkout: str) -> dict[int, str]:
    """By the position of the words that they follow. They show that a suggestion was taken up."""
    names: dict[int, dict[str, None]] = {}
    last_said = 0
    for position, turn in thread.items():
        if not _is_procedural(turn):
            last_said = position
        elif turn.call and turn.call.outcome in MAY_HAVE_HAPPENED:
            for touch in turn.call.touches:
                if touch.action is not Action.READ and relative_to(touch.path, checkout):
                    names.setdefault(last_said, {})[posixpath.basename(touch.path)] = None
    return {at: f"[edited {one_line(', '.join(list(each)[:_MOST_FILES]), 200)}]" for at, each in names.items()}
