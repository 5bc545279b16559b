"""The sessions behind a commit whose hash is searched for."""

import re
from collections.abc import Iterator

from backstory.library.library import Library
from backstory.projects.scope import Scope
from backstory.search.index.passages import Field, searchable_text
from backstory.search.index.texts import Passage
from backstory.search.query.parsing import Query

_HASH = re.compile(r"(?<![\w-])(?=[a-f]*\d)[0-9a-f]{7,64}(?![\w-])", re.IGNORECASE)
_MOST_WORDS = 12


def behind_hash(library: Library, scope: Scope, query: Query) -> Iterator[Passage]:
    """The likeliest first, each at its main edit. Output holds hashes for other reasons."""
    hash = _HASH.search(query.text)
    if hash is None or query.pasted or len(query.text.split()) > _MOST_WORDS:
        return
    from backstory.commits.contributions import Tracer

    for project in scope.projects:
        tracer = Tracer(library, scope, project)
        commit = tracer.repository.commit(hash[0])
        for each in tracer.of_commits([commit])[0].contributions if commit else ():
            session, (stored,) = (
                library.sessions_by_key([each.session_key])[each.session_key],
                library.turns_by_key([each.turn_key]),
            )
            text = searchable_text(stored.turn)
            yield Passage(session, stored.turn, Field.COMMIT, 0, len(text), text)
