"""A chat's state: one JSON object or, from VS Code 1.109, a log of changes to that object."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.sources.skips import DAMAGED, unknown
from backstory.sources.toolkit.jsonl import Records, decode_object, read_object
from backstory.sources.toolkit.values import as_count, as_list, as_object
from backstory.system import open_foreign

_WHOLE, _SET, _SPLICE, _DELETE = range(4)


class State(Struct, frozen=True):
    fields: dict[str, Any]
    skipped: dict[str, int]


def load(path: Path) -> State:
    if path.suffix == ".json":
        fields = read_object(path)
        return State(fields, {} if fields else {DAMAGED: 1})
    fields = {}
    with open_foreign(path) as file:
        records = Records(file, decode_object)
        for change in records:
            if change.get("kind") == _WHOLE:
                fields = as_object(change.get("v"))
            elif change.get("kind") not in (_SET, _SPLICE, _DELETE):
                records.skip(unknown("record type", change.get("kind", change.get("type")), change))
            else:
                try:
                    _apply(fields, change)
                except (LookupError, TypeError, ValueError, AttributeError):
                    records.skip(DAMAGED)  # It builds on a change that was lost.
    return State(fields, records.skipped)


def _apply(target: Any, change: dict[str, Any]) -> None:
    *parents, last = as_list(change.get("k"))
    for key in parents:
        target = target.setdefault(key, {}) if isinstance(target, dict) else target[key]
    if change["kind"] != _SPLICE:
        target[last] = change.get("v") if change["kind"] == _SET else None
        return
    items = as_list(target.get(last) if isinstance(target, dict) else target[last])
    if (length := as_count(change.get("i"))) is not None:
        del items[length:]
    items += as_list(change.get("v"))
    target[last] = items
