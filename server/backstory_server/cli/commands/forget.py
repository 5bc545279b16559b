import click

from backstory.domain import Session
from backstory.errors import BusyError
from backstory.history import History
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.library.erasure import forgetting, traces
from backstory.library.recovery.replacement import is_rescued, losses
from backstory.library.recovery.salvage import set_aside_libraries
from backstory.progress import Report
from backstory.projects.checkouts import Project
from backstory.projects.scope import Scope
from backstory.search.query.moments import parse_moment
from backstory.system import real_path
from backstory.text.plain import counted
from backstory.text.titles import shown_title
from backstory_server.cli import completing, options
from backstory_server.cli.consent import confirmed
from backstory_server.cli.opening import open_history
from backstory_server.cli.output import note, print_session, progress_bars, short_id

_SHOWN = 10


@click.command("forget")
@click.argument("sessions", nargs=-1, metavar="[SESSION]...", shell_complete=completing.sessions)
@click.option(
    "--project", type=click.Path(file_okay=False), metavar="DIR", help="Every session of this project so far."
)
@click.option("--before", metavar="DATE", help="The sessions that ended before this date.")
@click.option("--keep-shared", is_flag=True, help="Leave the turns that a fork or resume shares to that session.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.everything
@options.workspace
def command(
    sessions: tuple[str, ...],
    project: str | None,
    before: str | None,
    keep_shared: bool,
    yes: bool,
    everything: bool,
    workspace: str,
) -> None:
    """Remove sessions from every file of Backstory's, for good. The agent's own files are not touched."""
    if bool(sessions) == bool(project or before) or (project and everything):
        raise click.UsageError("Name sessions, or else give --project DIR or --before DATE.")
    if project and (checkout := Project(project).checkout) != real_path(project):
        raise click.UsageError(f"{project} is only a part of the project {checkout}. To forget all of that, name it.")
    end = parse_moment(before, "--before ") if before else float("inf")
    # A session that is still in use would lose its beginning with an old one that it resumed.
    keep_shared |= bool(before)
    with open_history(project or workspace, everything) as history:
        # Only a session that is known can be kept from coming back.
        with progress_bars() as report:
            _catch_up(history, report)
        folders = history.config.folders
        lost = frozenset(id for id in sessions if not history.library.session(id) and is_rescued(folders, id))
        named = tuple(id for id in sessions if id not in lost)
        chosen = _chosen(history, named, end) if named or not sessions else []
        for loss in losses(history.library, folders):
            if loss.has_log or (loss.transcripts and not sessions):
                note(f"What was kept of a replaced library may hold more. Delete it yourself: {loss.folder}")
        if not chosen and not lost:
            note("No session is to be forgotten.")
            return
        for other in () if keep_shared else forgetting.sharers(history.library, chosen):
            name = f"{short_id(other)} “{shown_title(other)}”"
            note(f"{name} loses the turns that it shares, unless you pass --keep-shared.")
        if not yes:
            _ask(chosen, len(chosen) + len(lost))
        forgetting.merge_forgettings(history.library, forgetting.Forgettings(lost))
        forgetting.forget(history.library, chosen, keep_shared=keep_shared)
        _catch_up(history, lambda _: None)
        if traces.has_traces(history.library):
            note("Another process is reading or indexing, so the last traces go when Backstory next indexes.")
        for aside in set_aside_libraries(history.config.folders):
            note(f"The damaged library that was set aside may still hold them. Delete it yourself: {aside}")
    click.echo(f"Forgot {counted(len(chosen) + len(lost), 'session')}.")


def _catch_up(history: History, report: Report) -> None:
    try:
        Pipeline(history, report).run(Phase.KEYWORDS)
    except BusyError as error:
        note(str(error))


def _chosen(history: History, ids: tuple[str, ...], end: float) -> list[Session]:
    # An excluded project is hidden, but what was saved of it earlier is still there.
    scope = history.scope.without_exclusions()
    if ids:
        return list(dict.fromkeys(history.library.session_by_prefix(id, scope) for id in ids))
    chosen = []
    for session in (session for session in history.library.sessions(scope) if session.updated < end):
        elsewhere = _other_directories(history, scope, session)
        name = f"{short_id(session)} “{shown_title(session)}”"
        if session.directory and {session.directory, real_path(session.directory)}.intersection(elsewhere):
            note(f"{name} began in {session.directory}, and stays. To forget it too: backstory forget {session.id}")
            continue
        if elsewhere:
            note(f"{name} also worked in {elsewhere[0]}, and goes as a whole.")
        chosen.append(session)
    return chosen


def _other_directories(history: History, scope: Scope, session: Session) -> list[str]:
    visits = [
        (place, branch) for place, branch, worked_in in history.library.places.of_session(session.id) if worked_in
    ]
    covered = {place.path for place, branch in visits if scope.covers(place, branch)}
    return sorted({place.path for place, _ in visits} - covered)


def _ask(chosen: list[Session], count: int) -> None:
    for session in chosen[:_SHOWN]:
        print_session(session)
    if not confirmed(f"Forget {counted(count, 'session')}?"):
        raise click.ClickException("Nothing was forgotten. Answer y, or pass --yes.")
