"""Tolerant decoding: any field may be absent, null or of another type than last month."""

import json
import re
from datetime import UTC, datetime
from typing import Any

import msgspec

_SURROGATE = re.compile("[\ud800-\udfff]")
_LATEST_TIME = 1e10
LENIENT_JSON = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def parse_json(content: bytes | str | msgspec.Raw) -> Any:
    """The value, with invalid UTF-8 and lone surrogates replaced; None if it is not JSON."""
    try:
        return msgspec.json.decode(content)
    except RecursionError:
        return None
    except ValueError:
        text = content if isinstance(content, str) else bytes(content).decode(errors="replace")
    try:
        return msgspec.json.decode(clean_json(LENIENT_JSON.decode(text.strip("\ufeff\0 \r\n"))))
    except (ValueError, RecursionError):
        return None


def clean_json(value: Any) -> bytes:
    return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def field(value: Any, *keys: str) -> Any:
    """`value[keys[0]][keys[1]]…`, or None where that leads nowhere."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first_text(value: Any, *keys: str) -> str:
    """The first of several spellings of a field that holds text."""
    fields = as_object(value)
    for key in keys:
        if text := as_text(fields.get(key)):
            return text
    return ""


def embedded_object(value: Any) -> dict[str, Any]:
    """An object that may be given as JSON within a string."""
    return as_object(parse_json(value) if isinstance(value, str) and "{" in value[:20] else value)


def as_count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 62 else None


def joined_text(content: Any) -> str:
    """The text of a string, a `{"text": …}` part or a list of either."""
    parts = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, (as_text(part) or as_text(as_object(part).get("text")) for part in parts)))


def as_time(value: Any) -> float | None:
    """Read ISO 8601, taken as UTC if it names no zone, or seconds to nanoseconds since the epoch."""
    if isinstance(value, str):
        try:
            value = float(value) if value.strip()[:9].isdigit() else _iso_seconds(value)
        except (ValueError, OverflowError):
            return None
    if type(value) not in (int, float) or not 86400 < value < 1e20:
        return None
    while value > _LATEST_TIME:
        value /= 1000
    return round(float(value), 3)


def _iso_seconds(text: str) -> float:
    moment = datetime.fromisoformat(text.strip().upper().replace(" UTC", "Z"))
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
