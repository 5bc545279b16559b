"""Merge another library's sessions, marks and forgettings into this one."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import Session, Title
from backstory.errors import BackstoryError
from backstory.history import History
from backstory.library import repositories
from backstory.library.erasure import forgetting, patterns
from backstory.library.marks import SavedMark
from backstory.library.writing import merging
from backstory.library.writing.distilling import cleaned_part
from backstory.library.writing.merging import SessionRecord
from backstory.progress import Progress, Report, Stage
from backstory.projects.checkouts import Place
from backstory.projects.scope import Scope
from backstory.redaction.cleaning import clean_foreign, safe_id
from backstory.redaction.redactor import Redactor
from backstory.system import canonical_path, on_disk, relative_to
from backstory.text.plain import one_line
from backstory.text.titles import LONGEST_GIVEN_TITLE
from backstory.transfer.origins import opened

_LAST_PLAUSIBLE_TIME = 1 << 33


class ImportReport(Struct):
    """Counts are of sessions."""

    added: int = 0
    extended: int = 0
    unchanged: int = 0
    forgotten_here: int = 0
    excluded: int = 0
    forgotten: list[Session] = []
    """Those that were here, and that the other library had forgotten in whole or in part."""
    matched: dict[str, str] = {}
    """From a project's path there to its clone here."""
    homeless: list[str] = []
    """The folders of projects that are nowhere to be found here."""
    namesakes: list[str] = []
    """The folders that hold another repository here than they did there."""
    problems: list[str] = []


def import_from(
    history: History, path: Path, report: Report, may_forget: Callable[[list[Session]], bool]
) -> ImportReport:
    """Each session is merged in a transaction of its own, so an import that was cut short can be run again.

    `may_forget` is asked about the sessions here that the other side has forgotten.
    """
    library, config = history.library, history.config
    if not config.may_save:
        raise BackstoryError(" ".join([*config.problems, "Nothing is imported until that is mended."]))
    redact = patterns.for_new_text(library, config.settings.redact)
    with opened(path, config.folders) as origin:
        outcome = ImportReport(problems=origin.problems)
        if may_forget(list(filter(None, map(library.session, sorted(origin.forgettings.sessions))))):
            outcome.forgotten = forgetting.merge_forgettings(library, origin.forgettings)
        repositories.look_up_all(library)
        repositories.add_imported(library, {canonical_path(root): each for root, each in origin.signatures.items()})
        aliases = repositories.matches(library, history.scope.roots())
        scope, roots = Scope(history.scope.folders, config.settings, aliases), set[str]()
        for done, read in enumerate(origin.records, 1):
            try:
                record = _cleaned(read(), redact)
            except BackstoryError as error:
                outcome.problems.append(str(error))
                continue
            roots.update(_merge(history, scope, record, redact, outcome))
            report(Progress(Stage.IMPORTING, done, len(origin.records)))
        # Running servers look at the library afresh when this count grows.
        repositories.add_imported(library, {})
    outcome.matched = {root: aliases[root] for root in sorted(roots & aliases.keys())}
    lost = {root for root in roots if _is_homeless(scope, root)}
    outcome.homeless = sorted(root for root in lost if not any(relative_to(root, other) for other in lost))
    outcome.namesakes = repositories.namesakes(library, roots)
    return outcome


def _merge(
    history: History, scope: Scope, record: SessionRecord, redact: Redactor, outcome: ImportReport
) -> Iterator[str]:
    """Yields the root of the project that the session began in, if it is kept."""
    library, session = history.library, record.session
    # The first release's exports name a directory, and not its repository.
    visits = (
        (place if place.repository else library.places.locate(place.path), *rest) for place, *rest in record.visits
    )
    record = replace(record, visits=tuple(visits))
    worked_in = [place for place, _, worked_in in record.visits if worked_in]
    if any(map(scope.excludes, worked_in)):
        outcome.excluded += 1
        return
    if forgetting.is_forgotten(library, session.id):
        outcome.forgotten_here += 1
        return
    with library.writing():
        is_new = library.session(session.id) is None
        patterns.note_used(library, redact)
        has_gained = merging.merge(library, record)
    outcome.added += is_new
    outcome.extended += has_gained and not is_new
    outcome.unchanged += not has_gained
    first = [place for place in worked_in if place.path == session.directory] or worked_in
    yield from (place.repository or place.path for place in first)


def _is_homeless(scope: Scope, root: str) -> bool:
    place = Place(root)
    return scope.after_moves(place) == place and not os.path.isdir(on_disk(root))


def _cleaned(record: SessionRecord, redact: Redactor) -> SessionRecord:
    """It may come from another system, from other rules of redaction, or from someone's text editor."""
    session, title = record.session, record.title
    times = (session.started, session.updated, *(turn.time or 0 for turn in record.turns))
    if not all(0 <= time < _LAST_PLAUSIBLE_TIME for time in times):
        raise BackstoryError(f"Session {safe_id(session.id)} was left out, since it holds an impossible time.")
    session = replace(
        session,
        id=safe_id(session.id),
        agent=safe_id(session.agent),
        branch=one_line(redact(session.branch), 200),
        directory=_path(session.directory),
        forked_from=session.forked_from and one_line(session.forked_from),
    )
    return SessionRecord(
        session,
        title and Title(one_line(redact(title.text), LONGEST_GIVEN_TITLE), title.by_user),
        tuple(clean_foreign(turn, redact) for turn in record.turns),
        tuple(
            (Place(_path(place.path), _path(place.repository), _path(place.checkout)), redact(branch), worked_in)
            for place, branch, worked_in in record.visits
        ),
        tuple(_cleaned_mark(mark, session) for mark in record.marks),
        tuple(cleaned_part(part, redact) for part in record.parts),
        record.judgements,
        replace(record.renaming, title=one_line(redact(record.renaming.title), LONGEST_GIVEN_TITLE)),
    )


def _cleaned_mark(mark: SavedMark, session: Session) -> SavedMark:
    successor = mark.successor and replace(mark.successor, session=safe_id(mark.successor.session))
    return replace(mark, id=replace(mark.id, session=session.id), successor=successor)


def _path(path: str) -> str:
    return path and canonical_path(path)
