"""Read what is new in the archives, and save what the scope has a claim to."""

import logging
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from backstory.config import Config
from backstory.library import saving
from backstory.library.cleaning import clean
from backstory.library.ledger import Entry, Ledger, SourceState
from backstory.library.library import Library
from backstory.library.places import Visit, visits_of
from backstory.library.redaction import Redactor
from backstory.model import Title
from backstory.projects import Scope
from backstory.sources import archive_folders, readers
from backstory.sources.reader import Reader, Reading, Source, file_source
from backstory.text import one_line

_log = logging.getLogger(__name__)

Pending = list[tuple[Reader, Source]]


class Ingest:
    def __init__(self, library: Library, config: Config, scope: Scope) -> None:
        self._library, self._config, self._scope = library, config, scope
        self._ledger = Ledger(library)
        self._redact = Redactor(config.settings.redact)
        self._listing_problems: dict[tuple[str, Path], str] = {}

    @property
    def problems(self) -> list[str]:
        """Archives that could not be listed. A source that cannot be read is noted in the ledger."""
        return list(self._listing_problems.values())

    def run(self, changed: Collection[str] | None = None) -> Iterator[tuple[int, int]]:
        """Yields how many sources are done, of how many. With `changed` paths, only their archives are looked at."""
        self._library.places.look_again()
        pending = self._changed_sources(changed)
        done = 0
        attempted: set[tuple[str, str]] = set()
        # A subagent's file may be read before its parent's shows that the session belongs here, hence a second round.
        while pending := _most_wanted_first({(r.agent, s.name): (r, s) for r, s in self._claimed(attempted) + pending}):
            total = done + len(pending)
            yield done, total
            for reader, source in pending:
                self._take_in(reader, source)
                done += 1
                yield done, total
            pending = []

    def save_session(self, agent: str, path: str) -> None:
        """Take in one transcript file, and those of its subagents in the folder of the same name."""
        reader, file = readers()[agent], Path(path)
        if not (homes := archive_folders(reader, self._config.settings)):
            return
        stem = str(file.with_suffix("")) + os.sep
        discovered = self._discover(reader, homes, self._directories()).values()
        sources = [s for s in discovered if any(each == str(file) or each.startswith(stem) for each in s.paths)]
        if not sources and file.suffix == ".jsonl" and (undiscovered := file_source(str(file), str(file))):
            sources = [undiscovered]
        # The parent goes first, since it tells where the session belongs.
        for source in sorted(sources, key=lambda source: str(file) not in source.paths):
            self._take_in(reader, source)

    def _claimed(self, attempted: set[tuple[str, str]]) -> Pending:
        in_use = {
            agent: reader for agent, reader in readers().items() if archive_folders(reader, self._config.settings)
        }
        entries = [e for e in self._ledger.unsaved(self._scope) if (e.agent, e.name) not in attempted]
        attempted.update((entry.agent, entry.name) for entry in entries)
        return [(in_use[e.agent], replace(e.state.source, likely=True)) for e in entries if e.agent in in_use]

    def _changed_sources(self, changed: Collection[str] | None) -> Pending:
        pending: Pending = []
        directories = self._directories()
        for reader in readers().values():
            homes = archive_folders(reader, self._config.settings)
            # Some systems report a change by the path that a symbolic link leads to.
            prefixes = tuple(spelling for home in homes for spelling in (str(home), os.path.realpath(home)))
            if changed is not None and not any(path.startswith(prefixes) for path in changed):
                continue
            found = self._discover(reader, homes, directories)
            known = self._ledger.signatures(reader.agent, reader.version)
            pending += [(reader, source) for name, source in found.items() if not _is_known(source, known.get(name))]
            self._drop_vanished(reader, known.keys() - found.keys())
        return pending

    def _discover(self, reader: Reader, homes: list[Path], directories: list[str]) -> dict[str, Source]:
        found: dict[str, Source] = {}
        for home in homes:
            self._listing_problems.pop((reader.agent, home), None)
            try:
                for source in reader.discover(home, directories):
                    if not _is_unicode(source):
                        self._listing_problems[reader.agent, home] = (
                            f"{source.paths[0]!a} is left out: it is not UTF-8."
                        )
                        continue
                    found[source.name] = found[source.name].merged(source) if source.name in found else source
            except Exception as error:
                # One broken archive must not stop the others.
                _log.info("Listing %s failed", home, exc_info=True)
                problem = f"{reader.name}: {home} cannot be listed: {self._describe(error)}"
                self._listing_problems[reader.agent, home] = problem
        return found

    def _directories(self) -> list[str]:
        places = (place for place in self._library.places.working_directories() if self._scope.covers(place))
        return list(dict.fromkeys([*self._scope.directories(), *(place.path for place in places)]))

    def _drop_vanished(self, reader: Reader, names: Collection[str]) -> None:
        entries = filter(None, (self._ledger.entry(reader.agent, name) for name in names))
        if gone := [e.name for e in entries if e.problem or not all(map(os.path.exists, e.state.source.paths))]:
            self._ledger.drop(reader.agent, gone)

    def _take_in(self, reader: Reader, source: Source) -> None:
        from_start = False
        while True:
            entry = self._ledger.entry(reader.agent, source.name)
            is_current = entry is not None and entry.version == reader.version and not from_start
            try:
                reading = reader.read(source, entry.state.checkpoint if entry and is_current else None)
                reading = replace(reading, session=_safe_id(reading.session))
                visits = visits_of(reading.visits or [(source.directory, "")] * bool(source.directory), reading.turns)
                wanted = self._wants(reading.session, visits)
                if wanted and not reading.from_start and entry and not entry.saved:
                    from_start = True
                    continue
                cleaned = self._cleaned(reading, source) if wanted else None
            except FileNotFoundError:
                return
            except Exception as error:
                # Readers meet formats that nobody promised. The source is tried again on the next run.
                self._note_failure(reader, source, entry, error)
                return
            try:
                with self._library.database.writing():
                    if self._ledger.entry(reader.agent, source.name) != entry:
                        continue  # Another process read it meanwhile.
                    self._commit(reader, source, entry, reading, visits, cleaned)
            except (ValueError, TypeError, OverflowError, RecursionError) as error:
                # These come of the source's content. A failing disk is not the source's fault, and stops the run.
                self._note_failure(reader, source, entry, error)
                return
            from_start = False
            if not reading.more:
                return

    def _wants(self, session_id: str, visits: list[Visit]) -> bool:
        places = self._library.places
        claims = places.of_session(session_id) + [(places.locate(v.directory), v.branch, v.worked_in) for v in visits]
        if any(worked_in and self._scope.excludes(place) for place, _, worked_in in claims):
            return False
        is_covered = self._scope.is_everything or any(self._scope.covers(place, branch) for place, branch, _ in claims)
        return is_covered or self._library.session(session_id) is not None

    def _cleaned(self, reading: Reading, source: Source) -> Reading:
        return replace(
            reading,
            turns=tuple(clean(turn, self._redact) for turn in reading.turns),
            title=reading.title and Title(self._redact(reading.title.text), reading.title.by_user),
            branch=self._redact(reading.branch),
            visits=reading.visits or ((source.directory, ""),) * bool(source.directory),
        )

    def _commit(
        self,
        reader: Reader,
        source: Source,
        entry: Entry | None,
        reading: Reading,
        visits: list[Visit],
        cleaned: Reading | None,
    ) -> None:
        moved = self._library.places.record(
            reading.session, (replace(v, branch=self._redact(v.branch)) for v in visits)
        )
        if cleaned and (cleaned.turns or ((moved or cleaned.title) and self._library.session(reading.session))):
            # Only an unchanged source shows that a missing turn is the reader's doing, and not a loss.
            reader_changed = (
                entry is not None and entry.signature == _signature(source) and entry.version != reader.version
            )
            saving.save(self._library, reader.agent, cleaned, source.modified, drop_missing=reader_changed)
        elif moved:
            self._library.database.next_stamp()
        checkpoint = reading.checkpoint
        if checkpoint and not cleaned:
            checkpoint = replace(checkpoint, memory="")
        has_turns = bool(reading.turns) or (entry is not None and entry.has_turns and not reading.from_start)
        signature = "" if reading.more else _signature(source)
        state = SourceState(source, checkpoint, reading.skipped)
        facts = (reading.session, signature, reader.version, cleaned is not None, has_turns)
        self._ledger.record(Entry(reader.agent, source.name, *facts, "", state))

    def _note_failure(self, reader: Reader, source: Source, entry: Entry | None, error: Exception) -> None:
        _log.info("Reading %s failed", source.name, exc_info=error)
        blank = Entry(reader.agent, source.name, "", "", reader.version, False, False, "", SourceState(source))
        self._ledger.record(replace(entry or blank, problem=self._describe(error)))

    def _describe(self, error: Exception) -> str:
        reason = error.strerror if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
        return one_line(self._redact(reason or str(error)), 200)


def _safe_id(session: str) -> str:
    """Ids come from untrusted files, and go into links and commands."""
    return re.sub(r"^-|[^\w.-]", "_", session[:128]) or "_"


def _is_unicode(source: Source) -> bool:
    spelled = "".join((source.name, source.directory, *source.paths))
    return spelled.isascii() or not re.search("[\ud800-\udfff]", spelled)


def _signature(source: Source) -> str:
    return f"{source.signature}\n{source.directory}"


def _is_known(source: Source, signature: str | None) -> bool:
    """Only a project's own workspace can tell its directory from a hash, and to others that is no change."""
    if signature and not source.directory:
        return signature.startswith(_signature(source))
    return signature == _signature(source)


def _most_wanted_first(pending: dict[tuple[str, str], tuple[Reader, Source]]) -> Pending:
    return sorted(pending.values(), key=lambda pair: (not pair[1].likely, -pair[1].modified))
