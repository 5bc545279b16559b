"""Where the code of an edit is today."""

import os
import posixpath

from msgspec import Struct

from backstory.domain import Session, Turn
from backstory.errors import BackstoryError
from backstory.library.touches import ProjectFile
from backstory.projects.repository import Repository
from backstory.provenance.why import Provenance, saved_text
from backstory.system import on_disk

_MOST_NAMESAKES = 5


class Whereabouts(Struct, frozen=True):
    path: str
    line: int | None
    """From 0. None if the file is there, and none of the edit's lines is."""


def whereabouts_of(provenance: Provenance, session: Session, turn: Turn, edited: str) -> Whereabouts:
    """In the edited file of the open checkout or, if that is gone, in one of the same name."""
    file = provenance.file(edited)
    if file is None:
        raise BackstoryError(f"{edited} is not part of this workspace.")
    checkout, name = file.project.checkout, posixpath.basename(file.path)
    exists = os.path.isfile(on_disk(f"{checkout}/{file.path}"))
    paths = [file.path] if exists else [p for p in Repository(checkout).files() if posixpath.basename(p) == name]
    for path in paths[:_MOST_NAMESAKES]:
        for span in provenance.lines(ProjectFile(file.project, path), saved_text(f"{checkout}/{path}")):
            if (span.author.session.key, span.author.touch.turn_id) == (session.key, turn.id):
                return Whereabouts(f"{checkout}/{path}", span.first)
    if not exists:
        raise BackstoryError(f"{file.path} is not in this checkout.")
    return Whereabouts(f"{checkout}/{file.path}", None)
