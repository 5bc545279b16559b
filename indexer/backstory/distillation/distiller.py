"""Distil sessions, and compare their decisions. Each answer is saved as it comes, so any run resumes the last."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

from msgspec import Struct

from backstory.config.settings import Config
from backstory.decisions.catalog import Decisions
from backstory.distillation.asking import Asker
from backstory.distillation.checking import checked_part
from backstory.distillation.pairs import Comparison, checked_judgements, comparisons
from backstory.distillation.stretches import Stretch, unread_stretches
from backstory.distillation.tokens import tokens_in
from backstory.domain import Session
from backstory.library.distilled import Part, failed_sessions, one_per_quote
from backstory.library.erasure import patterns
from backstory.library.judgements import merge_judgements
from backstory.library.writing import distilling
from backstory.processes.locks import locked

_LOCKS, _PATIENCE_FOR_A_LOCK_SECONDS = 16, 3600


class Estimate(Struct, frozen=True):
    """What distilling a session would send."""

    session: Session
    prompts: int
    tokens: int


class Gains(Struct):
    """What a run has brought so far."""

    sessions: set[str] = set()
    """The ids of those that gained a part."""
    decisions: int = 0
    dropped: int = 0
    pairs: int = 0
    reversals: int = 0


class Distiller:
    def __init__(self, config: Config, decisions: Decisions, asker: Asker) -> None:
        self._config, self._decisions, self._library, self._asker = config, decisions, decisions.library, asker
        self.gained = Gains()
        self._uncompared: set[str] = set()

    def estimates(self, sessions: Iterable[Session]) -> Iterator[Estimate]:
        """Of those that have anything unread."""
        for session in sessions:
            if stretches := self.unread(session):
                yield Estimate(session, len(stretches), sum(tokens_in(each.prompt) for each in stretches))

    def unread(self, session: Session) -> list[Stretch]:
        return (
            unread_stretches(self._library, session, self._asker.context_tokens) if self._may_send(session.id) else []
        )

    def distil(self, session: Session) -> Iterator[None]:
        """Yields after each prompt. One that fails does not keep the others from being asked."""
        asker, unusable = self._asker, self._asker.unusable.total()
        # Two processes would otherwise pay for the same session.
        with locked(self._config.folders, f"distil.{session.key % _LOCKS}", _PATIENCE_FOR_A_LOCK_SECONDS):
            stretches, answered = self.unread(session), 0
            for stretch in stretches:
                if not self._may_send(session.id):
                    return
                if part := asker.ask(stretch.prompt, partial(checked_part, stretch, asker.model.name)):
                    self._save(session, part)
                    answered += 1
                if (has_failed := asker.unusable.total() > unusable) or answered == len(stretches):
                    distilling.note_failure(self._library, session, has_failed=has_failed)
                yield

    def comparisons(self, sessions: Collection[str]) -> list[Comparison]:
        """The decisions of the sessions, which are given by id, have been extracted."""
        return comparisons(self._decisions, sessions, self._asker.context_tokens)

    def compare(self, comparison: Comparison) -> None:
        """If it fails, that is counted for the sessions of the later decisions."""
        asker, unusable = self._asker, self._asker.unusable.total()
        if not all(map(self._may_send, {decision.session for pair in comparison.pairs for decision in pair})):
            return
        if judgements := asker.ask(comparison.prompt, partial(checked_judgements, comparison, asker.model.name)):
            merge_judgements(self._library, judgements)
            self.gained.pairs += len(judgements)
            self.gained.reversals += sum(each.undoes for each in judgements)
            return
        sessions = {later.session for _, later in comparison.pairs}
        self._uncompared |= sessions
        if asker.unusable.total() > unusable:
            for session in filter(None, map(self._library.session, sessions)):
                distilling.note_failure(self._library, session, has_failed=True)

    def clear_failures(self, sessions: Collection[str]) -> None:
        """Call it after comparing. One with an unread stretch or an unjudged pair has still failed."""
        for session in self._library.sessions_by_key(failed_sessions(self._library)).values():
            if session.id in sessions and session.id not in self._uncompared and not self.unread(session):
                distilling.note_failure(self._library, session, has_failed=False)

    def _may_send(self, session_id: str) -> bool:
        """It may have been forgotten since the run began."""
        session = self._library.session(session_id)
        return session is not None and not self._library.is_excluded(session, self._decisions.scope)

    def _save(self, session: Session, part: Part) -> None:
        library = self._library
        redact = patterns.for_new_text(library, self._config.settings.redact)
        with library.writing():
            patterns.note_used(library, redact)
            is_kept = distilling.merge_parts(library, session.key, [distilling.cleaned_part(part, redact)])
        if is_kept:
            self.gained.sessions.add(session.id)
            self.gained.decisions += len(one_per_quote(part.decisions))
            self.gained.dropped += part.dropped
