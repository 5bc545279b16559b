"""How many tokens background runs have spent today, in all processes."""

import time

from backstory.library.library import Library
from backstory.text.dates import day

_SPENT = "tokens spent"


def spent_today(library: Library) -> int:
    date, _, tokens = str(library.database.meta(_SPENT) or "").partition(" ")
    return int(tokens) if date == day(time.time()) else 0


def spend(library: Library, tokens: int) -> None:
    """A negative number gives some back."""
    with library.writing():
        library.database.set_meta(_SPENT, f"{day(time.time())} {max(spent_today(library) + tokens, 0)}")
