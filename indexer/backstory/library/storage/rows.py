"""How sessions and turns are laid out in rows."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from backstory.domain import Choice, Distillate, Kind, Role, Session, ToolCall, Turn

_COMPUTED = {"titled_by_user": "sessions.titled_by_user OR sessions.renamed != ''"}
SESSION_COLUMNS = ", ".join(_COMPUTED.get(name, f"sessions.{name}") for name in Session.__struct_fields__)
TURN_COLUMNS = "turns.id, role, kind, text, time, subagent, rewound, detail"
LISTED = "(SELECT value FROM json_each(?))"
"""With `listed`, matches against any number of values: `WHERE key IN {LISTED}`."""
IS_IMPORTED = """coalesce(instr(detail, CAST('"imported":true' AS BLOB)), 0)"""
HAS_COMMITS = """instr(detail, CAST('"commits":[' AS BLOB))"""
EARLIER_WORDING = "_was"
"""Follows a turn's id in that of a retired copy, which has its text from before a correction."""

_ROLES = {role.value: role for role in Role}
_KINDS = {kind.value: kind for kind in Kind}


class _Detail(Struct, omit_defaults=True):
    call: ToolCall | None = None
    choices: tuple[Choice, ...] = ()
    imported: bool = False


_decode_detail = msgspec.json.Decoder(_Detail).decode
_decode_distillate = msgspec.json.Decoder(Distillate).decode


def listed(values: Iterable[object]) -> str:
    return msgspec.json.encode(list(values)).decode()


def session_from(row: Sequence[Any]) -> Session:
    session = Session(*row[:-1])
    return replace(
        session,
        automated=bool(session.automated),
        time_guessed=bool(session.time_guessed),
        titled_by_user=bool(session.titled_by_user),
        distilled=row[-1] and _decode_distillate(row[-1]),
    )


def turn_from(row: Sequence[Any]) -> Turn:
    """The turn's touches come without their hunks."""
    id, role, kind, text, time, subagent, rewound, encoded = row
    if encoded is None:
        return Turn(id, _ROLES[role], _KINDS[kind], text, time, subagent, bool(rewound))
    detail = astuple(_decode_detail(encoded))
    return Turn(id, _ROLES[role], _KINDS[kind], text, time, subagent, bool(rewound), *detail)


def detail_of(turn: Turn) -> bytes | None:
    call = turn.call
    if call and call.touches:
        call = replace(call, touches=tuple(replace(touch, hunks=()) for touch in call.touches))
    detail = (call, turn.choices, turn.imported)
    return msgspec.json.encode(_Detail(*detail)) if any(detail) else None
