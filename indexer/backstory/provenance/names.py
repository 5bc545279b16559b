"""The names in code, and in talk of it. Unlike the terms of a search, they are not stemmed."""

import re
from functools import lru_cache

_NAME = re.compile(r"[^\W\d][\w-]+\w")
_NAME_PART = re.compile(r"[A-Z]?[^\W\dA-Z_]{3,}|[A-Z]{3,}(?![a-z])")
_COMPOUND = re.compile(r"[^\W_][_-][^\W_]|[a-z\d][A-Z]")


def names_in(text: str) -> frozenset[str]:
    """In lower case, both whole and in parts."""
    return frozenset().union(*map(_name_and_parts, set(_NAME.findall(text))))


def compound_names(code: str) -> set[str]:
    """Such as `maxRetries` or `max_retries`, which no one writes by accident."""
    return set(filter(_COMPOUND.search, _NAME.findall(code)))


@lru_cache(maxsize=20_000)
def _name_and_parts(name: str) -> frozenset[str]:
    return frozenset(part.lower() for part in (name, *_NAME_PART.findall(name)))
