"""Gather a file's touches for a buffer, and keep the work from one keystroke to the next."""

from functools import cached_property

from backstory.domain import Action, Hunk
from backstory.library.changes import Cached, Derived, Input
from backstory.library.fingerprints import fingerprints, line_keys
from backstory.library.library import Library
from backstory.library.renames import Lineage
from backstory.library.touches import ProjectFile, Touch, hunks_of_each
from backstory.projects.scope import Scope
from backstory.provenance.lines.alphabet import Alphabet
from backstory.provenance.lines.blame import Blame
from backstory.provenance.lines.edits import Change, change_of
from backstory.provenance.lines.replay import Edit
from backstory.redaction.redactor import Redactor
from backstory.text.plain import split_lines

MAX_LINES = 20_000
MAX_CHARACTERS = 1_000_000
_MAX_MEAN_LINE_LENGTH = 1_000

_LINEAGE = Derived("a file's touches", 1, Input.TURNS | Input.PLACES)
_LARGEST_ALPHABET = 300_000
_MOST_LIKES = 3
_WRITING = (Action.EDIT, Action.CREATE, Action.OVERWRITE)


def reason_to_skip(text: str) -> str | None:
    """Why a buffer's lines are not credited, if they are not."""
    line_count = text.count("\n") + 1
    if len(text) > MAX_CHARACTERS or line_count > MAX_LINES:
        return f"it has more than {MAX_LINES:,} lines or {MAX_CHARACTERS:,} characters"
    if "\0" in text:
        return "it is binary"
    if len(text) > _MAX_MEAN_LINE_LENGTH * max(line_count + text.count("\r"), 10):
        return "it is minified"
    return None


class Trace:
    """One file, as of the last `update`. Within a read transaction, its touches are all in the library."""

    def __init__(self, library: Library, scope: Scope, file: ProjectFile, redact: Redactor) -> None:
        self._library, self._scope, self.file, self._redact = library, scope, file, redact
        self._alphabet = Alphabet()
        self._edits: dict[Touch, Edit] = {}
        self._changes: dict[Hunk, Change] = {}
        self._lineages = Cached[Lineage](library.changes, _LINEAGE)
        self._text: str | None = None
        self._lines: list[str] = []
        self._keys: list[bytes] = []
        self._hashes: set[int] = set()
        self._lineage: Lineage | None = None
        self.touches: list[Touch] = []
        """Oldest first, across renames. Failed and rejected calls changed nothing, and are left out."""

    def update(self, text: str) -> None:
        lineage = self._lineages.get(lambda: Lineage(self._library, self._scope, self.file))
        if (lineage, text) == (self._lineage, self._text):
            return
        if text != self._text:
            self._lines = [] if reason_to_skip(text) else split_lines(text)
            self._keys = line_keys(self._redact("\n".join(self._lines)))
            self._hashes = fingerprints(self._keys)
        touches = lineage.touches(self._hashes)
        if (text, touches) != (self._text, self.touches):
            for name in ("blame", "vanished_likes"):
                vars(self).pop(name, None)
        self._lineage, self._text, self.touches = lineage, text, touches

    @cached_property
    def blame(self) -> Blame:
        if len(self._alphabet) > _LARGEST_ALPHABET:
            self._alphabet, self._edits, self._changes = Alphabet(), {}, {}
        writes = [touch for touch in self.touches if touch.action in _WRITING] if self._lines else []
        self._edits = self._edits_of(writes)
        return Blame(self._lines, self._keys, list(self._edits.values()), self._alphabet)

    @cached_property
    def vanished_likes(self) -> list[ProjectFile]:
        """The files that are gone and had some of the buffer's lines, the most alike first."""
        alike = (
            sorted(self._lineage.vanished_likes(self._hashes), key=lambda each: -each.shared) if self._lineage else []
        )
        return [ProjectFile(self.file.project, each.path) for each in alike[:_MOST_LIKES]]

    def writes_of(self, file: ProjectFile) -> list[Touch]:
        """Another file's, or this one's under its recorded names."""
        touches = self._lineage.recorded(file.path) if self._lineage else []
        return [touch for touch in touches if touch.action in _WRITING]

    def blame_by(self, writes: list[Touch]) -> Blame:
        """The buffer, credited to these alone."""
        return Blame(self._lines, self._keys, list(self._edits_of(writes).values()), self._alphabet)

    def _edits_of(self, writes: list[Touch]) -> dict[Touch, Edit]:
        unread = [touch for touch in writes if touch not in self._edits]
        hunks = dict(zip(unread, hunks_of_each(self._library, unread), strict=True))
        return {touch: self._edits.get(touch) or self._edit(touch, hunks[touch]) for touch in writes}

    def _edit(self, touch: Touch, hunks: tuple[Hunk, ...]) -> Edit:
        self._changes |= {hunk: change_of(hunk, self._alphabet) for hunk in hunks if hunk not in self._changes}
        return Edit(touch, tuple(self._changes[hunk] for hunk in hunks))
