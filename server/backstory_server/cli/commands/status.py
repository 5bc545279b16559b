import click

from backstory.errors import ModelUnavailableError
from backstory.history import History
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.live.messages import State
from backstory.status.diagnosis import AgentReport
from backstory.text.plain import counted, one_line
from backstory_server.cli import options
from backstory_server.cli.opening import BUSY, catch_up, open_history
from backstory_server.cli.output import print_json
from backstory_server.rows.status import Status, status_row


@click.command("status")
@options.as_json
@options.everything
@options.workspace
def command(as_json: bool, everything: bool, workspace: str) -> None:
    """Show what is indexed, where Backstory looked, and what it skipped."""
    with open_history(workspace, everything) as history:
        notes = catch_up(history)
        vectors, vector_problems = _vectors(history)
        keywords = State.INDEXING if BUSY in notes else State.READY
        status = status_row(history, keywords, vectors, (*history.config.problems, *notes, *vector_problems))
        if as_json:
            print_json(status)
        else:
            _print(status, ", ".join(project.root for project in history.scope.projects) or "every project")


def _vectors(history: History) -> tuple[State, list[str]]:
    if history.models.embedding is None:
        return State.OFF, []
    try:
        if history.searcher.has_passages():
            history.models.load()
    except ModelUnavailableError as error:
        return State.UNAVAILABLE, [f"{error} Search uses keywords alone until `backstory index` has fetched it."]
    if missing := Pipeline(history).pending(Phase.MEANING):
        return State.INDEXING, [
            f"{counted(missing, 'text')} not embedded yet. An editor or `backstory index` does that."
        ]
    return State.READY, []


def _print(status: Status, workspace: str) -> None:
    facts = {
        "Workspace": workspace,
        "Sessions": f"{status.sessions:,}",
        "Keywords": status.keywords,
        "Vectors": status.vectors,
        "Distilled": _distilled(status),
        "Data": status.data_folder,
        "Settings": status.config_file,
    }
    for name, value in facts.items():
        if value:
            click.echo(f"{click.style(f'{name:<11}', bold=True)}{value}")
    click.echo()
    for agent in status.agents:
        click.echo(f"{click.style(f'{agent.name:<14}', bold=True)}{_summary(agent)}")
        for folder in agent.looked_in:
            click.secho(f"{'':<14}{folder}", dim=True)
    if status.reminders:
        click.secho("\nAdded by the prompt hook", bold=True)
    for reminder in status.reminders:
        click.echo(
            f"{reminder.date[:10]}  {reminder.session[:8]}  {one_line(f'{reminder.title}: {reminder.label}', 100)}"
        )
    if status.problems:
        click.echo()
    for problem in status.problems:
        click.secho(f"! {one_line(problem)}", fg="yellow")


def _distilled(status: Status) -> str:
    counts, tokens = status.distilled, status.background_tokens_today
    facts = {
        counted(counts.sessions, "session"): counts.sessions,
        f"{counted(counts.failed, 'session')} without a usable answer": counts.failed,
        f"{counted(counts.dropped, 'decision')} dropped": counts.dropped,
        f"{counted(tokens, 'token')} in the background today": tokens,
    }
    return ", ".join(fact for fact, count in facts.items() if count)


def _summary(agent: AgentReport) -> str:
    facts = [counted(agent.sessions, "session")] if agent.found or agent.sessions else []
    if agent.sessions_in_all_projects > agent.sessions:
        facts.append(f"{agent.sessions_in_all_projects:,} in all projects")
    if agent.skipped:
        facts.append(f"{counted(sum(agent.skipped.values()), 'record')} skipped")
    if agent.ignored:
        facts.append(f"{counted(agent.ignored, 'bookkeeping record')} ignored")
    if not agent.found:
        facts.append("no archive" if agent.looked_in else "turned off")
    return ", ".join(facts)
