"""Read what can be imported, without changing it: a library's file, an export's folder, or one exported session."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from backstory.config.folders import Folders
from backstory.domain import Kind, Session, Title
from backstory.domain.decisions import Mark
from backstory.errors import BackstoryError, describe
from backstory.library import repositories
from backstory.library.backups import copy_file, holdings_of
from backstory.library.erasure import forgetting
from backstory.library.erasure.forgetting import Forgettings
from backstory.library.failures import LibraryError, NewerFormatError, is_damage
from backstory.library.library import Library
from backstory.library.marks import SavedMark
from backstory.library.repositories import Signatures
from backstory.library.writing.merging import SessionRecord, record_of
from backstory.projects.checkouts import Place
from backstory.system import scratch_folder
from backstory.text.plain import decode_file
from backstory.text.titles import opening_of
from backstory.transfer.layout import FORGOTTEN, FORMAT, ExportedSession

Shape = TypeVar("Shape")


class Origin(Struct, frozen=True):
    records: list[Callable[[], SessionRecord]]
    """Each is read when it is called."""
    forgettings: Forgettings
    signatures: Signatures
    problems: list[str] = []


class _Header(Struct):
    format: int
    session: str
    repositories: dict[str, frozenset[str]] = {}


@contextmanager
def opened(path: Path, folders: Folders) -> Iterator[Origin]:
    library = path / folders.library.name if path.is_dir() else path
    if path.is_dir() and not library.exists():
        yield _export(path, sorted(path.glob("*.[jJ][sS][oO][nN]")))
    elif path.suffix.lower() == ".json":
        yield _export(path, [path])
    else:
        with scratch_folder(folders.data) as scratch, closing(_copied(library, Path(scratch, "library"))) as copy:
            yield _library(copy)


def session_in(file: Path) -> str | None:
    """The id of the session that the file is an export of, if it is one."""
    try:
        return _decoded(file, _Header).session
    except BackstoryError:
        return None


def _copied(file: Path, copy: Path) -> Library:
    """An older format is brought up to date in the copy."""
    if holdings_of(file) is None:
        raise BackstoryError(f"{file} is damaged, or is neither a Backstory library nor an export.")
    try:
        copy_file(file, copy)
        return Library(copy)
    except NewerFormatError as error:
        raise NewerFormatError(file, error.found, error.readable) from None
    except LibraryError as error:
        if is_damage(error):
            raise BackstoryError(f"{file} is damaged, and nothing was imported: {error}") from None
        raise


def _library(library: Library) -> Origin:
    # A library of this machine may never have noted its repositories. One that did knows better than this disk.
    if not repositories.recorded(library):
        repositories.look_up_all(library)
    records = [partial(record_of, library, session) for session in library.every_session()]
    return Origin(list(records), forgetting.forgettings(library), repositories.recorded(library))


def _export(path: Path, files: list[Path]) -> Origin:
    records: list[Callable[[], SessionRecord]] = []
    signatures: dict[str, frozenset[str]] = {}
    problems = []
    for file in (file for file in files if not file.name.startswith(".")):
        try:
            header = _decoded(file, _Header)
        except BackstoryError as error:
            problems.append(str(error))
            continue
        if header.format > FORMAT:
            problems.append(f"{file} was exported by a newer Backstory. Upgrade Backstory to import it.")
            continue
        records.append(partial(_exported_record, file))
        signatures |= {root: signatures.get(root, each) | each for root, each in header.repositories.items()}
    has_forgettings = (path / FORGOTTEN).is_file()
    if not (records or has_forgettings):
        raise BackstoryError(problems[0] if problems else f"{path} holds neither a Backstory library nor an export.")
    forgettings = _decoded(path / FORGOTTEN, Forgettings) if has_forgettings else Forgettings()
    return Origin(records, forgettings, signatures, problems)


def _exported_record(file: Path) -> SessionRecord:
    """The first release exported no places, and only the marks that its listed decisions show."""
    exported = _decoded(file, ExportedSession)
    try:
        started, updated = (datetime.fromisoformat(time).timestamp() for time in (exported.started, exported.updated))
    except ValueError as error:
        raise BackstoryError(f"{file} is not an exported session: {error}") from None
    session = Session(
        *(exported.session, exported.agent, exported.title, started, updated, exported.branch, exported.directory),
        *(len(exported.turns), exported.automated, False, exported.forked_from, 0, 0),
    )
    visits = [(each.place, each.branch, each.worked_in) for each in exported.places or ()]
    marked = (decision for decision in exported.decisions if decision.mark is not Mark.NONE)
    return SessionRecord(
        session,
        _given_title(exported),
        (*exported.inherited, *exported.turns),
        tuple(visits or [(Place(exported.directory), exported.branch, True)] * bool(exported.directory)),
        tuple(exported.marks or (SavedMark(each.id, each.mark, each.start, len(each.quote)) for each in marked)),
        tuple(exported.distilled),
        tuple(exported.judgements),
        exported.renaming,
    )


def _given_title(exported: ExportedSession) -> Title | None:
    """The first release did not say who named a session. Its own titles were the openings of messages."""
    if exported.titled_by == "nobody":
        return None
    if exported.titled_by:
        return Title(exported.given_title or exported.title, exported.titled_by == "user")
    openings = (opening_of(turn.text, is_plan=turn.kind is Kind.PLAN) for turn in exported.turns if not turn.call)
    return None if exported.title in openings else Title(exported.title)


def _decoded(file: Path, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(decode_file(file.read_bytes()), type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BackstoryError(f"{file} is not part of an export, or is damaged: {error}") from None
    except OSError as error:
        raise BackstoryError(describe(error)) from None
