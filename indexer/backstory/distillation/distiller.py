"""Distil sessions. Each answer is saved as it comes, so a run that is cut short loses only the one it waited for."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec import Struct, field

from backstory.config.settings import Config
from backstory.distillation.asking import Asker
from backstory.distillation.checking import checked_part
from backstory.distillation.stretches import Stretch, unread_stretches
from backstory.distillation.tokens import tokens_in
from backstory.domain import Session
from backstory.library.erasure import patterns
from backstory.library.library import Library
from backstory.library.writing import distilling
from backstory.models.language.contract import BadAnswerError, UnreachableError
from backstory.projects.scope import Scope


class Estimate(Struct, frozen=True):
    """What distilling a session would send."""

    session: Session
    prompts: int
    tokens: int


class RunReport(Struct):
    sessions: set[str] = set()
    """The ids of those that gained a part."""
    decisions: int = 0
    dropped: int = 0
    unusable: int = 0
    """Prompts whose answer was malformed twice."""
    unanswered: Counter[str] = field(default_factory=Counter)
    """Prompts, by why the model was out of reach."""


class Distiller:
    def __init__(self, config: Config, library: Library, scope: Scope) -> None:
        self.asker, self.report = Asker(config, library), RunReport()
        self._library, self._scope, self._patterns = library, scope, config.settings.redact
        assert config.settings.distil
        self._context_tokens = config.settings.distil.context_tokens

    def estimates(self, sessions: Iterable[Session]) -> Iterator[Estimate]:
        """Of those that have anything unread."""
        for session in sessions:
            if stretches := self.unread(session):
                yield Estimate(session, len(stretches), sum(tokens_in(each.prompt) for each in stretches))

    def unread(self, session: Session) -> list[Stretch]:
        if self._library.is_excluded(session, self._scope):
            return []
        return unread_stretches(self._library, session, self._context_tokens)

    def distil(self, session: Session) -> Iterator[None]:
        """Yields after each prompt. One that fails does not keep the others from being asked."""
        distilling.note_failure(self._library, session, has_failed=False)
        for stretch in self.unread(session):
            if self._library.session(session.id) is None:
                return
            try:
                self._distil(stretch)
            except BadAnswerError:
                self.report.unusable += 1
                distilling.note_failure(self._library, session, has_failed=True)
            except UnreachableError as error:
                self.report.unanswered[str(error)] += 1
            yield

    def _distil(self, stretch: Stretch) -> None:
        library = self._library
        part = self.asker.ask(stretch.prompt, partial(checked_part, stretch, self.asker.model.name))
        redact = patterns.for_new_text(library, self._patterns)
        with library.writing():
            patterns.note_used(library, redact)
            is_kept = distilling.merge_parts(library, stretch.session.key, [distilling.cleaned_part(part, redact)])
        if is_kept:
            self.report.sessions.add(stretch.session.id)
            self.report.decisions += len(part.decisions)
            self.report.dropped += part.dropped
