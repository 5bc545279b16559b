"""Python patterns that are compiled at their first use. Every command imports the rules, and few meet a secret."""

import re
from typing import Any, cast


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _LazyPattern(source, flags))


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, method := getattr(re.compile(self._source, self._flags), name))
        return method
