"""Read what is new in the archives, and save what the scope has a claim to."""

import logging
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from backstory.config.settings import Config
from backstory.domain import Title, Turn
from backstory.indexing.discovery import Discovery, Job
from backstory.indexing.own_sessions import without_own_runs
from backstory.indexing.strays import adopt_strays, is_stray
from backstory.library import clock, clues
from backstory.library.changes import Cached, Derived, Input
from backstory.library.erasure import forgetting, patterns
from backstory.library.ledger import Ledger, LedgerEntry, SourceState
from backstory.library.library import Library
from backstory.library.places import Visit, visits_of
from backstory.library.writing import saving
from backstory.projects.scope import Scope
from backstory.redaction.cleaning import clean, safe_id, without_errors
from backstory.sources.reader import Reading, Source
from backstory.text.plain import one_line

_log = logging.getLogger(__name__)
_ADOPTIONS = Derived("adopted strays", 1, Input.PLACES)
_BATCH_SECONDS = 0.2


class _Claim(Enum):
    """What is kept of a session."""

    DIRECTORIES = auto()
    CLUES = auto()
    """It is a stray, and is claimed if they lead to this scope."""
    ALL = auto()


class _Taking(Struct, frozen=True):
    """A source that is read, and not yet saved."""

    job: Job
    entry: LedgerEntry | None
    reading: Reading
    visits: list[Visit]
    claim: _Claim
    cleaned: Reading | None
    found: clues.Clues


