from collections.abc import Collection, Sequence
from itertools import islice

import click

from backstory.config.folders import Folders
from backstory.distillation.asking import Asker
from backstory.distillation.distiller import Distiller, Estimate
from backstory.distillation.tokens import tokens_in
from backstory.distillation.undoing import undo
from backstory.domain import Session
from backstory.history import History
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.library.distilled import failed_sessions
from backstory.progress import Progress, Stage
from backstory.text.plain import counted
from backstory_server.cli import completing, options
from backstory_server.cli.asking import agrees_to_send, reporting_failures
from backstory_server.cli.consent import confirmed
from backstory_server.cli.model_setup import set_up_model
from backstory_server.cli.opening import catch_up, caught_up
from backstory_server.cli.output import note, print_session, progress_bars

_NAMED_SESSIONS = 10


@click.command("distil")
@click.argument("prefixes", metavar="[SESSION]...", nargs=-1, shell_complete=completing.sessions)
@click.option("--limit", type=click.IntRange(1, 1 << 31), metavar="N", help="At most N sessions, newest first.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--undo", "is_undo", is_flag=True, help="Remove what was distilled instead.")
@click.option("--setup", is_flag=True, help="Choose a model from those on this machine. Nothing is sent.")
@options.everything
@options.workspace
def command(
    prefixes: tuple[str, ...],
    limit: int | None,
    yes: bool,
    is_undo: bool,
    setup: bool,
    everything: bool,
    workspace: str,
) -> None:
    """Have your language model give sessions a title, a summary, topics and decisions.

    By default, all that it has not read yet. It shows what it will send, and asks first.
    """
    if setup:
        if prefixes or limit is not None or is_undo:
            raise click.UsageError("--setup takes no session, and neither --limit nor --undo.")
        set_up_model(Folders.from_environment())
        return
    with caught_up(workspace, everything) as history:
        library, scope = history.library, history.scope
        named = dict.fromkeys(library.session_by_prefix(prefix, scope) for prefix in prefixes)
        sessions = sorted(named, key=lambda session: -session.updated) or library.sessions(scope)
        if is_undo:
            _undo(history, sessions, limit, yes=yes)
            return
        asker = Asker(history.config, library)
        distiller = Distiller(history.config, history.decisions, asker)
        estimates = list(islice(distiller.estimates(sessions), limit))
        if estimates and not _agrees(asker, estimates, yes=yes):
            raise SystemExit(1)
        with reporting_failures(asker):
            _distil(history, distiller, estimates)
            compared = sessions if limit is None else [each.session for each in estimates]
            _compare(history, distiller, asker, {session.id for session in compared}, yes=yes)
            if asker.tokens:
                click.echo(f"About {round(asker.tokens, -2):,} tokens were used, answers included.")


def _agrees(asker: Asker, estimates: Sequence[Estimate], *, yes: bool) -> bool:
    for estimate in estimates[:_NAMED_SESSIONS]:
        print_session(estimate.session, counted(estimate.tokens, "token"), err=True)
    if len(estimates) > _NAMED_SESSIONS:
        click.echo(f"and {len(estimates) - _NAMED_SESSIONS:,} more", err=True)
    what = (
        f"To send: the unread messages, plans and answers of {counted(len(estimates), 'session')}, "
        "and the names of the files that were edited."
    )
    prompts, tokens = sum(each.prompts for each in estimates), sum(each.tokens for each in estimates)
    return agrees_to_send(asker, what, prompts, tokens, yes=yes)


def _distil(history: History, distiller: Distiller, estimates: Sequence[Estimate]) -> None:
    if not estimates:
        click.echo("There is nothing new to distil.")
        return
    total, gained = sum(each.prompts for each in estimates), distiller.gained
    try:
        with progress_bars(even_if_brief=True) as report:
            report(Progress(Stage.DISTILLING, 0, total))
            for done, _ in enumerate((step for each in estimates for step in distiller.distil(each.session)), 1):
                report(Progress(Stage.DISTILLING, done, max(done, total)))
    finally:
        click.echo(
            f"Distilled {counted(len(gained.sessions), 'session')}, with {counted(gained.decisions, 'decision')}."
        )
    if gained.dropped:
        note(f"Dropped {counted(gained.dropped, 'decision')} that the transcript does not bear out.")
    catch_up(history)


def _compare(history: History, distiller: Distiller, asker: Asker, sessions: Collection[str], *, yes: bool) -> None:
    Pipeline(history).run(Phase.DECISIONS)
    comparisons = distiller.comparisons(sessions)
    pairs, tokens = sum(len(each.pairs) for each in comparisons), sum(tokens_in(each.prompt) for each in comparisons)
    what = (
        f"To send: {counted(pairs, 'pair')} of decisions on one subject, to learn whether the later undoes the earlier."
    )
    if not comparisons:
        distiller.clear_failures(sessions)
        return
    if not agrees_to_send(asker, what, len(comparisons), tokens, yes=yes):
        return
    with progress_bars(even_if_brief=True) as report, history.transcripts.following_decisions():
        for done, comparison in enumerate(comparisons):
            report(Progress(Stage.COMPARING, done, len(comparisons)))
            distiller.compare(comparison)
    distiller.clear_failures(sessions)
    gained = distiller.gained
    click.echo(
        f"Compared {counted(gained.pairs, 'pair')} of decisions, with {counted(gained.reversals, 'possible change')}."
    )


def _undo(history: History, sessions: Sequence[Session], limit: int | None, *, yes: bool) -> None:
    failed, settings = failed_sessions(history.library), history.config.settings.distil
    chosen = [session for session in sessions if session.distilled or session.key in failed][:limit]
    if not chosen:
        click.echo("Nothing of that was distilled.")
        return
    if not (yes or confirmed(f"Remove what was distilled from {counted(len(chosen), 'session')}?")):
        raise click.ClickException("Nothing was removed.")
    undo(history.library, chosen)
    catch_up(history)
    click.echo(f"Removed what was distilled from {counted(len(chosen), 'session')}.")
    if settings and settings.background:
        note("`background` is on in [distil], so it will be distilled again.")
