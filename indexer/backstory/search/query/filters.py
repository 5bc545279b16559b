"""Which passages a query's filters leave in the running."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from backstory.domain import Session
from backstory.library.library import Library
from backstory.library.touches import sessions_touching
from backstory.search.analysis import stem, tokens
from backstory.search.index.passages import Field
from backstory.search.index.snapshots import Snapshot
from backstory.search.index.texts import load_passages
from backstory.search.query.parsing import COMMANDS, ERRORS, Query

Mask = NDArray[np.bool_]

_PARTS = {ERRORS: Field.ERROR, COMMANDS: Field.RUN}


def eligible(library: Library, snapshot: Snapshot, visible: Mask, query: Query) -> Mask:
    """Dates, `by:me` and `in:` select passages. The other filters select whole sessions."""
    if not query.is_filtered:
        return visible
    mask = visible.copy()
    if query.since is not None:
        mask &= snapshot.time >= query.since
    if query.before is not None:
        mask &= snapshot.time < query.before
    if query.only_mine:
        mask &= snapshot.field == Field.PROMPT
    if query.within:
        mask &= np.isin(snapshot.field, [_PARTS[part] for part in query.within])
    if query.agents or query.branches:
        sessions = library.sessions_by_key(np.unique(snapshot.session[mask]).tolist())
        mask &= snapshot.of_sessions([key for key, session in sessions.items() if fits(session, query)])
    for pattern in query.files:
        mask &= snapshot.of_sessions(list(sessions_touching(library, pattern)))
    for text in query.excluded:
        mask &= ~snapshot.of_sessions(_sessions_saying(library, snapshot, snapshot.alive, text))
    for text in query.phrases:
        if _words(text):
            mask &= snapshot.of_sessions(_sessions_saying(library, snapshot, mask, text))
    return mask


def holds_phrase(text: str, phrase: str) -> bool:
    """Case, accents, punctuation and word endings do not count."""
    return f" {' '.join(_words(phrase))} " in f" {' '.join(_words(text))} "


def fits(session: Session, query: Query) -> bool:
    """Whether the session is of the agents and on the branches asked for."""
    on_branch = any(_is_branch(session.branch, pattern) for pattern in query.branches)
    return (not query.agents or session.agent in query.agents) and (not query.branches or on_branch)


def _is_branch(branch: str, pattern: str) -> bool:
    """`cart` is also `feature/cart` and `feature/cart-limits`, and not `cartography`."""
    name = pattern.casefold().removeprefix("refs/heads/").removeprefix("origin/").strip("/")
    return fnmatchcase(f"/{branch.casefold()}/", f"*/{name}[-_/]*")


def _sessions_saying(library: Library, snapshot: Snapshot, among: Mask, phrase: str) -> list[int]:
    words = _words(phrase)
    if not words:
        return []
    holders = reduce(np.intersect1d, (snapshot.postings(word)[0] for word in set(words)))
    holders = holders[among[holders]]
    if len(words) == 1:
        return [int(key) for key in np.unique(snapshot.session[holders])]
    return list(_confirmed(library, snapshot, holders, phrase))


def _confirmed(library: Library, snapshot: Snapshot, holders: NDArray[np.int32], phrase: str) -> Iterator[int]:
    """Postings hold no positions, so texts are read: one passage of each session at a time, until one has it."""
    while len(holders):
        tried = np.unique(snapshot.session[holders], return_index=True)[1]
        passages = load_passages(library, snapshot, holders[tried].tolist()).values()
        confirmed = [passage.session.key for passage in passages if holds_phrase(passage.text, phrase)]
        yield from confirmed
        holders = np.delete(holders, tried)
        holders = holders[~np.isin(snapshot.session[holders], confirmed)]


def _words(text: str) -> list[str]:
    return [term for token in tokens(text) for term in (map(stem, token.words) if token.words else token.wholes)]
