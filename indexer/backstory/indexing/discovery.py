"""Find the sources that have something new for a scope."""

import logging
import os
import re
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from backstory.config.settings import Config
from backstory.errors import describe
from backstory.library.ledger import Ledger, LedgerEntry
from backstory.library.library import Library
from backstory.projects.scope import Scope
from backstory.sources import archive_folders, is_turned_off, readers
from backstory.sources.in_projects import found_in_projects
from backstory.sources.reader import Reader, Reading, Source, file_source
from backstory.sources.skips import DAMAGED
from backstory.text.plain import one_line

_log = logging.getLogger(__name__)


class Job(Struct, frozen=True):
    reader: Reader
    source: Source
    is_claimed: bool = False
    """The source was passed over as another project's, and is now to be saved."""

    @property
    def key(self) -> tuple[str, str]:
        return self.reader.agent, self.source.name

    @property
    def signature(self) -> str:
        return _signature(self.source)

    def is_done(self, entry: LedgerEntry | None) -> bool:
        """Another process may have done it since it was found."""
        if entry is None or entry.problem or entry.version != self.reader.version:
            return False
        return _is_known(self.source, entry.signature) and (entry.saved or not self.is_claimed)

    def corrects(self, entry: LedgerEntry, reading: Reading) -> bool:
        """Whether a saved turn that the reading lacks is a new reader's doing, and not a loss."""
        if entry.version == self.reader.version:
            return False
        before, now = entry.state.checkpoint, reading.checkpoint
        has_only_grown = before and now and (now.end >= before.end or reading.more) and DAMAGED not in reading.skipped
        return entry.signature == self.signature or bool(has_only_grown and not reading.removal_is_rewind)


class Discovery:
    def __init__(self, library: Library, config: Config, scope: Scope) -> None:
        self._library, self._config, self._scope = library, config, scope
        self._ledger = Ledger(library)
        self._listing_problems: dict[tuple[str, Path], str] = {}

    @property
    def problems(self) -> list[str]:
        """Archives that could not be listed. A source that cannot be read is noted in the ledger."""
        return list(self._listing_problems.values())

    def changed(self, paths: Collection[str] | None) -> list[Job]:
        """With `paths`, only the archives that hold them are looked at."""
        if paths is not None and None not in (grown := list(map(self._grown_file, paths))):
            return list(filter(None, grown))
        jobs: list[Job] = []
        directories = known_directories(self._library, self._scope)
        for reader in readers().values():
            in_projects, _ = found_in_projects(reader, self._config.settings, directories)
            homes = [*archive_folders(reader, self._config.settings), *in_projects]
            # Some systems report a change by the path that a symbolic link leads to.
            prefixes = tuple(spelling for home in homes for spelling in (str(home), os.path.realpath(home)))
            if paths is not None and not any(path.startswith(prefixes) for path in paths):
                continue
            found = self._discover(reader, homes, directories)
            known = self._ledger.signatures(reader.agent, reader.version)
            jobs += [Job(reader, source) for name, source in found.items() if not _is_known(source, known.get(name))]
            self._drop_vanished(reader, known.keys() - found.keys())
        return jobs

    def claimed(self) -> list[Job]:
        settings = self._config.settings
        in_use = {agent: reader for agent, reader in readers().items() if not is_turned_off(reader, settings)}
        entries = (entry for entry in self._ledger.unsaved(self._scope) if entry.agent in in_use)
        return [Job(in_use[e.agent], replace(e.state.source, likely=True), is_claimed=True) for e in entries]

    def of_transcript(self, agent: str, path: str) -> list[Job]:
        """One transcript file, and then those of its subagents in the folder of the same name."""
        reader, file = readers()[agent], Path(path)
        if not (homes := archive_folders(reader, self._config.settings)):
            return []
        stem = str(file.with_suffix("")) + os.sep
        discovered = self._discover(reader, homes, known_directories(self._library, self._scope)).values()
        sources = [s for s in discovered if any(each == str(file) or each.startswith(stem) for each in s.paths)]
        if not sources and file.suffix == ".jsonl" and (undiscovered := file_source(str(file), str(file))):
            sources = [undiscovered]
        sources.sort(key=lambda source: str(file) not in source.paths)
        return [Job(reader, source, is_claimed=True) for source in sources]

    def _grown_file(self, path: str) -> Job | None:
        """A source that is one known file needs no search through its archive."""
        for reader in readers().values():
            entry = self._ledger.entry(reader.agent, path)
            if entry and (known := entry.state.source).paths == (path,):
                source = file_source(path, path, directory=known.directory, likely=known.likely)
                return Job(reader, source) if source else None
        return None

    def _discover(self, reader: Reader, homes: list[Path], directories: list[str]) -> dict[str, Source]:
        found: dict[str, Source] = {}
        for home in homes:
            self._listing_problems.pop((reader.agent, home), None)
            try:
                is_in_use = any(map(os.path.lexists, reader.session_folders(home)))
                for source in reader.discover(home, directories) if is_in_use else ():
                    if not _is_unicode(source):
                        problem = f"{source.paths[0]!a} is left out: it is not UTF-8."
                        self._listing_problems[reader.agent, home] = problem
                        continue
                    found[source.name] = found[source.name].merged(source) if source.name in found else source
            except Exception as error:
                # One broken archive must not stop the others.
                _log.info("Listing %s failed", home, exc_info=True)
                problem = f"{reader.name}: {home} cannot be listed: {one_line(describe(error), 200)}"
                self._listing_problems[reader.agent, home] = problem
        return found

    def _drop_vanished(self, reader: Reader, names: Collection[str]) -> None:
        entries = filter(None, (self._ledger.entry(reader.agent, name) for name in names))
        if gone := [e.name for e in entries if e.problem or not all(map(os.path.exists, e.state.source.paths))]:
            self._ledger.drop(reader.agent, gone)


def known_directories(library: Library, scope: Scope) -> list[str]:
    """Those of the scope's projects, and those within them that sessions were held in."""
    places = (place for place in library.places.working_directories() if scope.covers(place))
    return list(dict.fromkeys([*scope.directories(), *(place.path for place in places)]))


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
