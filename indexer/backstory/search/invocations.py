"""Answer "how did we run the migration?" with commands that did, and succeeded."""

import re
from collections import defaultdict
from functools import reduce

import numpy as np
from msgspec import Struct

from backstory.domain import Run
from backstory.library.library import Library
from backstory.search.analysis import STOP_WORDS, stem, tokens
from backstory.search.index.passages import Field
from backstory.search.index.snapshots import Snapshot
from backstory.search.index.texts import Passage, load_passages
from backstory.search.query.filters import Mask
from backstory.sources.toolkit.shell_work import Words, real_work_in

_LATEST_READ = 1500
_QUESTION = re.compile(
    r"""(?: how\ (?:(?:did|do|can|should|would)\ (?:we|i|you)|to)\ (?:usually\ |normally\ |last\ )?
            (?: run|invoke|execute|start|launch | (?=build|deploy|install|lint|publish|release|test|generate|migrate) )
        | (?:what|which)(?:'s|’s|\ is|\ was)?\ (?:the\ )?command (?:\ (?:did|do)\ (?:we|i|you)\ (?:use|run))?
            (?:\ (?:to|for|that))? (?:\ (?:runs?|running|ran))?
        ) \b (?P<subject>.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_CHORES = frozenset("chmod cp gh git kill ln mkdir mv pkill rm rmdir touch".split())
"""They name files and work without running them, so they count only when asked for by name."""


class Invocation(Struct, frozen=True):
    passage: Passage
    """Of the plainest of its uses."""
    uses: int


def subject_of_how(text: str) -> frozenset[str]:
    """The terms of what the text asks how to run. Empty if it is no such question."""
    asked = _QUESTION.match(text)
    words = (word for token in tokens(asked["subject"] if asked else "") for word in token.words)
    return frozenset(stem(word) for word in words if word not in STOP_WORDS)


def invocations(library: Library, snapshot: Snapshot, among: Mask, subject: frozenset[str]) -> list[Invocation]:
    """The most used first. Commands that differ only in where they ran and how their output was cut count as one."""
    holders = reduce(np.intersect1d, (snapshot.postings(term)[0] for term in subject))
    holders = holders[among[holders] & (snapshot.field[holders] == Field.RUN)]
    latest = holders[np.argsort(-snapshot.time[holders].astype(np.int64), kind="stable")[:_LATEST_READ]]
    uses: dict[tuple[Words, ...], dict[tuple[int, str], Passage]] = defaultdict(dict)
    for passage in load_passages(library, snapshot, latest.tolist()).values():
        turn = passage.turn
        if turn and turn.run and turn.has_passed and (work := _work_on(turn.run, subject)):
            uses[work].setdefault((passage.session.key, turn.id), passage)
    found = (Invocation(min(each.values(), key=lambda p: len(p.text)), len(each)) for each in uses.values())
    return sorted(found, key=lambda invocation: -invocation.uses)


def _work_on(run: Run, subject: frozenset[str]) -> tuple[Words, ...]:
    """Those of the script's commands that are about the subject, by their words or by what the agent said of them."""
    work = tuple(words for words in real_work_in(run.command) if words[0] not in _CHORES or stem(words[0]) in subject)
    # An argument with spaces is a message or a program.
    named = tuple(words for words in work if subject <= _terms(" ".join(word for word in words if " " not in word)))
    is_described = subject <= _terms(run.purpose) and not any("\n" in word for words in work for word in words)
    return named or (work if is_described and "<<" not in run.command else ())


def _terms(text: str) -> set[str]:
    return {term for token in tokens(text) for term in token.terms()}
