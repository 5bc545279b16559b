from pathlib import Path

import click

from backstory_server.cli import options
from backstory_server.cli.output import note
from backstory_server.hook import settings
from backstory_server.hook.events import run_hook
from backstory_server.hook.ignoring import keep_out_of_git


@click.group("hook", invoke_without_command=True)
def command() -> None:
    """Remind Claude Code of earlier decisions, and save its sessions as they end.

    Without a subcommand, answer the hook event on standard input.
    """
    if click.get_current_context().invoked_subcommand is None:
        run_hook()


@command.command()
@options.workspace
def install(workspace: str) -> None:
    """Add the hook to this project's .claude/settings.local.json."""
    file = settings.settings_file(Path(workspace).absolute())
    click.echo(f"Added the hook to {file}." if settings.install(file) else f"The hook is in {file} already.")
    if advice := keep_out_of_git(file):
        note(advice)


@command.command()
@options.workspace
def uninstall(workspace: str) -> None:
    """Take the hook out again."""
    file = settings.settings_file(Path(workspace).absolute())
    click.echo(f"Removed the hook from {file}." if settings.uninstall(file) else f"The hook is not in {file}.")
