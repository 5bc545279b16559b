import click

from backstory.errors import BackstoryError, ModelUnavailableError
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase, Task
from backstory.library.recovery.salvage import check
from backstory.status.diagnosis import diagnose
from backstory.text.plain import counted
from backstory_server.cli import options
from backstory_server.cli.consent import ask_about_patterns
from backstory_server.cli.opening import open_history
from backstory_server.cli.output import note, progress_bars


@click.command("index")
@options.no_vectors
@click.option("--rebuild", is_flag=True, help="Read the sources that remain again, and build the keyword index anew.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before erasing what a wide `redact` pattern matches.")
@options.everything
@options.workspace
def command(no_vectors: bool, rebuild: bool, yes: bool, everything: bool, workspace: str) -> None:
    """Save new sessions and bring the indexes up to date."""
    with open_history(workspace, everything) as history:
        config, problems = history.config, list(history.config.problems)
        if not config.may_save:
            raise BackstoryError(" ".join([*problems, "Nothing is saved until that is mended."]))
        check(history.library)
        ask_about_patterns(history, yes=yes)
        phases = Phase.KEYWORDS | (Phase.SAFEKEEPING if no_vectors else Phase.CHORES | Phase.MEANING)
        how = "by keyword" if no_vectors or not history.models.embedding else "by keyword and by meaning"
        with progress_bars(even_if_brief=True) as report:
            pipeline = Pipeline(history, report)
            try:
                pipeline.run(phases, Task(rebuild=rebuild))
            except ModelUnavailableError as error:
                problems.append(str(error))
                how = "by keyword"
        diagnosis = diagnose(history)
        for problem in (*problems, *pipeline.problems(), *diagnosis.problems):
            note(problem)
        if diagnosis.sessions:
            click.echo(f"{counted(diagnosis.sessions, 'session')}, searchable {how}.")
        else:
            click.echo("No sessions found. `backstory status` shows where Backstory looked.")