class Ingest:
    """Any number of processes may do this at once. Each source is saved in a transaction with its ledger entry."""

    def __init__(self, library: Library, config: Config, scope: Scope) -> None:
        self._library, self._scope = library, scope
        self._ledger = Ledger(library)
        self._patterns, self._keeps_errors = config.settings.redact, config.settings.keep_errors
        self._redact = patterns.for_new_text(library, self._patterns)
        self._adoptions = Cached[None](library.changes, _ADOPTIONS)
        self.discovery = Discovery(library, config, scope)

    def run(self, jobs: list[Job]) -> Iterator[tuple[int, int]]:
        """Yields how many sources are done, of how many."""
        self._library.places.look_again()
        if (redact := patterns.for_new_text(self._library, self._patterns)).user_patterns != self._redact.user_patterns:
            self._redact = redact
        done = 0
        claims: set[tuple[str, str]] = set()
        while jobs:
            total = done + len(jobs)
            yield done, total
            yield from ((done + count, total) for count in self.take_in(jobs))
            done = total
            # A subagent's file may be read before its parent's shows that the session belongs here.
            claims.update(job.key for job in jobs if job.is_claimed)
            jobs = [job for job in self._claimed() if job.key not in claims]

    def pending(self, changed: Collection[str] | None = None) -> list[Job]:
        """The workspace's likely sessions first, and the newest first. With paths, in their archives alone."""
        self._redate()
        saving.retitle(self._library)
        jobs = {job.key: job for job in (*self._claimed(), *self.discovery.changed(changed))}
        return sorted(jobs.values(), key=lambda job: (not job.source.likely, -job.source.modified))

    def take_in(self, jobs: Sequence[Job]) -> Iterator[int]:
        """Yields how many are saved so far. They share transactions, since one costs as much as a small source."""
        batch: list[_Taking] = []
        deadline = 0.0
        for done, job in enumerate(jobs, 1):
            if taking := self._read(job):
                batch.append(taking)
            if time.monotonic() > deadline or done == len(jobs):
                self._save_all(batch)
                yield done
                batch, deadline = [], time.monotonic() + _BATCH_SECONDS

    def _read(self, job: Job, *, from_start: bool = False) -> _Taking | None:
        reader, source = job.reader, job.source
        entry = self._ledger.entry(reader.agent, source.name)
        if job.is_done(entry):
            return None
        is_current = entry is not None and entry.version == reader.version and not from_start
        try:
            reading = reader.read(source, entry.state.checkpoint if entry and is_current else None)
            reading = without_own_runs(replace(reading, session=safe_id(reading.session)), source)
            visits = visits_of(reading.visits or [(source.directory, "")] * bool(source.directory), reading.turns)
            claim = self._claim(job, reading.session, visits)
            if claim is _Claim.ALL and not reading.from_start and entry and not entry.saved:
                return self._read(job, from_start=True)
            cleaned = self._cleaned(reading, source) if claim is _Claim.ALL else None
            return _Taking(job, entry, reading, visits, claim, cleaned, self._clues(claim, reading, cleaned))
        except FileNotFoundError:
            return None
        except Exception as error:
            # Readers meet formats that nobody promised. The source is tried again on the next run.
            self._note_failure(job, entry, error)
            return None

    def _save_all(self, batch: list[_Taking]) -> None:
        for job in self._save_together(batch):
            while (taking := self._read(job)) and self._save_together([taking]):
                pass

    def _save_together(self, batch: list[_Taking]) -> list[Job]:
        """Returns those that have more to be read, or must be read again."""
        try:
            with self._library.writing() if batch else nullcontext():
                return [taking.job for taking in batch if not self._save(taking) or taking.reading.more]
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            # These come of a source's content. A failing disk is not the source's fault, and stops the run.
            if len(batch) > 1:
                return [taking.job for taking in batch]
            self._note_failure(batch[0].job, batch[0].entry, error)
            return []

    def _save(self, taking: _Taking) -> bool:
        """Not if another process has read it meanwhile, or another source of its session has changed the claim."""
        job, session_id = taking.job, taking.reading.session
        if self._ledger.entry(*job.key) != taking.entry or self._claim(job, session_id, taking.visits) != taking.claim:
            return False
        self._commit(job, taking.entry, taking.reading, taking.visits, taking.cleaned)
        self._note_clues(session_id, taking.found)
        return True

    def _claimed(self) -> list[Job]:
        self._adoptions.get(lambda: adopt_strays(self._library, self._scope))
        return self.discovery.claimed()

    def _redate(self) -> None:
        """For what was saved under another clock than today's."""
        for id in clock.misdated_sessions(self._library):
            modified = max((entry.state.source.modified for entry in self._ledger.of_session(id)), default=0)
            with self._library.writing():
                saving.redate(self._library, id, modified)

    def _claim(self, job: Job, session_id: str, visits: list[Visit]) -> _Claim:
        scope, located = self._scope, self._library.places.with_new(session_id, visits)
        is_excluded = any(worked_in and scope.excludes(place) for place, _, worked_in in located)
        if is_excluded or forgetting.is_forgotten(self._library, session_id):
            return _Claim.DIRECTORIES
        if self._library.session(session_id):
            return _Claim.ALL
        is_covered = scope.is_everything or any(scope.covers(place, branch) for place, branch, _ in located)
        if not is_stray(scope, located):
            return _Claim.ALL if is_covered else _Claim.DIRECTORIES
        # Its clues may yet lead to an excluded repository.
        return _Claim.ALL if is_covered and (job.is_claimed or not scope.exclusions) else _Claim.CLUES

    def _clues(self, claim: _Claim, reading: Reading, cleaned: Reading | None) -> clues.Clues:
        turns: Iterable[Turn] = ()
        if cleaned:
            turns = clues.last_edits(cleaned.turns)
        elif claim is _Claim.CLUES:
            turns = (clean(turn, self._redact) for turn in clues.last_edits(reading.turns))
        return clues.clues_in(reading.remote, turns)

    def _note_clues(self, session_id: str, found: clues.Clues) -> None:
        if (found.remote or found.lines) and not forgetting.is_forgotten(self._library, session_id):
            clues.record(self._library, session_id, found)
            if is_stray(self._scope, self._library.places.of_session(session_id)):
                self._library.changes.record(Input.PLACES)

    def _cleaned(self, reading: Reading, source: Source) -> Reading:
        turns = reading.turns if self._keeps_errors else map(without_errors, reading.turns)
        return replace(
            reading,
            turns=tuple(clean(turn, self._redact) for turn in turns),
            title=reading.title and Title(self._redact(reading.title.text), reading.title.by_user),
            branch=self._redact(reading.branch),
            visits=reading.visits or ((source.directory, ""),) * bool(source.directory),
        )

    def _commit(
        self, job: Job, entry: LedgerEntry | None, reading: Reading, visits: list[Visit], cleaned: Reading | None
    ) -> None:
        reader, source = job.reader, job.source
        if forgetting.is_forgotten(self._library, reading.session):
            visits, cleaned = [], None
        elif cleaned:
            cleaned = forgetting.without_forgotten(self._library, cleaned)
            patterns.note_used(self._library, self._redact)
        visits = [replace(visit, branch=self._redact(visit.branch)) for visit in visits]
        moved = self._library.places.record(reading.session, visits)
        is_correction = entry is not None and job.corrects(entry, reading)
        has_news = cleaned and (moved or cleaned.title or is_correction) and self._library.session(reading.session)
        if cleaned and (cleaned.turns or has_news):
            saving.save(self._library, reader.agent, cleaned, source.modified, is_correction=is_correction)
        checkpoint = reading.checkpoint
        if checkpoint and not cleaned:
            checkpoint = replace(checkpoint, memory="")
        has_turns = bool(reading.turns) or (entry is not None and entry.has_turns and not reading.from_start)
        signature = "" if reading.more else job.signature
        state = SourceState(source, checkpoint, reading.skipped)
        facts = (reading.session, signature, reader.version, cleaned is not None, has_turns)
        self._ledger.record(LedgerEntry(reader.agent, source.name, *facts, "", state))

    def _note_failure(self, job: Job, entry: LedgerEntry | None, error: Exception) -> None:
        reader, source = job.reader, job.source
        _log.info("Reading %s failed", source.name, exc_info=error)
        blank = LedgerEntry(reader.agent, source.name, "", "", reader.version, False, False, "", SourceState(source))
        self._ledger.record(replace(entry or blank, problem=self._describe(error)))

    def _describe(self, error: Exception) -> str:
        reason = error.strerror if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
        return one_line(self._redact(reason or str(error)), 200)
