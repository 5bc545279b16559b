"""Whether the code that followed a decision is still there."""

from collections.abc import Sequence

from msgspec.structs import replace

from backstory.commits.fates import Fates
from backstory.commits.footprints import Footprint, footprints_of
from backstory.domain import Fate
from backstory.domain.decisions import Decision, Verdict
from backstory.library.library import Library

_NOTES = (".md", ".txt")
"""Plans and notes come and go, whatever becomes of what they say."""


def with_fates(library: Library, fates: Fates, decisions: Sequence[Decision]) -> list[Decision]:
    sessions = list(filter(None, map(library.session, {decision.session for decision in decisions})))
    footprints = {session.id: footprints_of(library, session) for session in sessions}
    wholes = dict(zip(footprints, fates.of_sessions(sessions), strict=True))
    own = fates.of([_following(decision, footprints.get(decision.session, ())) for decision in decisions])
    return [replace(d, fate=_fate(d, fate, wholes.get(d.session))) for d, fate in zip(decisions, own, strict=True)]


def _following(decision: Decision, footprints: Sequence[Footprint]) -> list[Footprint]:
    endings = tuple(f"/{file}" for file in decision.files if not file.endswith(_NOTES))
    return [each for each in footprints if each.time >= decision.time and each.path.endswith(endings)]


def _fate(decision: Decision, own: Fate | None, of_session: Fate | None) -> Fate | None:
    # What was turned down stays so, whatever became of the code.
    if decision.kind is Verdict.REJECTED:
        return None
    if own is None:
        return of_session if of_session is Fate.ABSENT else None
    is_scratch = own is Fate.ABSENT and of_session in (Fate.PRESENT, None)
    return own if own.is_gone and not is_scratch else None
